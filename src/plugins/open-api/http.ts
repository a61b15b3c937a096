import type { IncomingHttpHeaders } from "node:http";
import type { Socket } from "node:net";
import { errorMessage, readUpTo, sendRequest } from "../../kit.ts";

const MAX_REDIRECTS = 5;

export interface HttpRequest {
  method: string;
  url: URL;
  /** The names are in lower case. */
  headers: Record<string, string>;
  body?: Buffer;
}

export interface HttpResponse {
  /** After redirects. */
  url: URL;
  status: number;
  headers: IncomingHttpHeaders;
  bytes: Buffer;
  /** The body had more than `maxBytes`. */
  isCut: boolean;
}

interface SendOptions {
  signal: AbortSignal;
  maxBytes: number;
  /** Follow a redirect to another origin, with none of the request's headers. */
  mayLeaveOrigin?: boolean;
}

/** A request that got no whole answer. */
export class NoAnswer extends Error {
  /** A connection was made, so the server may have acted. */
  readonly mayHaveArrived: boolean;

  constructor(cause: unknown, mayHaveArrived: boolean) {
    super(errorMessage(cause));
    this.mayHaveArrived = mayHaveArrived;
  }
}

async function sendOnce({ method, url, headers, body }: HttpRequest, options: SendOptions): Promise<HttpResponse> {
  let isConnected = false;
  const markConnected = () => {
    isConnected = true;
  };
  const onSocket = (socket: Socket) => {
    if (socket.connecting) socket.once(url.protocol === "https:" ? "secureConnect" : "connect", markConnected);
    else markConnected();
  };
  try {
    const allHeaders = { ...headers, "accept-encoding": "identity" };
    const response = await sendRequest(url, { method, headers: allHeaders, body, signal: options.signal, onSocket });
    const content = await readUpTo(response, options.maxBytes);
    return { url, status: response.statusCode!, headers: response.headers, ...content };
  } catch (error) {
    throw new NoAnswer(error, isConnected);
  }
}

function redirectTarget(method: string, { url, status, headers: { location } }: HttpResponse): URL | undefined {
  // After a write, the other statuses say that it is done, and only point to its result.
  const followed = method === "GET" || method === "HEAD" ? [301, 302, 303, 307, 308] : [307, 308];
  if (!followed.includes(status) || !location || !URL.canParse(location, url.href)) return undefined;
  return new URL(location, url);
}

/** Sends a request and reads its answer. A redirect that is not followed is the answer. */
export async function send(request: HttpRequest, options: SendOptions): Promise<HttpResponse> {
  let response = await sendOnce(request, options);
  for (let hops = 0; hops < MAX_REDIRECTS; hops++) {
    const url = redirectTarget(request.method, response);
    const isSameOrigin = url?.origin === request.url.origin;
    if (!url || !(isSameOrigin || options.mayLeaveOrigin)) break;
    response = await sendOnce({ ...request, url, headers: isSameOrigin ? request.headers : {} }, options);
  }
  return response;
}
