import { isRecord, type Json } from "../../core/json.ts";
import type { Content, Part } from "../../core/message.ts";
import type { ToolResult } from "../../core/tool.ts";
import { checkAttachment } from "../../lib/check-attachment.ts";
import { headAndTail } from "../../lib/text.ts";
import { checkImages } from "../../session/images.ts";

export const MAX_RESULT_CHARS = 1_000_000;
const MAX_RESULT_IMAGES = 20;
const CUT_MARK = `\n[… cut: a result holds at most ${MAX_RESULT_CHARS} characters …]\n`;

/** How the result of a tool that threw begins. */
export const failurePrefix = (tool: string): string => `${tool} failed: `;

export const errorResult = (content: string): ToolResult => ({ content, isError: true });

const isAttachedFile = ({ type, attachment }: Record<string, unknown>) =>
  type === "text" && isRecord(attachment) && !checkAttachment(attachment, []).length;

function isPart(value: unknown): value is Part {
  if (!isRecord(value)) return false;
  // An object with other fields is the tool's own data, not a part. A data URL is the exception: as JSON text it would
  // fill the context.
  const hasNoOtherFields = Object.keys(value).length === (isAttachedFile(value) ? 3 : 2);
  if (value.type === "text") return hasNoOtherFields && typeof value.text === "string";
  return value.type === "image" && typeof value.url === "string" && (hasNoOtherFields || value.url.startsWith("data:"));
}

/** Converts the values that `JSON.stringify` would refuse, or write as `{}`. */
function jsonReplacer(_: string, value: unknown): unknown {
  if (typeof value === "bigint") return String(value);
  if (value instanceof Map) return Object.fromEntries(value);
  if (value instanceof Set) return [...value];
  return value instanceof Error ? { error: value.message } : value;
}

/** What a tool returned: text, parts, or anything else as JSON. */
export function toContent(value: unknown): Content {
  if (typeof value === "string") return value;
  if (Array.isArray(value) && value.length && value.every(isPart)) return value;
  if (isPart(value)) return [value];
  return JSON.stringify(value, jsonReplacer) ?? "";
}

/** The value that `toContent` was given, as JSON. `isJson`: that value was not text. */
export function fromContent(content: Content, isJson: boolean | undefined): Json {
  if (typeof content !== "string" || !isJson) return content as Json;
  try {
    return content ? JSON.parse(content) : null;
  } catch {
    // A middleware has put text in its place.
    return content;
  }
}

/** Cuts a result to the size limits and checks its images. It runs after all middleware, just before the commit. */
export function limitResult(result: ToolResult | string): ToolResult {
  const { content: given, isError } = typeof result === "string" ? { content: result, isError: false } : result;
  const content = toContent(given);
  if (typeof content === "string") return { content: headAndTail(content, MAX_RESULT_CHARS, CUT_MARK), isError };
  let charsLeft = MAX_RESULT_CHARS;
  let images = 0;
  const parts = content.flatMap((part): Part[] => {
    if (part.type === "image") return ++images > MAX_RESULT_IMAGES ? [] : [part];
    if (charsLeft <= 0) return [];
    const text = headAndTail(part.text, charsLeft, CUT_MARK);
    charsLeft -= text.length;
    return [{ type: "text", text }];
  });
  if (images > MAX_RESULT_IMAGES)
    parts.push({ type: "text", text: `[${images - MAX_RESULT_IMAGES} more images were left out.]` });
  return { content: checkImages(parts), isError };
}
