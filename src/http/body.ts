import { setImmediate as letOthersRun } from "node:timers/promises";
import { messageOf } from "../core/errors.ts";
import { giveWay } from "../lib/give-way.ts";
import { HttpError } from "./errors.ts";
import { createJsonMeter, type JsonMeter } from "./json-size.ts";

export const DEFAULT_MAX_BODY_BYTES = 20 * 1024 * 1024;
/** Validating many more values than this would take seconds. */
export const DEFAULT_MAX_BODY_VALUES = 100_000;
/** A small body can nest deeply enough to overflow the stack of whatever walks it. */
export const MAX_JSON_DEPTH = 100;
/** Other requests get a turn after each piece of this many bytes. */
const PIECE_BYTES = 64 * 1024;

const ALREADY_READ =
  "The app that Belay is mounted in has already read the request's body. Mount Belay before the body parser, or mount server.listener.";

export interface BodyLimits {
  maxBodyBytes: number;
  maxBodyValues: number;
}

const tooLarge = (limit: number) =>
  new HttpError("too_large", `The request's body is over the limit of ${limit} bytes (server.maxBodyBytes).`);

export function checkDeclaredSize(request: Request, limit: number): void {
  if (Number(request.headers.get("content-length")) > limit) throw tooLarge(limit);
}

async function chunksOf(request: Request): Promise<AsyncIterable<Uint8Array> | Uint8Array[]> {
  // HTTP limits a body to its declared length, and reading a short one in one call is much faster.
  const isShort = Number(request.headers.get("content-length") ?? Infinity) <= PIECE_BYTES;
  if (isShort) return [new Uint8Array(await request.arrayBuffer())];
  // Cancelling the body would close the connection before the 413 is sent.
  return request.body?.values({ preventCancel: true }) ?? [];
}

async function* piecesOf(request: Request, limit: number): AsyncIterable<Uint8Array> {
  let size = 0;
  try {
    for await (const chunk of await chunksOf(request)) {
      size += chunk.length;
      if (size > limit) throw tooLarge(limit);
      for (let start = 0; start < chunk.length; start += PIECE_BYTES) {
        yield chunk.subarray(start, start + PIECE_BYTES);
        if (size > PIECE_BYTES) await letOthersRun();
      }
    }
  } catch (error) {
    if (error instanceof HttpError) throw error;
    // The fetch standard throws a TypeError for a body that has been read, and a broken connection is a plain Error.
    const message = error instanceof TypeError ? ALREADY_READ : "The request's body did not arrive whole.";
    throw new HttpError("invalid_input", message);
  }
}

export async function readBytes(request: Request, limit: number): Promise<Uint8Array> {
  const pieces: Uint8Array[] = [];
  for await (const piece of piecesOf(request, limit)) pieces.push(piece);
  return Buffer.concat(pieces);
}

/** The encoding that a UTF-16 byte order mark names. */
function utf16Marked(firstByte: number | undefined): string | undefined {
  if (firstByte === 0xff) return "utf-16le";
  return firstByte === 0xfe ? "utf-16be" : undefined;
}

/** Returns a function that decodes the next piece of the body. Call it with none at the end. */
function createDecoder(contentType: string | null): (piece?: Uint8Array) => string {
  let charset: string | undefined;
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  return (piece) => {
    charset ??= utf16Marked(piece?.[0]) ?? contentType?.match(/charset="?([\w-]{1,40})/i)?.[1] ?? "utf-8";
    try {
      decoder ??= new TextDecoder(charset, { fatal: true });
      return decoder.decode(piece, { stream: piece !== undefined });
    } catch {
      const fix = "Send UTF-8, or name the encoding, as in Content-Type: application/json; charset=gbk.";
      throw new HttpError("invalid_input", `The request's body is not ${charset} text. ${fix}`);
    }
  };
}

export function checkValueCount(values: number, limit: number): void {
  if (values <= limit) return;
  throw new HttpError("too_large", `The request's JSON holds more than ${limit} values (server.maxBodyValues).`);
}

function checkJsonSize({ depth, values }: JsonMeter, maxValues: number): void {
  if (depth > MAX_JSON_DEPTH)
    throw new HttpError("invalid_input", `The JSON nests deeper than ${MAX_JSON_DEPTH} levels.`);
  checkValueCount(values, maxValues);
}

/** Measures the JSON while it arrives, so that a body which is refused is never held in memory. */
async function readJsonText(request: Request, limits: BodyLimits): Promise<string> {
  const decode = createDecoder(request.headers.get("content-type"));
  const meter = createJsonMeter();
  let text = "";
  let refusal: unknown;
  for await (const piece of piecesOf(request, limits.maxBodyBytes)) {
    // The rest is read and dropped, so that the connection can be used again.
    if (refusal) {
      await new Promise<void>((resolve) => giveWay(resolve));
      continue;
    }
    try {
      const more = decode(piece);
      meter.read(more);
      checkJsonSize(meter, limits.maxBodyValues);
      text += more;
    } catch (error) {
      refusal = error;
    }
  }
  if (refusal) throw refusal;
  return text + decode();
}

interface JsonOptions {
  /** What an empty body stands for. Without it, an empty body is an error. */
  ifEmpty?: object;
  /** The error's code when the body is not JSON. */
  syntaxErrorCode?: "invalid_input" | "invalid_json";
}

export async function readJson(request: Request, limits: BodyLimits, options: JsonOptions): Promise<unknown> {
  const { ifEmpty, syntaxErrorCode = "invalid_input" } = options;
  const text = await readJsonText(request, limits);
  if (ifEmpty && !text.trim()) return ifEmpty;
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    throw new HttpError(syntaxErrorCode, `The request's body is not JSON: ${messageOf(error)}`);
  }
  if (text.length > PIECE_BYTES) await letOthersRun();
  return value;
}
