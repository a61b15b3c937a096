// Who a platform's ids stand for, and which agent answers them.
import type { Speaker } from "../core/channel-port.ts";
import { digest } from "../lib/digest.ts";
import { clip } from "../lib/text.ts";
import type { Channel } from "./channel.ts";
import type { ChannelChat, ChannelMessage } from "./define.ts";
import type { ChannelSettings } from "./settings.ts";

const MAX_USER_ID = 256;
const MAX_NAME_LENGTH = 60;

export interface Person extends Speaker {
  roles: string[];
  tenant?: string;
}

type Named = Pick<Channel, "name" | "settings">;

const userIdFor = (channel: string, id: string): string =>
  `${channel}:${channel.length + id.length < MAX_USER_ID ? id : digest(id, 32)}`;

export const isListedUser = ({ users = {} }: ChannelSettings, id: string): boolean => Object.hasOwn(users, id);

export function personOf({ name, settings }: Named, sender: ChannelMessage["sender"]): Person {
  const listed = isListedUser(settings, sender.id) ? settings.users![sender.id]! : {};
  const { userId = userIdFor(name, sender.id), roles = [], tenant = settings.tenant } = listed;
  return { id: sender.id, name: sender.name, userId, roles: [...roles], tenant };
}

/** People choose their own names, so the id is always there too, and a name cannot pass for one. */
export function speakerName({ id, name = "" }: Speaker): string {
  const plain = clip(name.replace(/[\s\p{C}():（）：]+/gu, " ").trim(), MAX_NAME_LENGTH);
  return plain && plain !== id ? `${plain} (${id})` : id;
}

/** A group is a user of its own, so that no member's memory or credentials reach it. */
export const groupUserId = (channel: string, chat: ChannelChat): string => userIdFor(channel, `group:${chat.id}`);

/** `"*"` lets in no bot, because two bots would answer each other. */
export function maySpeak({ allow }: ChannelSettings, { id, isBot }: ChannelMessage["sender"]): boolean {
  return allow === "*" ? !isBot : allow.some((allowed) => String(allowed) === id);
}

export function agentNamesOf({ agent }: ChannelSettings): string[] {
  return typeof agent === "string" ? [agent] : [...new Set(agent.map((rule) => rule.agent))];
}

export function agentFor({ agent }: ChannelSettings, chatId: string, personId: string): string | undefined {
  if (typeof agent === "string") return agent;
  return agent.find(({ chat = chatId, user = personId }) => String(chat) === chatId && String(user) === personId)
    ?.agent;
}
