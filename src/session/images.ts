import type { Content, Part } from "../core/message.ts";
import { detectImageType } from "../lib/image-type.ts";

/** Anthropic's limit, the lowest of the providers', applies to the base64 text. */
const MAX_BASE64_LENGTH = 5 * 1024 * 1024;

export const imageLeftOut = (why: string): Part => ({ type: "text", text: `[An image was left out: ${why}.]` });

/** In a stored entry, a large image's URL is `belay-image:<name>:<length of its data URL>`. */
export const STORED_IMAGE = "belay-image:";

export const storedImageUrl = (name: string, length: number): string => `${STORED_IMAGE}${name}:${length}`;

const parseStoredUrl = (url: string) => /^belay-image:([\w-]{43}):(\d{1,9})$/.exec(url);

export const storedImageName = (url: string): string | undefined => parseStoredUrl(url)?.[1];

/** The length of the image's URL once it is loaded. */
export const imageSize = (url: string): number => Number(parseStoredUrl(url)?.[2] ?? url.length);

function checkImage(url: string): Part {
  if (/^https?:\/\//i.test(url))
    return URL.canParse(url) ? { type: "image", url } : imageLeftOut("its URL is not valid");
  const header = /^data:[^,]{0,200};base64,/i.exec(url);
  if (!header) return imageLeftOut("it is neither an http(s) URL nor a base64 data URL");
  if (url.length - header[0].length > MAX_BASE64_LENGTH) return imageLeftOut("it is over 5 MB as base64");
  const bytes = Buffer.from(url.slice(header[0].length), "base64");
  const type = detectImageType(bytes);
  if (!type) return imageLeftOut("it is not a whole PNG, JPEG, GIF or WebP file");
  return { type: "image", url: `data:${type};base64,${bytes.toString("base64")}` };
}

/** Labels each image with its real type, and replaces one that a provider would refuse by a line of text. */
export function checkImages(content: Content): Content {
  if (typeof content === "string") return content;
  return content.map((part) => {
    if (part.type === "image") return checkImage(part.url);
    const { text, attachment } = part;
    return { type: "text", text, ...(attachment && { attachment }) };
  });
}
