import type { IncomingMessage, OutgoingHttpHeaders } from "node:http";
import type { LookupFunction, Socket } from "node:net";
import { proxyAgentFor } from "./proxy-agent.ts";

export interface RequestOptions {
  method?: string;
  headers?: OutgoingHttpHeaders;
  body?: string | Uint8Array;
  signal?: AbortSignal;
  /** Looks up the host's address. A proxy does that itself. */
  lookup?: LookupFunction;
  onSocket?(socket: Socket): void;
}

/** Unlike an import, this does not touch the module's lazy exports, some of which load the whole of `fetch`. */
export const transportFor = (url: URL) =>
  url.protocol === "https:" ? process.getBuiltinModule("node:https") : process.getBuiltinModule("node:http");

/**
 * Sends one request, and resolves when its response begins. It follows no redirect. Unlike Node's `fetch`, it uses the
 * proxy that the environment names, and has no time limit of its own.
 *
 * @example
 * const response = await sendRequest(new URL("https://example.com/rates.csv"), { signal: ctx.signal });
 * const { bytes, isCut } = await readUpTo(response, 1_000_000);
 */
export async function sendRequest(url: URL, options: RequestOptions = {}): Promise<IncomingMessage> {
  const { method, body, signal, lookup, onSocket } = options;
  const proxy = await proxyAgentFor(url);
  // Sockets are not reused. On a stale socket, a request that was never sent would look like one that was lost.
  const route = proxy ? { agent: proxy } : { agent: false, lookup };
  // Node sets no length for the body of a DELETE.
  const length = body === undefined ? {} : { "content-length": Buffer.byteLength(body) };
  const headers = { "user-agent": "Belay", ...options.headers, ...length };
  return new Promise((resolve, reject) => {
    const request = transportFor(url).request(url, { method, headers, signal, ...route }, resolve);
    if (onSocket) request.once("socket", onSocket);
    // A host with several addresses fails once for each.
    request.on("error", (error) => reject(error instanceof AggregateError ? error.errors[0] : error));
    request.end(body);
  });
}

/**
 * The start of a body. `isCut` says that there was more, which is not read.
 *
 * @example
 * const { bytes, isCut } = await readUpTo(response, 1_000_000);
 */
export async function readUpTo(
  body: AsyncIterable<Buffer>,
  maxBytes: number | ((firstChunks: Buffer[]) => number),
): Promise<{ bytes: Buffer; isCut: boolean }> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of body) {
    chunks.push(chunk);
    size += chunk.length;
    const limit = typeof maxBytes === "number" ? maxBytes : maxBytes(chunks);
    if (size > limit) return { bytes: Buffer.concat(chunks, limit), isCut: true };
  }
  return { bytes: Buffer.concat(chunks), isCut: false };
}

/** `sendRequest` in the form of `fetch`, for libraries that take one. It rejects a body of more than `maxBytes`. */
export async function fetchWithLimit(input: string | URL, init: RequestInit, maxBytes: number): Promise<Response> {
  const url = new URL(input);
  // A `Request` turns any kind of body into bytes, and names its type.
  const request = new Request(url, init);
  const response = await sendRequest(url, {
    method: request.method,
    headers: Object.fromEntries(request.headers),
    body: request.body ? await request.arrayBuffer().then((bytes) => new Uint8Array(bytes)) : undefined,
    signal: init.signal ?? undefined,
  });
  const { bytes, isCut } = await readUpTo(response, maxBytes);
  if (isCut) throw new Error(`${url.origin} sent more than ${maxBytes} bytes`);
  const headers = Object.entries(response.headers).map(([name, value]): [string, string] => [name, String(value)]);
  return new Response(bytes.length ? new Uint8Array(bytes) : null, { status: response.statusCode, headers });
}
