// A scripted model server on loopback. It speaks Chat Completions, and sends raw frames for any other format.
import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { setImmediate as nextTurn } from "node:timers/promises";
import { onTestFinished } from "vitest";

// biome-ignore lint/suspicious/noExplicitAny: tests read any field of a request
export type WireRequest = any;

export interface MockMessage {
  text?: string;
  thinking?: string;
  /** `args` may be raw text. */
  toolCalls?: { name: string; args?: unknown }[];
  calls?: MockMessage["toolCalls"];
  finishReason?: string;
  /** As on the wire. By default 100 tokens in, 40 of them cached, and 10 out. */
  usage?: object;
  /** Before the finish reason: `cut` ends the response, `reset` breaks the connection, `stall` goes silent. */
  end?: "cut" | "reset" | "stall";
  /** Answers `{ error }` with this status. */
  status?: number;
  error?: unknown;
  headers?: Record<string, string>;
  /** The whole body, a packet for each entry. */
  raw?: (string | Uint8Array)[];
}

export type MockReply = string | MockMessage;
type Replier = (request: WireRequest, index: number) => MockReply | undefined | Promise<MockReply | undefined>;
export type MockScript = (MockReply | Promise<MockReply> | Replier)[] | Replier;

/** Serves `handler` on loopback until `close()`, or the end of the test that called this. */
export async function listen(handler: RequestListener) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  const close = () => {
    server.close();
    server.closeAllConnections();
  };
  try {
    onTestFinished(close);
  } catch {
    // Outside a test, as in beforeAll, closing is left to the caller.
  }
  await once(server, "listening");
  return { server, close, url: `http://127.0.0.1:${(server.address() as AddressInfo).port}` };
}

/** `model` is ready to pass to an agent; `requests` holds the parsed bodies and `heads` the rest of each request. */
export async function mockProvider(script: MockScript, settings: object = {}) {
  const requests: WireRequest[] = [];
  const heads: { url: string; headers: IncomingHttpHeaders; port?: number }[] = [];
  const { url, close, server } = await listen(async (req, res) => {
    const body = await buffer(req).catch(() => undefined);
    if (req.method !== "POST" || !body) return void res.writeHead(404).end();
    const request = JSON.parse(body.toString());
    const index = requests.push(request) - 1;
    heads.push({ url: req.url!, headers: req.headers, port: req.socket.remotePort });

    const flaw = req.url!.includes("/chat/completions") ? historyFlaw(request) : undefined;
    const entry = flaw ? undefined : typeof script === "function" ? script : script[index];
    const given = await (typeof entry === "function" ? entry(request, index) : entry);
    const refusal = { status: 400, error: { message: flaw ?? `The mock has no reply for request ${index + 1}.` } };
    const reply: MockMessage = typeof given === "string" ? { text: given } : (given ?? refusal);

    const type = reply.status ? "application/json" : "text/event-stream";
    res.writeHead(reply.status ?? 200, { "content-type": type, ...reply.headers });
    const failure = () => JSON.stringify({ error: reply.error ?? { message: "The mock failed, as scripted." } });
    for (const packet of reply.raw ?? [reply.status ? failure() : streamOf(reply)]) {
      await new Promise((written) => res.write(packet, written));
      await nextTurn();
    }
    if (reply.end === "reset") res.destroy();
    else if (reply.end !== "stall") res.end();
  });
  const baseURL = `${url}/v1`;
  return { requests, heads, baseURL, model: { model: "mock", baseURL, ...settings }, server, close };
}

export const frame = (data: unknown) => `data: ${JSON.stringify(data)}\n\n`;

export const deltaFrame = (delta: object, finishReason: string | null = null) =>
  frame({ id: "mock", object: "chat.completion.chunk", choices: [{ index: 0, delta, finish_reason: finishReason }] });

const USAGE = { prompt_tokens: 100, completion_tokens: 10, prompt_tokens_details: { cached_tokens: 40 } };

export function streamOf(reply: MockMessage): string {
  const calls = reply.toolCalls ?? reply.calls ?? [];
  let stream = deltaFrame({ role: "assistant" });
  if (reply.thinking) stream += deltaFrame({ reasoning_content: reply.thinking });
  for (const content of reply.text?.match(/.{1,12}/gsu) ?? []) stream += deltaFrame({ content });
  for (const [index, { name, args = {} }] of calls.entries()) {
    const json = typeof args === "string" ? args : JSON.stringify(args);
    stream += deltaFrame({ tool_calls: [{ index, id: `mock_${index}`, type: "function", function: { name } }] });
    stream += deltaFrame({ tool_calls: [{ index, function: { arguments: json } }] });
  }
  if (reply.end) return stream;
  stream += deltaFrame({}, reply.finishReason ?? (calls.length ? "tool_calls" : "stop"));
  return `${stream}${frame({ choices: [], usage: reply.usage ?? USAGE })}data: [DONE]\n\n`;
}

/** The text of a wire message's content. */
export function wireText(content: WireRequest): string {
  return Array.isArray(content) ? content.map((part) => part.text ?? "").join("") : (content ?? "");
}

/** Why a strict provider would refuse this Chat Completions request, if it would. */
export function historyFlaw(request: WireRequest): string | undefined {
  if (!request.messages?.length) return "There are no messages.";
  if (request.tools?.length === 0) return "The list of tools is empty.";
  if (request.tool_choice && !request.tools) return "tool_choice needs tools.";
  const used = new Set<string>();
  const open = new Set<string>();
  for (const [index, message] of request.messages.entries()) {
    const flaw = messageFlaw(message, open, used);
    if (flaw) return `messages[${index}] ${flaw}.`;
  }
  return open.size ? "The last tool calls have no result." : undefined;
}

function messageFlaw(message: WireRequest, open: Set<string>, used: Set<string>): string | undefined {
  const text = wireText(message.content);
  const hasImage = Array.isArray(message.content) && message.content.some((part: WireRequest) => part.image_url);
  if (!text.isWellFormed()) return "holds a lone surrogate";
  if (!text.trim() && !hasImage && !message.tool_calls?.length) return "is empty";
  if (hasImage && message.role !== "user") return "holds an image, which only a user message may";
  if (message.role === "tool") return open.delete(message.tool_call_id) ? undefined : "answers no open tool call";
  if (open.size) return "comes before the result of a tool call";
  for (const call of message.tool_calls ?? []) {
    if (!call.id || used.has(call.id)) return "has a tool call without an id of its own";
    used.add(call.id);
    open.add(call.id);
    try {
      JSON.parse(call.function.arguments);
    } catch {
      return "has arguments that are not JSON";
    }
  }
  return undefined;
}
