import { type InputMessage, textOf } from "../core/message.ts";

type MessageText = Pick<InputMessage, "role" | "content">;

export interface Difference {
  /** The user messages that the session does not have yet. For a history that it has never seen, all messages. */
  newMessages: InputMessage[];
  /** The request ends with messages that the session holds already: it is a retry, or asks for the answer again. */
  repeated: boolean;
}

/** How many stored messages in a row, with no answer between, are recognised when they are sent again. */
const MAX_OVERLAP = 100;

const keyOf = ({ content }: MessageText): string => textOf(content ?? "").trim();

const userKeys = (messages: readonly MessageText[]): string[] =>
  messages.filter(({ role }) => role === "user").map(keyOf);

const endsWith = (all: string[], end: string[]): boolean =>
  end.length <= all.length && end.every((key, index) => key === all[all.length - end.length + index]);

/** The user messages after the last assistant message. */
export function trailingUserMessages(messages: InputMessage[]): InputMessage[] {
  const start = messages.findLastIndex(({ role }) => role === "assistant") + 1;
  return messages.slice(start).filter(({ role }) => role === "user");
}

/** The length of the longest start of `userMessages` that `held` ends with and that `fits` accepts. */
export function overlap(
  held: readonly MessageText[],
  userMessages: InputMessage[],
  fits = (_: number) => true,
): number {
  const [stored, keys] = [userKeys(held), userKeys(userMessages)];
  let count = Math.min(keys.length, stored.length, MAX_OVERLAP);
  while (count > 0 && !(endsWith(stored, keys.slice(0, count)) && fits(count))) count--;
  return count;
}

/**
 * Compares what a client sent with a session's transcript. A client may send the whole history, its end, or only what is
 * new; its copy of an answer may differ from the session's, and it may lack the answer to a message that was stored.
 */
export function difference(transcript: readonly MessageText[], sent: InputMessage[], answered: boolean): Difference {
  const userMessages = trailingUserMessages(sent);
  const earlier = sent.slice(0, sent.findLastIndex(({ role }) => role === "assistant") + 1);
  const [stored, before] = [userKeys(transcript), userKeys(earlier)];
  if (!transcript.length) return { newMessages: sent, repeated: false };
  if (before.length) {
    const held = new Set(transcript.map(keyOf).filter(Boolean));
    if (!earlier.some((message) => held.has(keyOf(message)))) return { newMessages: sent, repeated: false };
  }
  // A user may repeat the same text after an answer, so it counts as stored only at the same position in the history.
  const keys = userKeys(userMessages);
  const inPlace = (count: number): boolean =>
    before.length + count === stored.length && endsWith(stored, [...before, ...keys.slice(0, count)]);
  const count = overlap(transcript, userMessages, (count) => !answered || inPlace(count));
  return { newMessages: userMessages.slice(count), repeated: count > 0 && count === userMessages.length };
}
