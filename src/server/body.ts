import { messageOf } from "../core/errors.ts";
import { Refusal } from "./refusal.ts";

const MAX_DEPTH = 100;
const MAX_VALUES = 100_000;

const tooLarge = (limit: number) =>
  new Refusal("too_large", `The request's body is over the limit of ${limit} bytes (server.maxBodyBytes).`);

export function refuseDeclaredSize(request: Request, limit: number): void {
  if (Number(request.headers.get("content-length")) > limit) throw tooLarge(limit);
}

async function gather(request: Request, limit: number): Promise<Uint8Array> {
  // HTTP itself holds a body to its declared length, and reading it whole is much the quicker way.
  if (request.headers.has("content-length")) return new Uint8Array(await request.arrayBuffer());
  const chunks: Uint8Array[] = [];
  let size = 0;
  // Cancelling would cut the connection before the refusal is sent.
  for await (const chunk of request.body?.values({ preventCancel: true }) ?? []) {
    size += chunk.length;
    if (size > limit) throw tooLarge(limit);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

export async function readBytes(request: Request, limit: number): Promise<Uint8Array> {
  const bytes = await gather(request, limit).catch((error) => {
    throw error instanceof Refusal ? error : new Refusal("invalid_input", "The request's body did not arrive whole.");
  });
  if (bytes.length > limit) throw tooLarge(limit);
  return bytes;
}

function decode(bytes: Uint8Array, contentType: string | null): string {
  const marked = bytes[0] === 0xff && bytes[1] === 0xfe ? "utf-16le" : bytes[0] === 0xfe ? "utf-16be" : undefined;
  const charset = marked ?? contentType?.match(/charset="?([\w-]{1,40})/i)?.[1] ?? "utf-8";
  try {
    return new TextDecoder(charset, { fatal: true }).decode(bytes);
  } catch {
    const fix = "Send UTF-8, or name the encoding, as in Content-Type: application/json; charset=gbk.";
    throw new Refusal("invalid_input", `The request's body is not ${charset} text. ${fix}`);
  }
}

/** A small body can nest deeply enough to overflow the stack of whatever walks it, or take seconds to validate. */
function refuseSprawl(value: unknown): void {
  let level = [value];
  for (let depth = 0, count = 0; level.length; depth++) {
    if (depth > MAX_DEPTH) throw new Refusal("invalid_input", `The JSON nests deeper than ${MAX_DEPTH} levels.`);
    const next: unknown[] = [];
    for (const each of level) {
      if (typeof each !== "object" || each === null) continue;
      for (const inner of Array.isArray(each) ? each : Object.values(each)) {
        if (++count > MAX_VALUES) throw new Refusal("too_large", `The JSON holds more than ${MAX_VALUES} values.`);
        next.push(inner);
      }
    }
    level = next;
  }
}

export async function readText(request: Request, limit: number): Promise<string> {
  return decode(await readBytes(request, limit), request.headers.get("content-type"));
}

/** An empty body is `{}`. */
export async function readJson(request: Request, limit: number): Promise<unknown> {
  const text = await readText(request, limit);
  let value: unknown;
  try {
    value = text.trim() ? JSON.parse(text) : {};
  } catch (error) {
    throw new Refusal("invalid_input", `The request's body is not JSON: ${messageOf(error)}`);
  }
  refuseSprawl(value);
  return value;
}
