// Each chat has an inbox of its own, stored as a session with no log. A session's own inbox could not drop a
// redelivered `/new`, `/stop` or "yes". These types are stored, so their field names never change.
import { type ChannelPort, chatsAgent, type ReplyOwner } from "../core/channel-port.ts";
import type { Answer, InputRequest, PendingApproval } from "../core/permissions.ts";
import type { SessionKey } from "../core/store.ts";
import { digest } from "../lib/digest.ts";
import type { ChannelChat, ChannelMessage } from "./define.ts";

/** A request that was shown in a chat. Only such a request can be answered there. */
export interface Ask {
  /** Names it in a button, or in a typed answer. */
  code: string;
  agent: string;
  userId: string | undefined;
  sessionId: string;
  requestId: string;
  /** It is another user's, and was sent here because this person holds its role. */
  isForwarded?: true;
  /** The chat has talked of other things since, so a bare "yes" may not be meant for it. */
  isStale?: true;
}

/** Another user's request. A digest stands for its ids, so that nothing of a user who is erased stays in the chat. */
export interface ForwardedAsk extends Pick<Ask, "code" | "agent" | "isStale"> {
  digest: string;
}

export function forwardedAskOf(agent: string, { userId = "", sessionId, request }: PendingApproval): ForwardedAsk {
  const ids = digest(JSON.stringify([agent, userId, sessionId, request.id]), 32);
  return { code: ids.slice(0, 8), agent, digest: ids };
}

/** Whose chat it is. A group has no `personId`. */
export interface ChatOwner {
  userId: string;
  personId?: string;
}

export interface MessageItem {
  type: "message";
  at: number;
  owner: ChatOwner;
  message: Omit<ChannelMessage, "text" | "quote" | "button">;
  /** As `onInput` left it, and so is `quote`. */
  text: string;
  quote?: string;
  /** Why `onInput` refused it. */
  refusal?: string;
  command?: "new" | "stop";
  /** Set if the text is only a word such as "yes", perhaps with an ask's code. */
  decision?: { word: string; code?: string };
  /** Its sender is in `users` but not in `allow`. */
  mayOnlyAnswer?: true;
}

export type ChatItem =
  | MessageItem
  | { type: "press"; sender: ChannelMessage["sender"]; code: string; choice: string }
  | { type: "ask"; ask: Ask }
  /** The chat has still to be shown the request. */
  | {
      type: "forward";
      ask: ForwardedAsk;
      owner: ChatOwner;
      from: ReplyOwner;
      request: InputRequest;
      askedBy: string;
      isChinese: boolean;
    };

/** What an item will do. It is stored first, because after a crash the session may look different. */
export interface Plan {
  answers?: { ask: Ask; answer: Answer }[];
  stopTurnId?: string;
}

/** It is stored as the inbox's checkpoint. */
export interface ChatState {
  owner?: ChatOwner;
  /** As it came with the latest message. */
  chat?: ChannelChat;
  tenant?: string;
  /** How often the chat has said `/new`. */
  generation: number;
  /** The title that the current session has been told. */
  toldTitle?: string;
  /** The session's `contextFrom` at that time. */
  toldContextFrom?: number;
  isChinese?: boolean;
  asks: Ask[];
  forwarded?: ForwardedAsk[];
  /** The messages of bots since a person last spoke, and when the last one came. */
  bots?: { count: number; at: number };
  /** For the item at the front of the inbox. */
  front?: { itemId: string; plan?: Plan; failures?: number };
}

/** 32 hexadecimal digits. A direct chat is known by its person, since a manager may be asked before they ever write. */
export function chatKeyOf(port: ChannelPort, channel: string, owner: ChatOwner, chat?: ChannelChat): string {
  const place = owner.personId ?? [chat?.id, chat?.threadId];
  return port.chatKeyPrefix(owner.userId) + digest(JSON.stringify([port.agent.name, channel, place]), 16);
}

function inboxKey({ agent }: ChannelPort, channel: string, chatKey: string): SessionKey {
  return { agent: chatsAgent(agent.name), userId: channel, sessionId: chatKey };
}

export const sessionIdOf = (channel: string, chatKey: string, { generation }: ChatState): string =>
  `${channel}-${chatKey.slice(16)}-${generation}`;

export async function readChat(port: ChannelPort, channel: string, chatKey: string): Promise<ChatState> {
  const stored = await port.store.checkpoint(inboxKey(port, channel, chatKey));
  return stored ? JSON.parse(stored.data) : { generation: 0, asks: [] };
}

/** Resolves once the item is on disk. Returns `false` if its id is known, or with `ifExists` if the chat is not. */
export async function addToChat(
  port: ChannelPort,
  to: { channel: string; chatKey: string; ifExists?: boolean },
  id: string,
  item: ChatItem,
): Promise<boolean> {
  const key = inboxKey(port, to.channel, to.chatKey);
  const items = [{ id: `${item.type}:${digest(id, 32)}`, data: JSON.stringify(item) }];
  const isNew = await port.store.deliver({ key, items, wakeInMs: 0, ifExists: to.ifExists });
  port.pollSoon();
  return isNew;
}
