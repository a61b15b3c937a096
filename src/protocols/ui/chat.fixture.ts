import { AbstractChat, DefaultChatTransport, isToolUIPart, validateUIMessages } from "ai";
import { AGENT, as } from "../../server/serve.fixture.ts";

class Chat extends AbstractChat {}

/** The class behind `useChat`, with its state in a plain object. */
export function chatAt(url, { messages = [], ...options } = {}) {
  const state = {
    status: "ready",
    messages,
    snapshot: (value) => structuredClone(value),
    pushMessage(message) {
      state.messages = [...state.messages, structuredClone(message)];
    },
    popMessage() {
      state.messages = state.messages.slice(0, -1);
    },
    replaceMessage(index, message) {
      state.messages = state.messages.with(index, structuredClone(message));
    },
  };
  const transport = new DefaultChatTransport({ api: `${url}${AGENT}/ui`, headers: as("ana") });
  return new Chat({ id: "s1", state, transport, ...options });
}

/** The session's messages, as the SDK accepts them. */
export async function loadMessages(url, query = "") {
  const response = await fetch(`${url}${AGENT}/ui/s1${query}`, { headers: as("ana") });
  return validateUIMessages(await response.json());
}

export const wordsOf = ({ parts }) => parts.map((part) => (part.type === "text" ? part.text : "")).join("");

/** The words of each message on the page. */
export function page(chat) {
  if (chat.error) throw chat.error;
  return chat.messages.map(wordsOf);
}

export const toolsOf = ({ parts }) => parts.filter(isToolUIPart).map(({ type, state }) => `${type} ${state}`);
