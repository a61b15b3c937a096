import { messageOf } from "../core/errors.ts";
import { HttpError } from "./errors.ts";

export const DEFAULT_MAX_BODY_BYTES = 20 * 1024 * 1024;
const MAX_DEPTH = 100;

const tooLarge = (limit: number) =>
  new HttpError("too_large", `The request's body is over the limit of ${limit} bytes (server.maxBodyBytes).`);

export function checkDeclaredSize(request: Request, limit: number): void {
  if (Number(request.headers.get("content-length")) > limit) throw tooLarge(limit);
}

async function readAll(request: Request, limit: number): Promise<Uint8Array> {
  // HTTP limits a body to its declared length, and reading it in one call is much faster.
  if (request.headers.has("content-length")) return new Uint8Array(await request.arrayBuffer());
  const chunks: Uint8Array[] = [];
  let size = 0;
  // Cancelling the body would close the connection before the 413 is sent.
  for await (const chunk of request.body?.values({ preventCancel: true }) ?? []) {
    size += chunk.length;
    if (size > limit) throw tooLarge(limit);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

export async function readBytes(request: Request, limit: number): Promise<Uint8Array> {
  const bytes = await readAll(request, limit).catch((error) => {
    throw error instanceof HttpError
      ? error
      : new HttpError("invalid_input", "The request's body did not arrive whole.");
  });
  if (bytes.length > limit) throw tooLarge(limit);
  return bytes;
}

/** The encoding that a UTF-16 byte order mark names. */
function utf16Marked(bytes: Uint8Array): string | undefined {
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return "utf-16le";
  return bytes[0] === 0xfe ? "utf-16be" : undefined;
}

function decode(bytes: Uint8Array, contentType: string | null): string {
  const marked = utf16Marked(bytes);
  const charset = marked ?? contentType?.match(/charset="?([\w-]{1,40})/i)?.[1] ?? "utf-8";
  try {
    return new TextDecoder(charset, { fatal: true }).decode(bytes);
  } catch {
    const fix = "Send UTF-8, or name the encoding, as in Content-Type: application/json; charset=gbk.";
    throw new HttpError("invalid_input", `The request's body is not ${charset} text. ${fix}`);
  }
}

/** A small body can nest deeply enough to overflow the stack of whatever walks it, or take seconds to validate. */
export function checkJsonSize(value: unknown, maxValues = Infinity): void {
  let level = [value];
  for (let depth = 0, count = 0; level.length; depth++) {
    const next: unknown[] = [];
    for (const each of level) {
      if (typeof each !== "object" || each === null) continue;
      if (depth >= MAX_DEPTH) throw new HttpError("invalid_input", `The JSON nests deeper than ${MAX_DEPTH} levels.`);
      for (const inner of Array.isArray(each) ? each : Object.values(each)) {
        if (++count > maxValues) throw new HttpError("too_large", `The JSON holds more than ${maxValues} values.`);
        next.push(inner);
      }
    }
    level = next;
  }
}

interface JsonOptions {
  maxBytes: number;
  maxValues?: number;
  /** What an empty body stands for. Without it, an empty body is an error. */
  ifEmpty?: object;
  /** The error's code when the body is not JSON. */
  syntaxErrorCode?: "invalid_input" | "invalid_json";
}

export async function readJson(request: Request, options: JsonOptions): Promise<unknown> {
  const { maxBytes, maxValues, ifEmpty, syntaxErrorCode = "invalid_input" } = options;
  const text = decode(await readBytes(request, maxBytes), request.headers.get("content-type"));
  if (ifEmpty && !text.trim()) return ifEmpty;
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    throw new HttpError(syntaxErrorCode, `The request's body is not JSON: ${messageOf(error)}`);
  }
  checkJsonSize(value, maxValues);
  return value;
}
