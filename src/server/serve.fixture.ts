import { once } from "node:events";
import { request } from "node:http";
import { createParser } from "eventsource-parser";
import { onTestFinished } from "vitest";
import { gate } from "../../test/agents.ts";
import { folder } from "../../test/folder.ts";
import { createReActAgent } from "../index.ts";
import { scriptedModel } from "../testing/scripted-model.ts";
import { createServer } from "./index.ts";

export { folder, gate };

export const auth = {
  apiKeys: [
    { key: "ana-key", user: "ana" },
    { key: "bo-key", user: "bo" },
    { key: "backend-key", trusted: true },
  ],
};
export const as = (who) => ({ authorization: `Bearer ${who}-key` });
export const AGENT = "/v1/agents/support";
export const SESSION = `${AGENT}/sessions/s1`;
export const silent = { debug() {}, info() {}, warn() {}, error() {} };
export const tool = (name, run, rest?) => ({ name, description: name, input: { type: "object" }, run, ...rest });

export async function agentOf(script, options = {}, create = createReActAgent) {
  const model = scriptedModel(script);
  const agent = await create({ name: "support", model, logger: silent, retry: { baseDelayMs: 1 }, ...options });
  onTestFinished(() => agent.close({ drainMs: 0 }));
  return { agent, model };
}

/** Serves `agents` on a free port. `send` is ana unless told otherwise, and `ask` also reads the JSON. */
export async function serveAgents(agents, settings = { auth }, port = 0) {
  const server = await createServer({ agents, logger: silent, ...settings });
  onTestFinished(() => server.close({ drainMs: 0 }));
  const { url } = await server.listen({ port });
  const send = (path, body?, headers = as("ana"), method = body === undefined ? "GET" : "POST") => {
    const isJson = typeof body === "object" && !(body instanceof Uint8Array);
    return fetch(url + path, { method, headers, body: isJson ? JSON.stringify(body) : body });
  };
  async function ask(...args) {
    const response = await send(...args);
    return { status: response.status, headers: response.headers, body: await response.json() };
  }
  async function turn(input, session = SESSION, headers?) {
    const { turnId } = (await ask(`${session}/turns`, { input }, headers)).body;
    return (await ask(`${session}/turns/${turnId}?wait=true`, undefined, headers)).body;
  }
  return { server, url, send, ask, turn };
}

export async function serve(script, options?, settings?) {
  const made = await agentOf(script, options);
  return { ...made, ...(await serveAgents([made.agent], settings)) };
}

/** For what fetch will not send, such as a Host of one's choosing. The body is left open unless `end`. */
export async function rawStatus(url, headers, chunks = ["{}"], end = true) {
  const sent = request(url, { method: "POST", headers }).on("error", () => {});
  for (const chunk of chunks) sent.write(chunk);
  if (end) sent.end();
  const [response] = await once(sent, "response");
  sent.destroy();
  return response.statusCode;
}

/** A stream's events, each with its frame's `frameId` and `frameName`, until `done` or the end. */
export async function readEvents(response, done = (_event) => false) {
  const events = [];
  let finished = false;
  const parser = createParser({
    onEvent({ id, event, data }) {
      if (finished) return;
      events.push({ ...JSON.parse(data), frameId: id, frameName: event });
      finished = done(events.at(-1));
    },
  });
  for await (const text of response.body.pipeThrough(new TextDecoderStream())) {
    parser.feed(text);
    if (finished) break;
  }
  return events;
}

export const textIn = (events) => events.map((event) => (event.type === "text_delta" ? event.delta : "")).join("");
