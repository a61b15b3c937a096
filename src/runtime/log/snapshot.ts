import type { QueuedInput, SessionSnapshot, TurnInfo } from "../../core/agent.ts";
import type { Message } from "../../core/message.ts";
import { userMessageCounts } from "../../core/message-counts.ts";
import { publicValues } from "../../core/names.ts";
import type { SessionKey, Store } from "../../core/store.ts";
import { type Control, pendingRequests, summaryOf } from "../../session/control.ts";
import type { Entry } from "../../session/facts.ts";
import { type Item, interruptsTurn, isQueuedInput } from "../../session/inbox.ts";
import { toMessages } from "../../session/input.ts";
import { foldTranscript } from "../../session/transcript.ts";
import { foldTurnList, type TurnList } from "../../session/turn-list.ts";
import { loadImages } from "./images.ts";
import { readInbox } from "./inbox.ts";
import { loadControl, readKept } from "./read.ts";
import { lastEntries } from "./transcript.ts";

/** Queued input beyond this size is listed with no messages, so that a snapshot fits in memory. */
const QUEUED_BYTES = 8_000_000;

interface SnapshotOptions {
  last?: number;
  messages?: boolean;
}

/** The transcript or its end, and the turns that begin there. */
export async function readConversation(
  store: Store,
  key: SessionKey,
  control: Control,
  { last, messages: withMessages = true }: SnapshotOptions = {},
): Promise<{ messages: Message[]; turns: TurnInfo[] }> {
  const messages: Message[] = [];
  const list: TurnList = { turns: [], messageCount: 0 };
  function fold(entry: Entry): void {
    foldTurnList(list, entry);
    if (withMessages) foldTranscript(messages, entry);
  }
  if (last === undefined) await readKept(store, key, { to: control.seq, rewinds: control.rewinds }, fold);
  else for (const entry of await lastEntries(store, key, control, last)) fold(entry);

  const extra = Math.max(0, list.messageCount - (last ?? Infinity));
  messages.splice(0, extra);
  await loadImages(store, key, messages);
  return {
    messages,
    turns: list.turns.flatMap((turn) => (turn.from < extra ? [] : { ...turn, from: turn.from - extra })),
  };
}

/** `items` were read before the log, so some may be in it already. Those are left out. */
async function unreadInput(store: Store, key: SessionKey, items: Item[], begun: Set<string>): Promise<QueuedInput[]> {
  let unread = items.filter(isQueuedInput).filter(({ id }) => !begun.has(id) && !interruptsTurn(items, id));
  // The log does not name the steering that it took.
  if (unread.some(({ type }) => type === "steer")) {
    const remaining = new Set((await readInbox(store, key)).map(({ id }) => id));
    unread = unread.filter(({ id, type }) => type === "turn" || remaining.has(id));
  }
  return unread.map((item) => {
    let calls = 0;
    const queued = { id: item.id, input: toMessages(item.input, () => `call_${++calls}`) };
    if (item.type === "steer") return { ...queued, ...(item.origin && { origin: item.origin }) };
    const { messageId } = item.settings;
    return { ...queued, turnId: item.id, ...(messageId && { messageId }) };
  });
}

export async function snapshotOf(store: Store, key: SessionKey, options: SnapshotOptions): Promise<SessionSnapshot> {
  const items = await readInbox(store, key, { wholeBytes: QUEUED_BYTES });
  const control = await loadControl(store, key);
  const { messages, turns } = await readConversation(store, key, control, options);
  const feedback = new Map(Object.entries(control.feedback ?? {}));
  for (const item of items) if (item.type === "feedback") feedback.set(item.turnId, item.feedback);
  for (const turn of turns) if (feedback.has(turn.turnId)) turn.feedback = feedback.get(turn.turnId);
  const begun = new Set([...turns.map(({ turnId }) => turnId), control.turn?.id ?? ""]);
  const snapshot = {
    state: summaryOf(control).state,
    messages,
    turns,
    queued: await unreadInput(store, key, items, begun),
    values: publicValues(control.values),
    pending: pendingRequests(control),
    seq: control.seq,
    ...(control.handedOff && { handedOff: control.handedOff }),
  };
  if (control.userMessages !== undefined) userMessageCounts.set(snapshot, control.userMessages);
  return snapshot;
}
