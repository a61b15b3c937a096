import type { ChannelChat, ChannelFile, ChannelMessage } from "../define.ts";
import { IMAGE_NAME } from "../shared/media.ts";

/** An encrypted file. The link lasts five minutes. */
export type Media = { url: string; aeskey?: string };

interface Content {
  text?: { content: string };
  /** The words of a voice message. */
  voice?: { content: string };
  image?: Media;
  file?: Media;
  video?: Media;
  mixed?: { msg_item: Content[] };
}

interface Press {
  event_key?: string;
  task_id?: string;
}

export interface Callback extends Content {
  msgid: string;
  /** Only in a group. */
  chatid?: string;
  chattype?: "single" | "group";
  from: { userid: string };
  quote?: Content;
  /** WeCom's own libraries differ on whether a press is nested. */
  event?: Press & { eventtype: string; template_card_event?: Press };
}

/** A mention is plain text, with a space after it. */
const MENTION = /^@\S+\s+|\s@\S+(?=\s|$)/g;

/** WeCom does not tell the bot's name. A group's message always mentions the bot, so a lone mention is the bot's. */
function withoutMention(text: string): string {
  const mentionCount = text.match(/(^|\s)@\S/g)?.length;
  return mentionCount === 1 ? text.replace(MENTION, "") : text;
}

function readContent(content: Content = {}): { text: string; files: ChannelFile[] } {
  const texts: string[] = [];
  const files: ChannelFile[] = [];
  for (const { text, voice, image, file, video } of content.mixed?.msg_item ?? [content]) {
    const words = (text ?? voice)?.content;
    if (words) texts.push(words);
    if (image) files.push({ name: IMAGE_NAME, reference: image });
    // The name of a file comes with its download.
    if (file) files.push({ name: "file", reference: file });
    if (video) files.push({ name: "video.mp4", reference: video });
  }
  return { text: texts.join("\n"), files };
}

export function pressOf({ event }: Callback): Press | undefined {
  return event?.eventtype === "template_card_event" ? (event.template_card_event ?? event) : undefined;
}

/** The id of the callback that a stream can answer. A press has none. */
export const requestIdOf = (chat: ChannelChat): string | undefined => (chat.data as { requestId?: string })?.requestId;

/** Returns `undefined` for an event or a message with nothing to read. */
export function readMessage(callback: Callback, requestId: string): ChannelMessage | undefined {
  const own = readContent(callback);
  const quoted = readContent(callback.quote);
  const files = [...quoted.files, ...own.files];
  const button = pressOf(callback)?.event_key;
  if (!button && !own.text && !files.length) return undefined;

  const { msgid: id, chatid, from } = callback;
  const isGroup = callback.chattype ? callback.chattype === "group" : Boolean(chatid);
  const chat = { id: isGroup ? chatid! : from.userid, isGroup };
  const sender = { id: from.userid };
  if (button) return { id, chat, sender, button, isForBot: true };
  return {
    id,
    chat: { ...chat, data: { requestId } },
    sender,
    text: (isGroup ? withoutMention(own.text) : own.text).trim(),
    isForBot: true,
    quote: quoted.text || undefined,
    files,
  };
}
