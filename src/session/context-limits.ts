import { type Message, type Part, partsOf } from "../core/message.ts";
import { imageLeftOut, imageSize } from "./images.ts";

// A worker keeps a session's context in memory. Compaction usually keeps it small, but it counts tokens, can be off,
// and does not run for observed messages. These limits always hold.

/** As base64. Providers refuse a request that is not much larger. */
const MAX_IMAGE_BYTES = 24 * 2 ** 20;
/** Several times the largest context window. */
const MAX_TEXT_LENGTH = 24 * 2 ** 20;

const TOO_MANY_IMAGES = imageLeftOut("the conversation holds too many images");
const TOO_MUCH_TEXT: Message = Object.freeze({
  role: "user",
  content: "[Older messages were left out: the conversation is too long.]",
});

export interface ContextSize {
  text: number;
  images: number;
}

export function addSize(size: ContextSize, message: Message): ContextSize {
  for (const part of partsOf(message.content)) {
    if (part.type === "text") size.text += part.text.length;
    else size.images += imageSize(part.url);
  }
  if (message.role === "assistant") size.text += message.thinking?.length ?? 0;
  return size;
}

export const sizeOfMessages = (messages: Message[]): ContextSize => messages.reduce(addSize, { text: 0, images: 0 });

export const isOverLimits = ({ text, images }: ContextSize): boolean =>
  text > MAX_TEXT_LENGTH || images > MAX_IMAGE_BYTES;

/**
 * The same messages, with a line of text in place of the oldest images if there are too many. It frees half of the
 * limit, so that the provider's cache is rarely lost. Images that the model has not seen go only if they do not fit.
 */
export function withoutOldImages(messages: Message[]): Message[] {
  let { images } = sizeOfMessages(messages);
  if (images <= MAX_IMAGE_BYTES) return messages;
  const firstUnanswered = messages.findLastIndex(({ role }) => role === "assistant") + 1;
  return messages.map((message, index) => {
    const target = index < firstUnanswered ? MAX_IMAGE_BYTES / 2 : MAX_IMAGE_BYTES;
    if (typeof message.content === "string") return message;
    const before = images;
    const content = message.content.map((part): Part => {
      if (part.type === "text" || images <= target) return part;
      images -= imageSize(part.url);
      return TOO_MANY_IMAGES;
    });
    return images === before ? message : (Object.freeze({ ...message, content }) as Message);
  });
}

/** Drops the oldest messages if there is too much text, down to half of the limit. Results stay with their calls. */
export function withoutOldText(messages: Message[]): Message[] {
  let { text } = sizeOfMessages(messages);
  if (text <= MAX_TEXT_LENGTH) return messages;
  const newest = messages.findLastIndex(({ role }) => role !== "tool");
  let first = 0;
  while (first < newest && (text > MAX_TEXT_LENGTH / 2 || messages[first]!.role === "tool")) {
    text -= sizeOfMessages([messages[first++]!]).text;
  }
  return first ? [TOO_MUCH_TEXT, ...messages.slice(first)] : messages;
}
