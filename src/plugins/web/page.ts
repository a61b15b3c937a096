import { STATUS_CODES } from "node:http";
import { type Content, clip, isDocument, paginate, readDocument } from "../../kit.ts";
import { decodePage } from "./charset.ts";
import { type Download, type DownloadOptions, download, MAX_BYTES } from "./download.ts";
import { markdownOf } from "./markdown.ts";

const IMAGES = /^image\/(png|jpeg|gif|webp)$/;
const NOT_TEXT = /^(image\/(?!svg)|audio\/|video\/|font\/|application\/(pdf|zip|gzip|msword|vnd\.(ms-|openxml)))/;

export interface PageOptions extends DownloadOptions {
  offset: number;
}

/** One page of what is at `url`, as the model reads it. */
export async function readPage(url: URL, options: PageOptions): Promise<Content> {
  const got = await download(url, options);
  const type = (got.headers["content-type"] ?? "").split(";")[0]!.trim().toLowerCase();
  const text = await readable(got, type, options);
  if (got.status >= 300) {
    throw new Error(
      `The server answered ${got.status} ${STATUS_CODES[got.status] ?? ""}.\n${clip(text ?? "", 1000)}`.trim(),
    );
  }
  if (IMAGES.test(type) && !got.cut)
    return [{ type: "image", url: `data:${type};base64,${got.bytes.toString("base64")}` }];

  const most = `${MAX_BYTES / 1024 / 1024} MB`;
  if (text === undefined) {
    const size = got.cut ? `over ${most}` : `${got.bytes.length} bytes`;
    throw new Error(
      `This is ${clip(type, 100) || "binary data"} (${size}). web_fetch reads text, documents, and images up to ${most}.`,
    );
  }
  return [
    got.url.href !== url.href && `Redirected to ${got.url.href}`,
    text.trim() ? paginate(text, options.offset) : "The page has no text. It may need JavaScript, which is not run.",
    got.cut && `[Only the first ${most} were read.]`,
  ]
    .filter(Boolean)
    .join("\n\n");
}

async function readable(got: Download, type: string, { signal }: PageOptions): Promise<string | undefined> {
  if (isDocument(got.bytes)) {
    if (got.cut) throw new Error("This file is larger than 50 MB, the most that is read as a document.");
    return (await readDocument(got.bytes, { signal })).markdown;
  }
  if (NOT_TEXT.test(type)) return undefined;
  const text = await decodePage(got.bytes, got.headers["content-type"] ?? "");
  if (text.slice(0, 1024).includes("\0")) return undefined;
  // APIs often send JSON as text/html.
  const html = type.includes("html")
    ? /<[a-z!]/i.test(text) && !/^\s*(\{|\[\s*\{)\s*"/.test(text)
    : !type && /^\s*</.test(text);
  return html ? markdownOf(text, got.url, signal) : text;
}
