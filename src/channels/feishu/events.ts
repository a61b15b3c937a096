import type { ChannelChat, ChannelHost, ChannelMessage } from "../define.ts";
import type { FeishuApi } from "./api.ts";
import type { Address, ButtonValue } from "./messages.ts";
import { readContent } from "./read-content.ts";

/** By event type. A handler gets the event's `header` and `event` as one object, as Feishu's SDK gives them. */
export type EventHandlers = Record<string, (event: never) => Promise<void>>;

/** A message's `reference`. */
export type Reference = { quotedId?: string };

interface MessageEvent {
  sender: { sender_id: { open_id: string }; sender_type: string };
  message: {
    message_id: string;
    chat_id: string;
    chat_type: string;
    thread_id?: string;
    root_id?: string;
    parent_id?: string;
    message_type: string;
    content: string;
    mentions?: { key: string; id: { open_id: string }; name: string }[];
  };
}

interface PressEvent {
  event_id: string;
  operator: { open_id: string };
  action: { value?: Partial<ButtonValue> };
}

function chatOf({ message }: MessageEvent): ChannelChat {
  const chat = { id: message.chat_id, isGroup: message.chat_type !== "p2p" };
  if (!message.thread_id) return chat;
  const data: Address = { rootId: message.root_id || message.message_id };
  return { ...chat, threadId: message.thread_id, data };
}

function readMessage(event: MessageEvent, botId: string | undefined): ChannelMessage | undefined {
  const { sender, message } = event;
  const senderId = sender.sender_id.open_id;
  if (senderId === botId) return undefined;
  const mentioned = message.mentions ?? [];
  const mentions = new Map(mentioned.map(({ key, id, name }) => [key, id.open_id === botId ? "" : `@${name}`]));
  const { message_id: id, message_type: type, content } = message;
  const { text, files } = readContent({ id, type, content, mentions });
  // Every message in a thread names the thread's first message as its parent.
  const isQuoting = message.parent_id && !(message.thread_id && message.parent_id === message.root_id);
  if (!text && !files.length && !isQuoting) return undefined;
  const reference: Reference = isQuoting ? { quotedId: message.parent_id } : {};
  return {
    id,
    chat: chatOf(event),
    sender: { id: senderId, isBot: sender.sender_type !== "user" },
    text,
    isForBot: mentioned.some(({ id }) => id.open_id === botId),
    files,
    reference,
  };
}

export function createEventHandlers(api: FeishuApi, host: ChannelHost): EventHandlers {
  return {
    async "im.message.receive_v1"(event: MessageEvent) {
      const { chat_type, mentions } = event.message;
      const isPlainDirect = chat_type === "p2p" && !mentions?.length && event.sender.sender_type === "user";
      const message = readMessage(event, isPlainDirect ? undefined : (await api.bot()).open_id);
      if (message) await host.receive(message);
    },
    async "card.action.trigger"({ event_id, operator, action }: PressEvent) {
      const { button, chat } = action.value ?? {};
      if (!button || !chat) return;
      const sender = { id: operator.open_id };
      await host.receive({ id: event_id, chat, sender, button, isForBot: true });
    },
  };
}
