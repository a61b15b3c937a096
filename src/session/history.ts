import { type Content, type Message, type Part, partsOf, type ToolCall, type ToolMessage } from "../core/message.ts";
import { isBlank } from "../lib/text.ts";

/** Messages in a form that every provider accepts, once `closeCalls` has run. */
export interface History {
  messages: Message[];
  /** Calls of the last assistant message that have no result yet. */
  open: ToolCall[];
}

const NO_RESULT = "No result was recorded for this call. It may or may not have run.";

function cleanContent(content: Content): Content {
  if (typeof content === "string") return isBlank(content) ? "" : content.toWellFormed();
  const parts = content.flatMap((part): Part[] => {
    if (part.type !== "text") return [part];
    const { text, attachment } = part;
    return isBlank(text) ? [] : [{ type: "text", text: text.toWellFormed(), ...(attachment && { attachment }) }];
  });
  return parts.length ? parts : "";
}

/** A frozen copy with no lone surrogates and no blank parts. Returns `undefined` if nothing is left. */
function cleanMessage(message: Message): Message | undefined {
  const content = cleanContent(message.content);
  const copy = { ...message, content } as Message;
  if (copy.role === "assistant" && copy.thinking) copy.thinking = copy.thinking.toWellFormed();
  if (content === "") {
    if (copy.role === "tool") copy.content = "(no output)";
    else if (copy.role === "user" || !copy.toolCalls?.length) return undefined;
  }
  return Object.freeze(copy);
}

/** Inserts a result among the tool results at the end of `messages`, in the order of their calls. */
export function placeResult(messages: Message[], result: ToolMessage): void {
  let first = messages.length;
  while (messages[first - 1]?.role === "tool") first--;
  const assistantMessage = messages[first - 1];
  let at = messages.length;
  if (at > first && assistantMessage?.role === "assistant") {
    const callIndex = (message: Message) =>
      assistantMessage.toolCalls?.findIndex(({ id }) => id === (message as ToolMessage).toolCallId) ?? 0;
    const resultIndex = callIndex(result);
    while (at > first && callIndex(messages[at - 1]!) > resultIndex) at--;
  }
  messages.splice(at, 0, result);
}

/** Gives an error result to each call that has none. */
export function closeCalls(history: History): void {
  for (const { id, name } of history.open) {
    placeResult(
      history.messages,
      Object.freeze({ role: "tool", toolCallId: id, name, content: NO_RESULT, isError: true }),
    );
  }
  history.open = [];
}

/** Adds a cleaned copy of the message and returns it. An empty message is not added. */
export function addMessage(history: History, raw: Message): Message | undefined {
  const message = cleanMessage(raw);
  if (!message) return undefined;
  if (message.role !== "tool") {
    closeCalls(history);
    history.messages.push(message);
    if (message.role === "assistant") history.open = message.toolCalls ?? [];
    return message;
  }
  if (!history.open.some(({ id }) => id === message.toolCallId)) {
    const label: Part = { type: "text", text: `Result of an earlier call to ${message.name}:` };
    return addMessage(history, { role: "user", content: [label, ...partsOf(message.content)] });
  }
  history.open = history.open.filter(({ id }) => id !== message.toolCallId);
  placeResult(history.messages, message);
  return message;
}

export function repairHistory(messages: readonly Message[]): Message[] {
  const history: History = { messages: [], open: [] };
  for (const message of messages) addMessage(history, message);
  closeCalls(history);
  return history.messages;
}
