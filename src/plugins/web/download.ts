import type { LookupAddress } from "node:dns";
import type { IncomingHttpHeaders, IncomingMessage } from "node:http";
import type { LookupFunction } from "node:net";
import { pipeline, type Readable } from "node:stream";
import { constants, createBrotliDecompress, createUnzip } from "node:zlib";
import {
  isDocument,
  linkedController,
  MAX_DOCUMENT_BYTES,
  proxyAgentFor,
  readUpTo,
  sendRequest,
  unlessAborted,
} from "../../kit.ts";
import { type AllowPrivate, type Resolve, resolveAllowedAddresses } from "./guard.ts";

/** Counted after decompression. A PDF or an Office file may have `MAX_DOCUMENT_BYTES`, since a part of one is no use. */
export const MAX_BYTES = 5 * 1024 * 1024;
const MAX_REDIRECTS = 10;
const REDIRECTS = [301, 302, 303, 307, 308];
const HEADERS = {
  "user-agent": "Mozilla/5.0 (compatible; Belay)",
  accept: "text/markdown, text/html;q=0.9, */*;q=0.8",
  "accept-encoding": "gzip, br",
};

export interface DownloadOptions {
  allowPrivate: AllowPrivate;
  signal: AbortSignal;
  /** For all of it, redirects and body included. Default 30 s. */
  timeoutMs?: number;
  /** Sent to the first origin alone. */
  headers?: Record<string, string>;
  /** Makes it a POST, which follows no redirect. */
  body?: string;
  resolve?: Resolve;
}

export interface Download {
  /** After redirects. */
  url: URL;
  status: number;
  headers: IncomingHttpHeaders;
  bytes: Buffer;
  /** There was more than the limit. */
  cut: boolean;
}

export async function download(url: URL, options: DownloadOptions): Promise<Download> {
  const { signal, timeoutMs = 30_000 } = options;
  signal.throwIfAborted();
  const { controller: stop, unlink } = linkedController(signal);
  const timer = setTimeout(() => stop.abort(new Error(`${url.host} took more than ${timeoutMs / 1000} s.`)), timeoutMs);
  try {
    // A name lookup takes no signal.
    return await unlessAborted(stop.signal, followRedirects(url, { ...options, signal: stop.signal }));
  } finally {
    clearTimeout(timer);
    unlink();
  }
}

async function followRedirects(start: URL, options: DownloadOptions): Promise<Download> {
  let url = start;
  for (let hops = 0; hops <= MAX_REDIRECTS; hops++) {
    if (!/^https?:$/.test(url.protocol))
      throw new Error(`Only http and https addresses are fetched, not ${url.protocol}`);
    const response = await send(url, url.origin === start.origin ? options : { ...options, headers: {} });
    const { statusCode: status = 0, headers } = response;
    if (!REDIRECTS.includes(status) || !headers.location || options.body !== undefined) {
      return { url, status, headers, ...(await readBody(response)) };
    }
    response.destroy();
    // Node reads a header as Latin-1, and servers send these as UTF-8.
    url = new URL(Buffer.from(headers.location, "latin1").toString(), url);
  }
  throw new Error(`The address redirects more than ${MAX_REDIRECTS} times.`);
}

async function send(url: URL, options: DownloadOptions): Promise<IncomingMessage> {
  const { allowPrivate, signal, body, resolve } = options;
  const proxy = await proxyAgentFor(url);
  const addresses = await resolveAllowedAddresses(url, allowPrivate, resolve).catch((error) => {
    if (error.syscall !== "getaddrinfo") throw error;
    // Behind a proxy, often only the proxy can look up outside names.
    const outside = /\.(?!(local|localhost|internal|lan)\.?$)[^.]+\.?$/.test(url.hostname);
    if (proxy && (outside || allowPrivate === true)) return [];
    throw new Error(`The name ${url.hostname} was not found (${error.code}).`);
  });
  const method = body === undefined ? "GET" : "POST";
  const headers = { ...HEADERS, ...options.headers };
  return sendRequest(url, { method, headers, body, signal, lookup: fixedLookup(addresses) });
}

/** A DNS lookup that always gives `addresses`. */
function fixedLookup(addresses: LookupAddress[]): LookupFunction {
  return (_host, { all }, callback) => {
    setImmediate(() => {
      if (all) callback(null, addresses);
      else callback(null, addresses[0]!.address, addresses[0]!.family);
    });
  };
}

function decompressed(response: IncomingMessage): Readable {
  const coding = response.headers["content-encoding"]?.trim().toLowerCase() ?? "";
  if (coding === "br") return pipeline(response, createBrotliDecompress(), () => {});
  if (!/^((x-)?gzip|deflate)$/.test(coding)) return response;
  return pipeline(response, createUnzip({ finishFlush: constants.Z_SYNC_FLUSH }), () => {});
}

const limitFor = (chunks: Buffer[]) =>
  isDocument(Buffer.concat(chunks.slice(0, 64), 64)) ? MAX_DOCUMENT_BYTES : MAX_BYTES;

async function readBody(response: IncomingMessage): Promise<Pick<Download, "bytes" | "cut">> {
  try {
    const { bytes, isCut } = await readUpTo(decompressed(response), limitFor);
    return { bytes, cut: isCut };
  } catch (cause) {
    throw new Error(`The answer broke off, or is damaged (${(cause as Error).message}).`, { cause });
  } finally {
    response.destroy();
  }
}
