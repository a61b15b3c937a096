import type { Message } from "../../core/message.ts";
import { sentMarks } from "../../core/sent-text.ts";
import type { SessionKey, Store } from "../../core/store.ts";
import type { Entry } from "../../session/facts.ts";
import { foldTranscript, messagesOf } from "../../session/transcript.ts";
import { loadImages, withoutImageData } from "./images.ts";
import { logPages, yieldToOthers } from "./pages.ts";
import { decodeStored, readLog } from "./read.ts";

const MAX_ENTRIES_AT_ONCE = 32;

/** The transcript as of commit `to`, with links in place of its images. Only about a page is in memory at a time. */
async function* storedMessages(store: Store, key: SessionKey, to: number | undefined): AsyncGenerator<Message> {
  const held: Message[] = [];
  for await (const page of logPages(store, key, { to })) {
    for (const stored of page) foldTranscript(held, decodeStored(key, stored));
    // The last message and its tool results are held back, because a later result may belong between them.
    const last = held.findLastIndex(({ role }) => role !== "tool");
    yield* held.splice(0, last);
  }
  yield* held;
}

/** The transcript, one message at a time. */
export async function* streamTranscript(
  store: Store,
  key: SessionKey,
  { upTo, images = true }: { upTo?: number; images?: boolean },
): AsyncGenerator<Message> {
  for await (const stored of storedMessages(store, key, upTo)) {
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

/** The last `count` messages of the transcript as of commit `head`. It reads the log backward, only as far as it must. */
export async function lastMessages(store: Store, key: SessionKey, head: number, count: number): Promise<Message[]> {
  if (!count) return [];
  const newestFirst: Entry[] = [];
  let found = 0;
  // Tool results are put in the order of their calls, so the message that made the calls is needed too.
  let inOrder = 0;
  for (let to = head; to > 0 && inOrder < count; ) {
    if (to < head) await yieldToOthers(store, key);
    const after = Math.max(0, to - Math.min(MAX_ENTRIES_AT_ONCE, Math.max(2, count - found)));
    const entries: Entry[] = [];
    await readLog(store, key, { after, to }, (entry) => {
      entries.push({ ...entry, facts: entry.facts.filter((fact) => messagesOf(fact).length) });
    });
    const messages = entries.flatMap(({ facts }) => facts.flatMap(messagesOf));
    found += messages.length;
    const first = messages.findIndex(({ role }) => role !== "tool");
    if (first >= 0) inOrder = found - first;
    newestFirst.push(...entries.reverse());
    to = after;
  }
  const transcript: Message[] = [];
  for (const entry of newestFirst.reverse()) foldTranscript(transcript, entry);
  return transcript.slice(-count);
}
