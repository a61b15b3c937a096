import { request as httpRequest } from "node:http";
import { request as httpsRequest } from "node:https";
import { Readable } from "node:stream";
import type { FetchLike } from "@modelcontextprotocol/sdk/shared/transport.js";
import { proxyAgentFor, traceContext } from "../../kit.ts";

export interface StreamListener {
  /**
   * The response to the message `body` was cut off. Without this report, the SDK would wait until the call times out.
   */
  onResponseCut(body: string): void;
  /** The stream that the server sends its own messages on has ended. */
  onStreamEnded(): void;
}

/**
 * A `fetch` for the SDK. Node's own ignores proxies, gives up after 300 s, and keeps the process alive on an idle
 * stream.
 */
export function serverFetch(listener: StreamListener): FetchLike {
  return async (input, { method = "GET", headers, body, signal } = {}) => {
    const url = new URL(input);
    // Sockets are not reused. On a stale socket, a call that was never sent would look like one that was lost.
    const agent = (await proxyAgentFor(url)) ?? false;
    const allHeaders = { ...(await traceContext.headers()), ...Object.fromEntries(new Headers(headers)) };
    return new Promise((resolve, reject) => {
      const options = { method, agent, headers: allHeaders, signal: signal ?? undefined };
      const request = (url.protocol === "https:" ? httpsRequest : httpRequest)(url, options);
      if (method === "GET") request.once("socket", (socket) => socket.unref());
      request.on("error", reject).once("response", (response) => {
        const status = response.statusCode!;
        response.once("close", () => {
          if (status !== 200) return;
          if (method === "GET") listener.onStreamEnded();
          else if (!response.complete && typeof body === "string") listener.onResponseCut(body);
        });
        try {
          const empty = [202, 204, 205, 304].includes(status);
          const stream = empty ? null : (Readable.toWeb(response) as ReadableStream);
          if (empty) response.on("error", () => {}).resume();
          const pairs = Object.entries(response.headers).map(([name, value]) => [name, String(value)]);
          resolve(new Response(stream, { status, headers: pairs as [string, string][] }));
        } catch (error) {
          request.destroy();
          reject(error);
        }
      });
      request.end(body as string | undefined);
    });
  };
}
