// Telegram's updates as Belay's messages.
import type { ChannelChat, ChannelFile, ChannelMessage } from "../define.ts";

export interface User {
  id: number;
  is_bot?: boolean;
  first_name?: string;
  last_name?: string;
  username?: string;
}

interface File {
  file_id: string;
  file_name?: string;
  file_size?: number;
}

interface Message {
  message_id: number;
  message_thread_id?: number;
  is_topic_message?: boolean;
  chat: { id: number; type: string };
  from?: User;
  text?: string;
  caption?: string;
  reply_to_message?: Message;
  /** The part of the replied-to message that the person selected. */
  quote?: { text: string };
  forum_topic_created?: object;
  /** The same picture in several sizes, the largest last. */
  photo?: File[];
  document?: File;
  audio?: File;
  voice?: File;
  video?: File;
  sticker?: { emoji?: string };
  location?: { latitude: number; longitude: number };
}

export interface Update {
  update_id: number;
  message?: Message;
  callback_query?: { id: string; from: User; message?: Message; data?: string };
}

function senderOf({ id, first_name, last_name, is_bot }: User): ChannelMessage["sender"] {
  return { id: String(id), name: [first_name, last_name].filter(Boolean).join(" "), isBot: is_bot };
}

/** A reply in an ordinary group has a `message_thread_id` too, but only a forum's topics are threads. */
function chatOf({ chat, is_topic_message, message_thread_id }: Message): ChannelChat {
  const threadId = is_topic_message ? String(message_thread_id) : undefined;
  return { id: String(chat.id), isGroup: chat.type !== "private", threadId };
}

function filesOf({ photo, document, audio, voice, video }: Message): ChannelFile[] {
  const named = { "photo.jpg": photo?.at(-1), file: document, audio, "voice.ogg": voice, "video.mp4": video };
  return Object.entries(named).flatMap(([name, file]) =>
    file ? { name: file.file_name ?? name, size: file.file_size, reference: file.file_id } : [],
  );
}

function textOf({ text, caption, sticker, location }: Message): string {
  if (location) return `[Location: ${location.latitude}, ${location.longitude}]`;
  return text ?? caption ?? sticker?.emoji ?? "";
}

function readMessage(id: string, message: Message, from: User, me: User): ChannelMessage | undefined {
  const said = textOf(message);
  const mention = new RegExp(`(?<=^|^/\\w+|\\W)@${me.username}\\b`, "gi");
  const text = said.replace(mention, "").trim();
  const isForAnotherBot = /^\/\w+@/.test(text);
  if (isForAnotherBot) return undefined;
  // Every message of a topic is a reply to the notice that opened it.
  const replied = message.reply_to_message?.forum_topic_created ? undefined : message.reply_to_message;
  const isReplyToBot = replied?.from?.id === me.id;
  return {
    id,
    chat: chatOf(message),
    sender: senderOf(from),
    text,
    isForBot: text !== said.trim() || isReplyToBot || /^\/(new|stop)$/i.test(text),
    quote: replied && (message.quote?.text ?? textOf(replied)),
    files: [...(replied && !isReplyToBot ? filesOf(replied) : []), ...filesOf(message)],
  };
}

/** `undefined` for an update that is not for Belay. */
export function readUpdate(
  { update_id, message, callback_query: press }: Update,
  me: User,
): ChannelMessage | undefined {
  if (press?.message && press.data !== undefined) {
    return { id: press.id, chat: chatOf(press.message), sender: senderOf(press.from), button: press.data };
  }
  if (!message?.from || message.from.id === me.id) return undefined;
  // Update ids may start again after a quiet week, and message ids do with a new bot.
  return readMessage(`${update_id}:${message.message_id}`, message, message.from, me);
}
