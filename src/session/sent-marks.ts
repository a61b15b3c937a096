import type { Input, InputMessage, Message } from "../core/message.ts";
import { comparedText, markOf, type SentMark } from "../core/sent-text.ts";
import { isMessageList } from "./input.ts";

/** A message in the inbox. `sentMark` is set if `onInput` changed its text. */
type MarkedMessage = InputMessage & { sentMark?: SentMark };

const textIn = ({ content }: InputMessage): string => comparedText(content ?? "");

/** `guarded`, with a mark of the text that was `sent` if a user's text was changed. */
export function withSentMark(guarded: InputMessage, sent: InputMessage): MarkedMessage {
  if (sent.role !== "user" || textIn(guarded) === textIn(sent)) return guarded;
  return { ...guarded, sentMark: markOf(textIn(sent), textIn(guarded)) };
}

function markFor(queued: MarkedMessage, loggedText: string): SentMark | undefined {
  // A caller's message may have any field, so one that is not a mark is ignored.
  const mark = typeof queued.sentMark?.shape === "string" ? queued.sentMark : undefined;
  if (textIn(queued) === loggedText) return mark;
  // After both hooks, `kept` may cover words that `onAgent` has removed.
  return mark ? { ...mark, kept: undefined } : markOf(textIn(queued), loggedText);
}

/**
 * The marks of the user's messages that `onInput` or `onAgent` changed, by their index in `logged`. `queued` is the
 * input as the inbox had it. Only a list of messages can be part of a client's history.
 */
export function sentMarksOf(logged: Message[], queued: Input): Record<number, SentMark> | undefined {
  if (!isMessageList(queued)) return undefined;
  const sent = (queued as MarkedMessage[]).filter(({ role }) => role === "user");
  let marks: Record<number, SentMark> | undefined;
  // Paired from the end, because `onAgent` may put messages of its own before the user's.
  for (let index = logged.length - 1; index >= 0 && sent.length; index--) {
    if (logged[index]!.role !== "user") continue;
    const mark = markFor(sent.pop()!, textIn(logged[index]!));
    if (!mark) continue;
    marks ??= {};
    marks[index] = mark;
  }
  return marks;
}
