import { type Content, clip, type Input, type Message, textOf } from "../../kit.ts";

// What was said, in the shapes of the GenAI conventions. Collectors refuse large batches, so it is cut.

const MAX_CHARS = 8000;
const MAX_MESSAGES = 20;

export const clipText = (content: Content): string => clip(textOf(content), MAX_CHARS);

export const textParts = (content: Content) => [{ type: "text", content: clipText(content) }];

function spanParts(message: Message): object[] {
  if (message.role === "tool") {
    return [{ type: "tool_call_response", id: message.toolCallId, response: clipText(message.content) }];
  }
  const calls = (message.role === "assistant" && message.toolCalls) || [];
  return [
    ...(message.content ? textParts(message.content) : []),
    ...calls.map(({ id, name, args }) => ({ type: "tool_call", id, name, arguments: clipText(JSON.stringify(args)) })),
  ];
}

export function messagesAttribute(messages: readonly Message[]): string {
  return JSON.stringify(messages.slice(-MAX_MESSAGES).map((each) => ({ role: each.role, parts: spanParts(each) })));
}

export function inputAttribute(input: Input): string {
  const isList = Array.isArray(input) && input.some((each) => "role" in each);
  return messagesAttribute(isList ? (input as Message[]) : [{ role: "user", content: input as Content }]);
}
