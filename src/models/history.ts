// What every wire format does to a message on its way out.
import { createHash } from "node:crypto";
import type { Json } from "../core/json.ts";
import type { AssistantMessage, Content, Message, Part, ToolCall } from "../core/message.ts";
import { isBlank } from "../lib/text.ts";

/** Sent after a history that ends with an assistant message, to providers that refuse such a history. */
export const CONTINUE_PROMPT = "Continue.";

/** Sent between a tool's result and a user message, to providers that refuse that order. */
export const ACKNOWLEDGEMENT = { role: "assistant", content: "Noted." } as const;

/** Ends a tool's result in the formats that take no image there. */
export const IMAGES_FOLLOW = "\n(The images of this result follow in a user message.)";

/** `id` if providers take it, else one derived from it, so that it is the same in every request. */
export function wireId(id: string, short = false): string {
  if ((short ? /^[a-zA-Z0-9]{9}$/ : /^[\w-]{1,40}$/).test(id)) return id;
  const letters = createHash("sha256").update(id).digest("base64").replace(/[+/=]/g, "");
  return short ? letters.slice(0, 9) : `call_${letters.slice(0, 24)}`;
}

/**
 * The content as the model reads it. A speaker's name goes into the text, because most formats have no field for it,
 * and the one that has takes only ASCII and is ignored by most servers.
 */
export function contentWithSpeaker(message: Message): Content {
  const { content } = message;
  if (message.role === "tool" || !message.name || content === "") return content;
  return prefixed(`${message.name}: `, content);
}

function prefixed(prefix: string, content: Content): Content {
  if (typeof content === "string") return prefix + content;
  const [first, ...rest] = content;
  if (first?.type === "text") return [{ type: "text", text: prefix + first.text }, ...rest];
  return [{ type: "text", text: prefix.trim() }, ...content];
}

/** A tool's result for the formats that have no flag for a failure. */
export function withErrorPrefix({ content, isError }: { content: Content; isError?: boolean }): Content {
  return isError && !(typeof content === "string" && /^error\b/i.test(content))
    ? prefixed("Error: ", content)
    : content;
}

export function hasImage(content: Content): content is Part[] {
  return typeof content !== "string" && content.some((part) => part.type === "image");
}

export function parseDataUrl(url: string): { mediaType: string; base64: string } | undefined {
  const start = url.match(/^data:([^;,]*)[^,]*,/);
  return start ? { mediaType: start[1]!, base64: url.slice(start[0].length) } : undefined;
}

/**
 * The blocks of a reply in the order they came, which signed reasoning depends on. Text and calls are stored with the
 * message and only marked here, `text` by its length; `with` is whatever else the provider wants back on that block.
 */
export type Layout = ({ keep: Json } | { text: number; with?: Json } | { call: number; with?: Json })[];

export type Block = { keep: Json } | { text: string; with?: Json } | { call: ToolCall; with?: Json };

/** The blocks of `message`, with its reasoning in place if it came from `vendor`. */
export function blocksOf(message: AssistantMessage, vendor: string): Block[] {
  const data = message.replay?.provider === vendor ? message.replay.data : undefined;
  const layout = Array.isArray(data) ? (data as Layout) : [];
  const calls = message.toolCalls ?? [];
  const blocks: Block[] = [];
  let text = contentWithSpeaker(message) as string;
  // A middleware may have rewritten the text, which then goes whole.
  const intact = layout.reduce((sum, entry) => sum + ("text" in entry ? entry.text : 0), 0) === text.length;
  const addText = (length: number, more?: Json) => {
    if (!isBlank(text.slice(0, length))) blocks.push({ text: text.slice(0, length).toWellFormed(), with: more });
    text = text.slice(length);
  };
  let called = 0;
  for (const entry of layout) {
    if ("keep" in entry) blocks.push(entry);
    else if ("text" in entry) addText(intact ? entry.text : text.length, entry.with);
    else if (called < calls.length) {
      if (!intact) addText(text.length);
      blocks.push({ call: calls[called++]!, with: entry.with });
    }
  }
  addText(text.length);
  return [...blocks, ...calls.slice(called).map((call) => ({ call }))];
}
