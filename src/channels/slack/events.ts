import { toJson } from "../../kit.ts";
import type { ChannelChat, ChannelFile, ChannelMessage } from "../define.ts";

export interface SlackFile {
  id: string;
  name?: string;
  size?: number;
  url_private?: string;
  url_private_download?: string;
  is_external?: boolean;
}

export interface SlackMessage {
  ts: string;
  thread_ts?: string;
  user?: string;
  bot_id?: string;
  text?: string;
  files?: SlackFile[];
  /** A message that is forwarded, or linked to, comes as one of these. */
  attachments?: { is_share?: boolean; is_msg_unfurl?: boolean; text?: string; files?: SlackFile[] }[];
  reply_users?: string[];
}

interface MessageEvent extends SlackMessage {
  type: string;
  subtype?: string;
  channel: string;
}

/** What a webhook's body, or a socket's envelope, holds. */
export interface SlackPayload {
  type?: string;
  challenge?: string;
  authorizations?: { user_id: string; is_bot?: boolean }[];
  event?: MessageEvent;
  user?: { id: string };
  channel?: { id: string };
  message?: SlackMessage;
  actions?: { value?: string; action_ts: string }[];
}

/** The thread that replies go to, if there is one. */
export type Address = { thread?: string };

function chatOf(channel: string, { ts, thread_ts }: SlackMessage): ChannelChat {
  // Only the `message` event has `channel_type`, so the id tells a direct chat.
  if (channel.startsWith("D")) return { id: channel, isGroup: false, data: thread_ts ? { thread: thread_ts } : {} };
  const thread = thread_ts ?? ts;
  return { id: channel, isGroup: true, threadId: thread, data: { thread } };
}

const mentionOf = (botId: string) => new RegExp(`<@${botId}(?:\\|[^>]*)?> ?`, "g");

export const mentions = ({ text = "" }: SlackMessage, botId: string) => mentionOf(botId).test(text);

/** Slack's markup as a person would read it. */
export function readText(text: string): string {
  const readable = text.replace(/<([^<>|]*)(?:\|([^<>]*))?>/g, (_, target: string, label?: string) => {
    if (target.startsWith("!")) return label ?? `@${target.slice(1)}`;
    if (/^[@#]/.test(target)) return label ? target[0] + label : target;
    if (!label) return target;
    return target.endsWith(label) ? label : `${label} (${target})`;
  });
  return readable.replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&").trim();
}

/** A file from Google Drive and the like is only a link, which the text holds too. */
export function filesOf(files: SlackFile[] = []): ChannelFile[] {
  return files
    .filter((file) => !file.is_external)
    .map(({ id, name = id, size, url_private, url_private_download }) => ({
      name,
      size,
      reference: toJson({ id, url: url_private_download ?? url_private }),
    }));
}

const SPOKEN_SUBTYPES = [undefined, "file_share", "thread_broadcast", "bot_message", "me_message"];

export function toMessage(event: MessageEvent, botId: string): ChannelMessage | undefined {
  const senderId = event.user ?? event.bot_id;
  const isSpoken = ["message", "app_mention"].includes(event.type) && SPOKEN_SUBTYPES.includes(event.subtype);
  if (!isSpoken || !senderId || senderId === botId) return undefined;
  const shared = event.attachments?.filter((each) => each.is_share || each.is_msg_unfurl) ?? [];
  return {
    // A mention comes as two events, which have the same `ts`.
    id: event.ts,
    chat: chatOf(event.channel, event),
    sender: { id: senderId, isBot: event.bot_id !== undefined || senderId === "USLACKBOT" },
    text: readText((event.text ?? "").replace(mentionOf(botId), "")),
    isForBot: event.type === "app_mention" || mentions(event, botId),
    quote: shared.map(({ text = "" }) => readText(text)).join("\n\n") || undefined,
    files: [event, ...shared].flatMap(({ files }) => filesOf(files)),
    // `complete` may quote the first message of the thread.
    reference: shared.length === 0 ? event.thread_ts : undefined,
  };
}

export function toPress({ user, channel, message, actions: [action] = [] }: SlackPayload): ChannelMessage | undefined {
  if (!user || !channel || !message || !action?.value) return undefined;
  const id = `press:${user.id}:${action.action_ts}`;
  return { id, chat: chatOf(channel.id, message), sender: { id: user.id }, button: action.value };
}
