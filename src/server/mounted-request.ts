import type { IncomingMessage } from "node:http";
import { HttpError } from "../http/errors.ts";

/** What Express, and routers like it, add to a request. */
interface RoutedMessage extends IncomingMessage {
  originalUrl?: string;
  body?: unknown;
  rawBody?: unknown;
}

const prefixes = new WeakMap<Request, string>();

/** The path that another app has mounted the server under, or empty text. */
export const prefixOf = (request: Request): string => prefixes.get(request) ?? "";

/** Gives a copy of a request the prefix of the original. */
export function keepPrefix(original: Request, copy: Request): void {
  prefixes.set(copy, prefixOf(original));
}

/** A body that fails when it is read, so that the route refuses it in its own protocol's shape. */
function lostBody(): ReadableStream {
  const message =
    "A body parser has read this request, and its bytes are lost. Mount server.listener before the parser.";
  return new ReadableStream({ start: (stream) => stream.error(new HttpError("invalid_input", message)) });
}

/** The request, with the body that a parser has taken from its stream put back. */
function withParsedBody(request: Request, { body, rawBody }: RoutedMessage): Request {
  const { url, method, signal } = request;
  const headers = new Headers(request.headers);
  headers.delete("content-length");
  headers.delete("content-encoding");
  const withBody = (content: RequestInit["body"]) =>
    new Request(url, { method, headers, signal, body: content, duplex: "half" });

  const bytes = [rawBody, body].find(Buffer.isBuffer);
  if (bytes) return withBody(bytes);
  // A file must be stored byte for byte, and parsing loses its spacing, encoding and long numbers.
  const isUpload = method === "PUT" && new URL(url).pathname.includes("/files/");
  const isJson = /\bjson\b/i.test(headers.get("content-type") ?? "");
  if (isUpload || body === undefined || (!isJson && typeof body !== "string")) return withBody(lostBody());
  headers.set("content-type", "application/json");
  return withBody(typeof body === "string" ? body : JSON.stringify(body));
}

/** Undoes what another app has done to a request before it reached the server. */
export function mountedRequest(given: Request, incoming: RoutedMessage): Request {
  const wasRead = incoming.readableDidRead && given.method !== "GET" && given.method !== "HEAD";
  const request = wasRead ? withParsedBody(given, incoming) : given;
  const { originalUrl, url = "" } = incoming;
  if (originalUrl?.startsWith("/") && originalUrl.endsWith(url))
    prefixes.set(request, originalUrl.slice(0, -url.length));
  return request;
}
