import { request as plainRequest } from "node:http";
import { request as secureRequest } from "node:https";
import { Readable } from "node:stream";
import type { FetchLike } from "@modelcontextprotocol/sdk/shared/transport.js";
import { proxyAgentFor } from "../../kit.ts";

export interface StreamWatcher {
  /** The answer to the message `body` broke off. The SDK would wait for it until the call's time is up. */
  broke(body: string): void;
  /** The stream that the server sends its own messages on has ended. */
  ended(): void;
}

/** Node's own fetch ignores proxies, gives up after 300 s, and lets an idle stream keep the process alive. */
export function serverFetch(watcher: StreamWatcher): FetchLike {
  return async (input, { method = "GET", headers, body, signal } = {}) => {
    const url = new URL(input);
    // No pool: on a socket that had gone stale, a call that was never sent would look like one that was lost.
    const agent = (await proxyAgentFor(url)) ?? false;
    return new Promise((resolve, reject) => {
      const options = { method, agent, headers: Object.fromEntries(new Headers(headers)), signal: signal ?? undefined };
      const request = (url.protocol === "https:" ? secureRequest : plainRequest)(url, options);
      if (method === "GET") request.once("socket", (socket) => socket.unref());
      request.on("error", reject).once("response", (response) => {
        const status = response.statusCode!;
        response.once("close", () => {
          if (status !== 200) return;
          if (method === "GET") watcher.ended();
          else if (!response.complete && typeof body === "string") watcher.broke(body);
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
