import { join } from "node:path";
import { serve as listen } from "@hono/node-server";
import { onTestFinished } from "vitest";
import { gate } from "../../test/agents.ts";
import { folder } from "../../test/folder.ts";
import { textOf } from "../core/message.ts";
import { ModelError } from "../core/model.ts";
import { noUsage } from "../core/usage.ts";
import { DEFAULT_MAX_BODY_BYTES, DEFAULT_MAX_BODY_VALUES } from "../http/body.ts";
import { DEFAULT_HEARTBEAT_MS } from "../http/sse.ts";
import { createHarnessAgent, createReActAgent } from "../index.ts";
import { scriptedModel } from "../testing/scripted-model.ts";
import { createProtocols, protocolOf } from "./index.ts";

export { folder, gate };

export const KINDS = ["ReAct", "harness", "worker: false"];

const usage = { inputTokens: 100, outputTokens: 10 };
export const call = (name, args = {}, more = {}) => ({ toolCalls: [{ name, args }], usage, ...more });
export const says = (text) => ({ text, usage });
export const tool = (name, run, more = {}) => ({ name, description: name, input: { type: "object" }, run, ...more });
export const texts = (messages) => messages.filter((each) => !each.reference).map((each) => textOf(each.content));

/** A model whose first attempt streams `text` and then fails; later ones follow `script`. */
export function breaking(text, kind, script = []) {
  const rest = scriptedModel(script);
  let first = true;
  return {
    ...rest,
    async generate(request, attempt) {
      if (!first) return rest.generate(request, attempt);
      first = false;
      attempt.emit({ type: "text", text });
      await rest.cue;
      throw new ModelError(kind, "the line broke");
    },
    /** The failure waits for this, so that the text has reached the client by then. */
    after(cue) {
      rest.cue = cue;
      return this;
    },
  };
}

/** Serves agents on a loopback port. The bearer token is the user. */
export async function mount(agents, { acquireTurn, authenticated } = {}) {
  const closing = new AbortController();
  const protocols = createProtocols({
    agents,
    signal: closing.signal,
    authenticated,
    heartbeatMs: DEFAULT_HEARTBEAT_MS,
    bodyLimits: { maxBodyBytes: DEFAULT_MAX_BODY_BYTES, maxBodyValues: DEFAULT_MAX_BODY_VALUES },
  });
  const ready = gate();
  const fetch = (request) => {
    const { pathname, origin } = new URL(request.url);
    const userId = request.headers.get("authorization")?.slice(7);
    const caller = {
      userId,
      untrusted: true,
      maySend: { instructions: true, tools: true, args: false },
      baseUrl: origin,
      acquireTurn,
    };
    const protocol = protocolOf(pathname);
    if (!protocol) return new Response(null, { status: 404 });
    if (protocol === "chat") return protocols.chat(request, caller);
    return protocols[protocol === "ag-ui" ? "agUi" : protocol](request, pathname.split("/")[3], caller);
  };
  const server = listen({ fetch, port: 0, hostname: "127.0.0.1" }, ready.open);
  const url = `http://127.0.0.1:${(await ready.opened).port}`;
  onTestFinished(() => {
    closing.abort();
    server.closeAllConnections();
    server.close();
  });
  const post = (path, body, headers = {}) =>
    globalThis.fetch(url + path, {
      method: "POST",
      headers: { authorization: "Bearer ana", "content-type": "application/json", ...headers },
      body: typeof body === "string" ? body : JSON.stringify(body),
    });
  return { url, post, closing };
}

export async function belay(options, create = createReActAgent) {
  const agent = await create({ name: "support", retry: { baseDelayMs: 1 }, ...options });
  onTestFinished(() => agent.close({ drainMs: 0 }));
  return agent;
}

/** The agent `support`. With `worker: false` the served one has no script and no tools, so it can only submit and watch. */
export async function serve(kind, script, options = {}, host = {}) {
  const model = script.generate ? script : scriptedModel(script);
  let agent;
  if (kind === "harness") {
    agent = await belay({ model, store: "memory", workspace: folder(), memory: false, ...options }, createHarnessAgent);
  } else if (kind === "worker: false") {
    const store = join(folder(), "belay.db");
    await belay({ model, store, ...options });
    agent = await belay({ model: scriptedModel([]), store, worker: false });
  } else {
    agent = await belay({ model, ...options });
  }
  const session = (sessionId, userId = "ana") => agent.session({ userId, sessionId });
  return { agent, model, session, ...(await mount([agent], host)) };
}

/** An agent written by hand, which emits its result alone unless given `events`. */
export function handWritten(answer, events) {
  const calls = [];
  const call = async (input, options = {}) => {
    calls.push({ input, ...options });
    const said = await answer(input, options);
    const ids = { sessionId: options.sessionId, turnId: "t" };
    return {
      status: "completed",
      usage: noUsage,
      pending: [],
      ...ids,
      ...(typeof said === "string" ? { text: said } : said),
    };
  };
  async function* streamEvents(input, options) {
    if (events) return yield* events(input, options);
    yield { type: "agent_result", reply: await call(input, options) };
  }
  return { name: "support", calls, call, streamEvents, observe: async () => {}, close: async () => {} };
}

export async function all(iterable) {
  const items = [];
  for await (const item of iterable) items.push(item);
  return items;
}

/** Settles when the agent's next turn ends, with its status. */
export const nextEnd = (agent) =>
  new Promise((resolve) => agent.subscribe((event) => event.type === "agent_end" && resolve(event.status)));

/** A script entry that never answers, and tells when it has been asked. */
export function stall() {
  const { open, opened } = gate();
  return { asked: opened, entry: () => new Promise(() => open()) };
}
