import { setImmediate as letOthersRun } from "node:timers/promises";
import { messageOf } from "../core/errors.ts";
import { HttpError } from "./errors.ts";
import { createJsonMeter } from "./json-size.ts";

export const DEFAULT_MAX_BODY_BYTES = 20 * 1024 * 1024;
/** Validating many more values than this would take seconds. */
export const DEFAULT_MAX_BODY_VALUES = 100_000;
/** A small body can nest deeply enough to overflow the stack of whatever walks it. */
export const MAX_JSON_DEPTH = 100;
/** Other requests get a turn after each piece of this many characters. */
const PIECE_CHARS = 500_000;

export interface BodyLimits {
  maxBodyBytes: number;
  maxBodyValues: number;
}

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

export function checkValueCount(values: number, limit: number): void {
  if (values <= limit) return;
  throw new HttpError("too_large", `The request's JSON holds more than ${limit} values (server.maxBodyValues).`);
}

async function checkJsonSize(text: string, maxValues: number): Promise<void> {
  const meter = createJsonMeter();
  for (let start = 0; start < text.length; start += PIECE_CHARS) {
    meter.read(text.slice(start, start + PIECE_CHARS));
    if (meter.depth > MAX_JSON_DEPTH) {
      throw new HttpError("invalid_input", `The JSON nests deeper than ${MAX_JSON_DEPTH} levels.`);
    }
    checkValueCount(meter.values, maxValues);
    if (text.length > PIECE_CHARS) await letOthersRun();
  }
}

interface JsonOptions {
  /** What an empty body stands for. Without it, an empty body is an error. */
  ifEmpty?: object;
  /** The error's code when the body is not JSON. */
  syntaxErrorCode?: "invalid_input" | "invalid_json";
}

export async function readJson(request: Request, limits: BodyLimits, options: JsonOptions): Promise<unknown> {
  const { ifEmpty, syntaxErrorCode = "invalid_input" } = options;
  const text = decode(await readBytes(request, limits.maxBodyBytes), request.headers.get("content-type"));
  if (ifEmpty && !text.trim()) return ifEmpty;
  await checkJsonSize(text, limits.maxBodyValues);
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    throw new HttpError(syntaxErrorCode, `The request's body is not JSON: ${messageOf(error)}`);
  }
  if (text.length > PIECE_CHARS) await letOthersRun();
  return value;
}
