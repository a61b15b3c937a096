import type { Json } from "../../kit.ts";
import type { ChannelChat, ChannelFile, ChannelMessage } from "../define.ts";
import { IMAGE_NAME } from "../shared/media.ts";

/** A chat's `data`. */
export type Address = {
  /** In a direct chat. A person from outside the organisation has none. */
  staffId?: string;
  webhook?: string;
  webhookLapsesAt?: number;
};

export const addressOf = (chat: ChannelChat): Address => (chat.data ?? {}) as Address;

interface Content {
  text?: string;
  /** The words of a voice message. */
  recognition?: string;
  downloadCode?: string;
  fileName?: string;
  /** A piece has its words in `text`, or in `content` when it is quoted. */
  richText?: { text?: string; content?: string; downloadCode?: string }[];
}

export interface RobotMessage {
  msgId: string;
  msgtype: string;
  conversationId: string;
  /** "1" is a direct chat, and "2" a group. */
  conversationType: string;
  conversationTitle?: string;
  senderId: string;
  senderStaffId?: string;
  senderNick?: string;
  chatbotUserId?: string;
  isInAtList?: boolean;
  sessionWebhook?: string;
  sessionWebhookExpiredTime?: number;
  text?: { content: string; repliedMsg?: { msgType?: string; content?: Content } };
  content?: Content;
}

function readContent(type: string | undefined, content: Content = {}): { text: string; files: ChannelFile[] } {
  const { richText = [], downloadCode, recognition } = content;
  const words = richText.map((piece) => piece.text ?? piece.content ?? "").join("");
  const files: ChannelFile[] = richText.flatMap((piece) =>
    piece.downloadCode ? [{ name: IMAGE_NAME, reference: piece.downloadCode }] : [],
  );
  if (downloadCode && !recognition) {
    const name = content.fileName ?? (type === "picture" ? IMAGE_NAME : (type ?? "file"));
    files.push({ name, reference: downloadCode });
  }
  return { text: content.text ?? recognition ?? words, files };
}

/** Returns `undefined` for the bot's own message, and for one with nothing to read. */
export function readMessage(message: RobotMessage): ChannelMessage | undefined {
  if (message.senderId === message.chatbotUserId) return undefined;
  const own = readContent(message.msgtype, message.content);
  const text = (message.text?.content ?? own.text).trim();
  const replied = message.text?.repliedMsg;
  const quoted = readContent(replied?.msgType, replied?.content);
  const files = [...quoted.files, ...own.files];
  if (!text && !quoted.text && !files.length) return undefined;

  const isGroup = message.conversationType === "2";
  const address: Address = {
    staffId: isGroup ? undefined : message.senderStaffId,
    webhook: message.sessionWebhook,
    webhookLapsesAt: message.sessionWebhookExpiredTime,
  };
  return {
    id: message.msgId,
    chat: { id: message.conversationId, isGroup, title: message.conversationTitle, data: address as Json },
    sender: { id: message.senderStaffId || message.senderId, name: message.senderNick },
    text,
    // DingTalk delivers a group's message only when it mentions the bot, and takes the mention out.
    isForBot: message.isInAtList !== false,
    quote: quoted.text || undefined,
    files,
  };
}
