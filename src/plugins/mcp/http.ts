import type { IncomingMessage } from "node:http";
import { Readable } from "node:stream";
import type { FetchLike, RequestId } from "@modelcontextprotocol/client";
import { createParser } from "eventsource-parser";
import { sendRequest, traceContext } from "../../kit.ts";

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

function toStreamingResponse(response: IncomingMessage): Response {
  const status = response.statusCode!;
  const isEmpty = [202, 204, 205, 304].includes(status);
  if (isEmpty) response.on("error", () => {}).resume();
  const headers = Object.entries(response.headers).map(([name, value]): [string, string] => [name, String(value)]);
  return new Response(isEmpty ? null : (Readable.toWeb(response) as ReadableStream), { status, headers });
}

/**
 * A `fetch` for the SDK. Node's own ignores proxies, gives up after 300 s, and keeps the process alive on an idle
 * stream.
 */
export function serverFetch(listener: ResponseListener): FetchLike {
  return async (input, { method = "GET", headers, body, signal } = {}) => {
    const allHeaders: Record<string, string> = {
      ...(await traceContext.headers()),
      ...Object.fromEntries(new Headers(headers)),
    };
    const onlyListens = method === "GET" || allHeaders["mcp-method"] === "subscriptions/listen";
    const response = await sendRequest(new URL(input), {
      method,
      headers: allHeaders,
      body: (body ?? undefined) as string | undefined,
      signal: signal ?? undefined,
      onSocket: onlyListens ? (socket) => socket.unref() : undefined,
    });
    const { "content-type": type = "", "www-authenticate": challenge } = response.headers;
    if (challenge) listener.onChallenge(challenge);
    if (method === "GET" && response.statusCode === 200) response.once("close", listener.onStreamEnded);
    if (typeof body === "string" && type.includes("event-stream")) watchForQuestions(response, body, listener);
    try {
      return toStreamingResponse(response);
    } catch (error) {
      response.destroy();
      throw error;
    }
  };
}
