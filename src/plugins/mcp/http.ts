import { request as httpRequest, type IncomingMessage } from "node:http";
import { request as httpsRequest } from "node:https";
import { Readable } from "node:stream";
import type { FetchLike, RequestId } from "@modelcontextprotocol/client";
import { createParser } from "eventsource-parser";
import { proxyAgentFor, traceContext } from "../../kit.ts";

export interface ResponseListener {
  /** The server has asked a question in its reply to the request `requestId`. The SDK does not tell which that was. */
  onQuestionInReply(requestId: RequestId, questionId: RequestId): void;
  /** The server has refused a request, with this `WWW-Authenticate`. */
  onChallenge(header: string): void;
  /** The stream that the server sends its own messages on has ended. */
  onStreamEnded(): void;
}

function watchForQuestions(response: IncomingMessage, requestBody: string, listener: ResponseListener): void {
  const decoder = new TextDecoder();
  const parser = createParser({
    onEvent({ data }) {
      if (!data.includes("elicitation")) return;
      try {
        const { method, id } = JSON.parse(data);
        if (method === "elicitation/create") listener.onQuestionInReply(JSON.parse(requestBody).id, id);
      } catch {
        // The SDK passes over a message that is not JSON too.
      }
    },
  });
  response.on("data", (chunk) => parser.feed(decoder.decode(chunk, { stream: true })));
}

/**
 * A `fetch` for the SDK. Node's own ignores proxies, gives up after 300 s, and keeps the process alive on an idle
 * stream.
 */
export function serverFetch(listener: ResponseListener): FetchLike {
  return async (input, { method = "GET", headers, body, signal } = {}) => {
    const url = new URL(input);
    // Sockets are not reused. On a stale socket, a call that was never sent would look like one that was lost.
    const agent = (await proxyAgentFor(url)) ?? false;
    const allHeaders: Record<string, string> = {
      ...(await traceContext.headers()),
      ...Object.fromEntries(new Headers(headers)),
    };
    return new Promise((resolve, reject) => {
      const options = { method, agent, headers: allHeaders, signal: signal ?? undefined };
      const request = (url.protocol === "https:" ? httpsRequest : httpRequest)(url, options);
      const onlyListens = method === "GET" || allHeaders["mcp-method"] === "subscriptions/listen";
      if (onlyListens) request.once("socket", (socket) => socket.unref());
      request.on("error", reject).once("response", (response) => {
        const status = response.statusCode!;
        const { "content-type": type = "", "www-authenticate": challenge } = response.headers;
        if (challenge) listener.onChallenge(challenge);
        if (method === "GET" && status === 200) response.once("close", listener.onStreamEnded);
        if (typeof body === "string" && type.includes("event-stream")) watchForQuestions(response, body, listener);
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
