import type { Message } from "../../core/message.ts";
import { sentMarks } from "../../core/sent-text.ts";
import type { SessionKey, Store } from "../../core/store.ts";
import type { Control } from "../../session/control.ts";
import type { Entry } from "../../session/facts.ts";
import { keptSpans } from "../../session/rewinds.ts";
import { foldTranscript, messagesOf } from "../../session/transcript.ts";
import { loadImages, withoutImageData } from "./images.ts";
import { logPages } from "./pages.ts";
import { decodeStored, keptEntriesBackward, loadControl } from "./read.ts";

const TURN_FACTS = ["turn", "resumed", "stop"];

interface StreamOptions {
  upTo?: number;
  images?: boolean;
  origins?: boolean;
}

/** Gives `origin` to each message of the entry that no caller sent. */
function addOrigins({ facts }: Entry): void {
  for (const fact of facts) {
    if (fact.type !== "messages" || !fact.origin) continue;
    fact.messages = fact.messages.map((message) => ({ ...message, origin: fact.origin }));
  }
}

/** The transcript as of commit `upTo`, with links in place of its images. Only about a page is in memory at a time. */
async function* storedMessages(
  store: Store,
  key: SessionKey,
  { upTo, origins }: StreamOptions,
): AsyncGenerator<Message> {
  const held: Message[] = [];
  const { rewinds, seq } = await loadControl(store, key);
  for (const span of keptSpans(rewinds, { to: Math.min(upTo ?? seq, seq) })) {
    for await (const page of logPages(store, key, span)) {
      for (const stored of page) {
        const entry = decodeStored(key, stored);
        if (origins) addOrigins(entry);
        foldTranscript(held, entry);
      }
      // The last message and its tool results are held back, because a later result may belong between them.
      const last = held.findLastIndex(({ role }) => role !== "tool");
      yield* held.splice(0, last);
    }
  }
  yield* held;
}

/** The transcript, one message at a time. */
export async function* streamTranscript(
  store: Store,
  key: SessionKey,
  { images = true, ...options }: StreamOptions,
): AsyncGenerator<Message> {
  for await (const stored of storedMessages(store, key, options)) {
    let message = images ? stored : withoutImageData(stored);
    if (images && Array.isArray(stored.content)) {
      // Loaded into a copy, so that the page does not keep the images.
      message = structuredClone(stored);
      await loadImages(store, key, [message]);
    }
    if (sentMarks.has(stored)) sentMarks.set(message, sentMarks.get(stored)!);
    yield message;
  }
}

/** The entries that hold the transcript's last `count` messages, and perhaps a few more. It reads the log backward. */
export async function lastEntries(store: Store, key: SessionKey, control: Control, count: number): Promise<Entry[]> {
  if (!count) return [];
  const newestFirst: Entry[] = [];
  let found = 0;
  for await (const entry of keptEntriesBackward(store, key, control, () => count - found)) {
    const facts = entry.facts.filter((fact) => messagesOf(fact).length || TURN_FACTS.includes(fact.type));
    newestFirst.push({ ...entry, facts });
    const messages = facts.flatMap(messagesOf);
    found += messages.length;
    // Tool results are put in the order of their calls, so the message that made the calls is needed too.
    const first = messages.findIndex(({ role }) => role !== "tool");
    if (first >= 0 && found - first >= count) break;
  }
  return newestFirst.reverse();
}
