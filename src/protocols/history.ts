import { type InputMessage, textOf } from "../core/message.ts";

type Said = Pick<InputMessage, "role" | "content">;

export interface Difference {
  /** The user messages that the session has yet to hear; or, of a history that it has never seen, everything. */
  unheard: InputMessage[];
  /** The request ends with messages that the session holds already: it is a retry, or asks for the answer again. */
  repeated: boolean;
}

/** How many stored messages in a row, with no answer between, are recognised when they are sent again. */
const MAX_OVERLAP = 100;

const keyOf = ({ content }: Said): string => textOf(content ?? "").trim();

const userKeys = (messages: readonly Said[]): string[] => messages.filter(({ role }) => role === "user").map(keyOf);

const endsWith = (all: string[], end: string[]): boolean =>
  end.length <= all.length && end.every((key, index) => key === all[all.length - end.length + index]);

/** The user messages after the last assistant message. */
export function lastWords(messages: InputMessage[]): InputMessage[] {
  const start = messages.findLastIndex(({ role }) => role === "assistant") + 1;
  return messages.slice(start).filter(({ role }) => role === "user");
}

/** How many of `words`, from their start, `held` ends with. */
export function overlap(held: readonly Said[], words: InputMessage[], fits = (_: number) => true): number {
  const [stored, keys] = [userKeys(held), userKeys(words)];
  let count = Math.min(keys.length, stored.length, MAX_OVERLAP);
  while (count > 0 && !(endsWith(stored, keys.slice(0, count)) && fits(count))) count--;
  return count;
}

/**
 * Compares what a client sent with a session's transcript. A client may send the whole history, its end, or only what is
 * new; its copy of an answer may differ from the session's, and it may lack the answer to a message that was stored.
 */
export function difference(transcript: readonly Said[], sent: InputMessage[], answered: boolean): Difference {
  const words = lastWords(sent);
  const earlier = sent.slice(0, sent.findLastIndex(({ role }) => role === "assistant") + 1);
  const [stored, before] = [userKeys(transcript), userKeys(earlier)];
  if (!transcript.length) return { unheard: sent, repeated: false };
  if (before.length) {
    const held = new Set(transcript.map(keyOf).filter(Boolean));
    if (!earlier.some((message) => held.has(keyOf(message)))) return { unheard: sent, repeated: false };
  }
  // After an answer the same words may be said anew, so they count as held only in their very place in the history.
  const keys = userKeys(words);
  const inPlace = (count: number): boolean =>
    before.length + count === stored.length && endsWith(stored, [...before, ...keys.slice(0, count)]);
  const count = overlap(transcript, words, (count) => !answered || inPlace(count));
  return { unheard: words.slice(count), repeated: count > 0 && count === words.length };
}
