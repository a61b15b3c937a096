import { type IncomingHttpHeaders, type IncomingMessage, request as plainRequest } from "node:http";
import { request as secureRequest } from "node:https";
import { errorMessage, proxyAgentFor } from "../../kit.ts";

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
    super(errorMessage(cause instanceof AggregateError ? cause.errors[0] : cause));
    this.mayHaveArrived = mayHaveArrived;
  }
}

async function readBody(response: IncomingMessage, maxBytes: number): Promise<Pick<HttpResponse, "bytes" | "isCut">> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of response) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > maxBytes) break;
  }
  return { bytes: Buffer.concat(chunks, Math.min(size, maxBytes)), isCut: size > maxBytes };
}

/** Node's `fetch` ignores proxies, and does not tell whether a request that failed was sent. */
async function sendOnce({ method, url, headers, body }: HttpRequest, options: SendOptions): Promise<HttpResponse> {
  const isSecure = url.protocol === "https:";
  // Sockets are not reused. On a stale socket, a call that was never sent would look like one that was lost.
  const agent = (await proxyAgentFor(url)) ?? false;
  const allHeaders = {
    "user-agent": "Belay",
    ...headers,
    "accept-encoding": "identity",
    // Node sets no length for the body of a DELETE.
    ...(body && { "content-length": body.length }),
  };
  let isConnected = false;
  const markConnected = () => {
    isConnected = true;
  };
  try {
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      (isSecure ? secureRequest : plainRequest)(url, { method, agent, headers: allHeaders, signal: options.signal })
        .once("socket", (socket) => {
          if (socket.connecting) socket.once(isSecure ? "secureConnect" : "connect", markConnected);
          else markConnected();
        })
        .once("response", resolve)
        .on("error", reject)
        .end(body);
    });
    const content = await readBody(response, options.maxBytes);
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
