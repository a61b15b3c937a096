// Some chat templates, such as Gemma's and Mistral's, refuse a history in which the user and the assistant do not take
// turns. Reference material is a user message of its own, so most sessions have such a history.
import { type Message, partsOf } from "../../core/message.ts";
import { ACKNOWLEDGEMENT, contentWithSpeaker } from "../history.ts";

export const asksForAlternatingRoles = (errorMessage: string): boolean => /roles must alternate/i.test(errorMessage);

function join(first: Message, second: Message): Message {
  const [start, end] = [contentWithSpeaker(first), contentWithSpeaker(second)];
  const isText = typeof start === "string" && typeof end === "string";
  const content = isText ? `${start}\n\n${end}` : [...partsOf(start), ...partsOf(end)];
  return { ...second, name: undefined, content } as Message;
}

/** Joins neighbours of one role, and puts an assistant message between a tool's result and a user message. */
export function alternateRoles(messages: Message[]): Message[] {
  const alternating: Message[] = [];
  for (const message of messages) {
    const previous = alternating.at(-1);
    if (previous?.role === "tool" && message.role === "user") alternating.push({ ...ACKNOWLEDGEMENT }, message);
    else if (previous?.role === message.role && message.role !== "tool") {
      alternating[alternating.length - 1] = join(previous, message);
    } else alternating.push(message);
  }
  return alternating;
}
