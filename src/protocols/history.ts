import { attachmentKey } from "../core/attachments.ts";
import type { MessageWithFiles, Part } from "../core/message.ts";
import { comparedText, hasKeptWords, isOwnMark, keyedHashOf, sentMarks, shapeOf } from "../core/sent-text.ts";
import { attachmentId } from "../lib/show-attachments.ts";

type MessageText = Pick<MessageWithFiles, "role" | "content">;

export interface Difference {
  /** The user messages that the session does not have yet. For a history that it has never seen, all messages. */
  newMessages: MessageWithFiles[];
  /** The request ends with messages that the session holds already: it is a retry, or asks for the answer again. */
  repeated: boolean;
}

/** How many stored messages in a row, with no answer between, are recognised when they are sent again. */
const MAX_OVERLAP = 100;

/** A file may be megabytes long, and a message is compared several times. */
const fileKeys = new WeakMap<object, string>();

/** A message's text. A file has the same key as it was sent and as it was stored. */
function textKeyOf({ content }: MessageText): string {
  if (!Array.isArray(content)) return comparedText(content ?? "");
  const parts = content.map((part): Part => {
    if (part.type !== "file") return part;
    if (!fileKeys.has(part)) fileKeys.set(part, attachmentKey({ id: attachmentId(part.url) }));
    return { type: "text", text: fileKeys.get(part)! };
  });
  return comparedText(parts);
}

/** For a sent message that `asSent` has matched with a stored one of other text: that one's key. */
const storedKeys = new WeakMap<object, string>();

const keyOf = (message: MessageText): string => storedKeys.get(message) ?? textKeyOf(message);

const userKeys = (messages: readonly MessageText[]): string[] =>
  messages.filter(({ role }) => role === "user").map(keyOf);

const endsWith = (all: string[], end: string[]): boolean =>
  end.length <= all.length && end.every((key, index) => key === all[all.length - end.length + index]);

const upToLastAnswer = (messages: MessageWithFiles[]): MessageWithFiles[] =>
  messages.slice(0, messages.findLastIndex(({ role }) => role === "assistant") + 1);

function shareText(stored: readonly MessageText[], sent: MessageWithFiles[]): boolean {
  const held = new Set(stored.map(keyOf).filter(Boolean));
  return sent.some((message) => held.has(keyOf(message)));
}

/** Another process's mark may fit several sent messages, so each of them takes the key of the stored one. */
function shareStoredKeys(marked: MessageText[], userMessages: MessageText[]): void {
  const byShape = new Map<string, MessageText[]>();
  for (const message of userMessages) {
    const shape = shapeOf(textKeyOf(message));
    if (!byShape.has(shape)) byShape.set(shape, []);
    byShape.get(shape)!.push(message);
  }
  for (const stored of marked) {
    const [mark, key] = [sentMarks.get(stored)!, textKeyOf(stored)];
    for (const message of byShape.get(mark.shape) ?? []) {
      if (!storedKeys.has(message) && hasKeptWords(mark, textKeyOf(message), key)) storedKeys.set(message, key);
    }
  }
}

/**
 * Stored messages as this client knows them. One that a hook changed, such as by masking it, compares as equal to the
 * message that was sent, if the client sends that again.
 */
export function asSent(stored: readonly MessageText[], sent: MessageWithFiles[]): readonly MessageText[] {
  const marked = stored.filter((message) => sentMarks.has(message));
  if (!marked.length) return stored;
  const userMessages = sent.filter(({ role }) => role === "user");
  const markedElsewhere = marked.filter((message) => !isOwnMark(sentMarks.get(message)!));
  if (markedElsewhere.length) shareStoredKeys(markedElsewhere, userMessages);
  const byHash = new Map(userMessages.map((message) => [keyedHashOf(textKeyOf(message)), message]));
  return stored.map((message) => byHash.get(sentMarks.get(message)?.exact ?? "") ?? message);
}

/** Whether one of the stored user messages has the words and files of `message`. */
export const holdsMessage = (stored: readonly MessageText[], message: MessageWithFiles): boolean =>
  userKeys(asSent(stored, [message])).includes(keyOf(message));

/** The user messages after the last assistant message. */
export function trailingUserMessages(messages: MessageWithFiles[]): MessageWithFiles[] {
  const start = messages.findLastIndex(({ role }) => role === "assistant") + 1;
  return messages.slice(start).filter(({ role }) => role === "user");
}

/** The length of the longest start of `userMessages` that `held` ends with and that `fits` accepts. */
export function overlap(
  held: readonly MessageText[],
  userMessages: MessageWithFiles[],
  fits = (_: number) => true,
): number {
  const [stored, keys] = [userKeys(held), userKeys(userMessages)];
  let count = Math.min(keys.length, stored.length, MAX_OVERLAP);
  while (count > 0 && !(endsWith(stored, keys.slice(0, count)) && fits(count))) count--;
  return count;
}

/** Whether the client's last answer is the session's newest, so that what follows it is new, whatever its words. */
function hasNewestAnswer(transcript: readonly MessageText[], earlier: MessageWithFiles[]): boolean {
  const copy = earlier.at(-1);
  if (!copy) return false;
  if (!userKeys(earlier).length && transcript[0]?.role === "user") return true;
  const lastUser = transcript.findLastIndex(({ role }) => role === "user");
  const previous = transcript.slice(0, lastUser).findLast(({ role }) => role === "assistant");
  // A client that streams joins all of a turn's messages.
  const isCopyOf = (answer?: MessageText) => Boolean(answer && keyOf(answer) && keyOf(copy).endsWith(keyOf(answer)));
  return isCopyOf(transcript.at(-1)) && !isCopyOf(previous);
}

/**
 * Compares what a client sent with a session's transcript. A client may send the whole history, its end, or only what is
 * new; its copy of an answer may differ from the session's, and it may lack the answer to a message that was stored.
 */
export function difference(
  transcript: readonly MessageText[],
  sent: MessageWithFiles[],
  answered: boolean,
): Difference {
  const userMessages = trailingUserMessages(sent);
  const earlier = upToLastAnswer(sent);
  const [stored, before] = [userKeys(transcript), userKeys(earlier)];
  if (!transcript.length) return { newMessages: sent, repeated: false };
  if (before.length && !shareText(transcript, earlier)) return { newMessages: sent, repeated: false };
  if (answered && hasNewestAnswer(transcript, earlier)) return { newMessages: userMessages, repeated: false };
  // A user may repeat the same text after an answer, so it counts as stored only at the same position in the history.
  const keys = userKeys(userMessages);
  const inPlace = (count: number): boolean =>
    before.length + count === stored.length && endsWith(stored, [...before, ...keys.slice(0, count)]);
  const count = overlap(transcript, userMessages, (count) => !answered || inPlace(count));
  return { newMessages: userMessages.slice(count), repeated: count > 0 && count === userMessages.length };
}

/**
 * Like `difference`, from the end of a transcript and, if given, its `first` user message and the `total` of its user
 * messages. `undefined` if more of the transcript is needed to tell.
 */
export function differenceFromTail(
  tail: readonly MessageText[],
  sent: MessageWithFiles[],
  answered: boolean,
  { first, total }: { first?: MessageText; total?: number },
): Difference | undefined {
  const userMessages = trailingUserMessages(sent);
  const earlier = upToLastAnswer(sent);
  const [stored, before, keys] = [userKeys(tail), userKeys(earlier), userKeys(userMessages).slice(0, MAX_OVERLAP)];
  if (before.length && !shareText(tail, earlier)) return undefined;
  if (!answered) return stored.length >= keys.length ? difference(tail, sent, false) : undefined;

  const allNew = { newMessages: userMessages, repeated: false };
  // After an answer, a message counts as stored only if the client's whole history, up to it, is the session's.
  if (total !== undefined && (total <= before.length || total > before.length + keys.length)) return allNew;
  if (first && keyOf(first) !== (before[0] ?? keys[0])) return allNew;
  const mayBeStored = keys.some((_, index) => endsWith([...before, ...keys.slice(0, index + 1)], stored));
  return mayBeStored ? undefined : allNew;
}
