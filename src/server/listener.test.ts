import { gzipSync } from "node:zlib";
import express from "express";
import Fastify from "fastify";
import { expect, onTestFinished, test } from "vitest";
import { listen } from "../../test/mock-provider.ts";
import { createClient } from "../client/index.ts";
import { createHarnessAgent } from "../harness.ts";
import { AGENT, agentOf, as, folder, SESSION, serveAgents } from "./serve.fixture.ts";

async function mounted(...parsers) {
  const options = { workspace: folder(), store: "memory", memory: false };
  const { agent } = await agentOf(["周五。"], options, createHarnessAgent);
  const { server } = await serveAgents([agent]);
  const { url } = await listen(express().use("/belay", ...parsers, server.listener));
  const send = (method, path, body?, headers = {}) =>
    fetch(`${url}/belay${path}`, {
      method,
      body,
      headers: { ...as("ana"), "content-type": "application/json", ...headers },
    });
  return { agent, url, send };
}

test.each([
  ["no parser", []],
  ["express.json()", [express.json()]],
  ["express.raw()", [express.raw({ type: "*/*" })]],
  ["express.text()", [express.text({ type: "*/*" })]],
])("a turn runs under a prefix, behind %s", async (_, parsers) => {
  const { agent, send } = await mounted(...parsers);
  const { turnId } = await (await send("POST", `${SESSION}/turns`, '{ "input": "几时？" }')).json();
  const session = agent.session({ userId: "ana", sessionId: "s1" });
  await session.wait(turnId);
  expect(await session.transcript()).toMatchObject([{ content: "几时？" }, { content: "周五。" }]);
});

test("a body that the parser has unzipped is read", async () => {
  const { send } = await mounted(express.json());
  const response = await send("POST", `${SESSION}/turns`, gzipSync('{"input":"Hi."}'), { "content-encoding": "gzip" });
  expect(await response.json()).toHaveProperty("turnId");
});

test("addresses that the server gives out keep the prefix", async () => {
  const { url, send } = await mounted();
  const card = await send("GET", `${AGENT}/a2a/.well-known/agent-card.json`);
  expect(await card.text()).toContain(`${url}/belay${AGENT}/a2a`);
});

test("a file whose bytes a parser has lost is refused, and any other is stored as it is", async () => {
  const { agent, send } = await mounted(express.json());
  const text = '{ "id": 12345678901234567890 }';
  const refused = await send("PUT", `${AGENT}/files/a.json`, text);
  expect([refused.status, await refused.text()]).toEqual([400, expect.stringContaining("before the parser")]);
  await send("PUT", `${AGENT}/files/a.json`, text, { "content-type": "application/octet-stream" });
  expect(await agent.workspace({ userId: "ana" }).read("a.json")).toBe(text);
});

test("server.fetch says so when the app has already read the body", async () => {
  const { server } = await serveAgents([(await agentOf([])).agent]);
  const request = new Request(`http://127.0.0.1${SESSION}/turns`, { method: "POST", headers: as("ana"), body: "{}" });
  await request.json();
  expect(await (await server.fetch(request)).text()).toContain("has already read");
});

test("under Fastify a turn runs, addresses keep the prefix, and an open stream does not hold up closing", async () => {
  const { agent } = await agentOf(["周五。"]);
  const { server } = await serveAgents([agent]);
  const app = Fastify();
  app.all("/belay/*", {
    onRequest(request, reply) {
      reply.hijack();
      const { url } = request;
      server.listener(Object.assign(request.raw, { originalUrl: url, url: url.slice("/belay".length) }), reply.raw);
    },
    handler() {},
  });
  app.addHook("preClose", () => server.close());
  onTestFinished(() => app.close());
  const url = `${await app.listen({ host: "127.0.0.1", port: 0 })}/belay`;
  const session = createClient({ url, token: "ana-key" }).agent("support").session("s1");
  expect((await session.wait((await session.submit("几时？")).turnId)).text).toBe("周五。");
  expect(await (await fetch(`${url}${AGENT}/a2a/.well-known/agent-card.json`)).text()).toContain(`${url}${AGENT}/a2a`);
  const events = await fetch(`${url}${SESSION}/events`, { headers: as("ana") });
  const [streamed] = await Promise.all([events.text(), app.close()]);
  expect(streamed).toContain("周五。");
});
