// What the stand-ins of Slack, GitHub and GitLab share.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { onTestFinished } from "vitest";
import { ChannelError, type ChannelKind, type ChannelMessage } from "../define.ts";
import type { Shown, StandIn } from "../stand-in.fixture.ts";

export async function serve(answer: (request: Request) => Promise<Response>) {
  const server = createServer(getRequestListener(answer, { overrideGlobalObjects: false }));
  await once(server.listen(0, "127.0.0.1"), "listening");
  async function close() {
    server.close();
    server.closeAllConnections();
  }
  return { server, url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, close };
}

/** Posts to the channel's webhook. Gives the status, or 0 if the connection is lost. */
export async function postEvent(standIn: StandIn, body: string, headers: Record<string, string>): Promise<number> {
  try {
    const init = { method: "POST", body, headers: { "content-type": "application/json", ...headers } };
    const response = await fetch(standIn.webhookUrl!, init);
    await response.arrayBuffer();
    return response.status;
  } catch {
    return 0;
  }
}

/** Shows `message` and answers `success`, unless the test's `onSend` makes the call fail. */
export async function show(standIn: StandIn, message: Shown, success: Response): Promise<Response> {
  const trouble = await standIn.onSend?.("before");
  if (trouble === "fail") return new Response("Bad Gateway", { status: 502 });
  if (trouble === "limit") return new Response("Too many requests", { status: 429, headers: { "retry-after": "1" } });
  standIn.shown.push(message);
  await standIn.onSend?.("after");
  return success;
}

/** Runs an adapter with no server behind it, and keeps what it receives. */
export async function runAdapter(kind: ChannelKind<never>, standIn: StandIn, overrides = {}) {
  const received: ChannelMessage[] = [];
  const log = () => {};
  const adapter = await kind.create({ ...standIn.settings, ...overrides } as never, {
    receive: async (message) => void received.push(message),
    fetch: (url, init) => fetch(url, { ...init, redirect: "manual" }),
    logger: { debug: log, info: log, warn: log, error: log },
  });
  const hook = await serve(async (request) => {
    const { headers, signal } = request;
    try {
      return Response.json(
        (await adapter.webhook!({ headers, signal, body: Buffer.from(await request.arrayBuffer()) })) ?? {},
      );
    } catch (error) {
      return new Response(null, { status: error instanceof ChannelError ? 401 : 500 });
    }
  });
  standIn.webhookUrl = hook.url;
  onTestFinished(async () => void (await Promise.all([hook.close(), standIn.close()])));
  const signal = new AbortController().signal;
  return { adapter, received, signal, sending: { id: "0".repeat(32), signal } };
}
