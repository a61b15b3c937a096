import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { scriptedModel } from "belay-harness/testing";
import { onTestFinished } from "vitest";
import { call, harness, keptLog } from "../../../test/agents.ts";

export const specOf = (paths, rest = {}) => ({
  openapi: "3.0.3",
  info: { title: "Yard", version: "1" },
  paths,
  ...rest,
});

export function json(response, value, status = 200) {
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(value));
}

/** A server on loopback that keeps each request in `seen`. */
export async function listen(answer = (_request, response) => json(response, { ok: true })) {
  const seen = [];
  const server = createServer(async (request, response) => {
    seen.push({ line: `${request.method} ${request.url}`, headers: request.headers, body: await text(request) });
    answer(request, response);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const close = () => new Promise((resolve) => server.close(resolve).closeAllConnections());
  onTestFinished(close);
  return { seen, close, url: `http://127.0.0.1:${server.address().port}` };
}

/** An agent with these servers. `use` has the model make one call, and gives its result. */
export async function agentWith(servers, options = {}) {
  const logger = keptLog();
  let next;
  const model = scriptedModel(({ messages }) => (messages.some(({ role }) => role === "tool") ? "Done." : next));
  const settings = { model, logger, memory: false, openApi: { servers }, ...options };
  const agent = await harness(settings);
  let turns = 0;
  async function use(name, args = {}, userId = "ana") {
    next = call(name, args);
    await agent.call("Go.", { userId, sessionId: `s${++turns}` });
    return model.requests.at(-1).messages.find(({ role }) => role === "tool");
  }
  return { agent, use, settings, warnings: logger.lines };
}
