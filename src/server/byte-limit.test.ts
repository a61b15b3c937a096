import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { createHarnessAgent } from "../index.ts";
import { AGENT, agentOf, as, auth, folder, gate, SESSION, serve, serveAgents, tool } from "./serve.fixture.ts";

const text = (bytes) => "x".repeat(bytes);
const rpc = (method, params) => ({ jsonrpc: "2.0", id: 1, method, params });
const headers = { ...as("ana"), "content-type": "application/json", accept: "application/json, text/event-stream" };

/** MCP reports a refusal as the tool's result, for the calling model to read. */
const statusAt = (path, status) => (path.endsWith("/mcp") ? 200 : status);

function routesFor(input) {
  const messages = [{ id: "m", role: "user", content: input }];
  return [
    [`${SESSION}/turns`, { input }],
    [`${SESSION}/steer`, { input }],
    [`${SESSION}/observe`, { input }],
    [`${SESSION}/respond`, { id: "call", answer: { result: input } }],
    ["/v1/chat/completions", { model: "support", messages }],
    [`${AGENT}/agui`, { threadId: "t", runId: "r", messages }],
    [`${AGENT}/a2a`, rpc("SendMessage", { message: { messageId: "m", parts: [{ text: input }] } })],
    [`${AGENT}/mcp`, rpc("tools/call", { name: "support", arguments: { task: input } })],
  ];
}

test("unread input is limited by every route, even when it arrives together, until it is read", async () => {
  const store = join(folder(), "belay.db");
  const { ask, send } = await serve([], { store, worker: false }, { auth, limits: { queuedBytes: 100_000 } });
  const input = text(40_000);
  const submit = (index, who?) => ask(`${AGENT}/sessions/s${index}/turns`, { input, requestId: `r${index}` }, who);
  const statuses = (await Promise.all([0, 1, 2, 3, 4].map((index) => submit(index)))).map(({ status }) => status);
  expect(statuses.toSorted()).toEqual([202, 202, 429, 429, 429]);
  for (const [path, body] of routesFor(input)) {
    const response = await send(path, body, headers);
    expect(await response.text()).toContain("server.limits.queuedBytes");
    expect(response.status, path).toBe(statusAt(path, 429));
  }
  expect((await submit(statuses.indexOf(202))).status).toBe(202);
  expect((await submit(0, as("bo"))).status).toBe(202);
  expect((await ask(`${SESSION}/turns`, { input: text(100_001) }, as("bo"))).status).toBe(413);

  await agentOf(() => "ok", { store });
  await vi.waitFor(async () => expect((await submit(9)).status).toBe(202), 60_000);
});

test.each([{}, { filesystem: "store" }, { isolation: "session" }])(
  "sessions, forks and files share one allowance on every node, and deleting makes room: %o",
  async (settings) => {
    const options = { store: join(folder(), "belay.db"), workspace: folder(), memory: false, ...settings };
    async function startNode() {
      const { agent } = await agentOf(() => "ok", options, createHarnessAgent);
      return serveAgents([agent], { auth, limits: { storedBytes: 100_000 } });
    }
    const first = await startNode();
    const put = async (node, name, bytes, who = "ana") =>
      (await node.send(`${AGENT}/files/${name}?sessionId=${name}`, text(bytes), as(who), "PUT")).status;
    const fork = async (sessionId) => (await first.ask(`${SESSION}/fork`, { sessionId })).status;
    await first.ask(`${SESSION}/observe`, { input: text(20_000) });
    expect([await put(first, "a", 50_000), await fork("f1"), await fork("f2")]).toEqual([200, 201, 413]);

    const second = await startNode();
    expect([await put(second, "b", 20_000), await put(second, "b", 20_000, "bo")]).toEqual([413, 200]);
    for (const [path, body] of routesFor(text(20_000))) {
      const response = await second.send(path, body, headers);
      expect(await response.text()).toContain("server.limits.storedBytes");
      expect(response.status, path).toBe(statusAt(path, 413));
    }
    expect(await put(second, "a", 50_000)).toBe(200);
    await second.send(`${AGENT}/sessions/f1`, undefined, as("ana"), "DELETE");
    expect(await put(second, "b", 20_000)).toBe(200);
    await second.send(`${AGENT}/files/a?sessionId=a`, undefined, as("ana"), "DELETE");
    expect(await put(second, "c", 40_000)).toBe(200);
  },
);

test("a user at the limit can still answer the request that holds up their queue", async () => {
  const script = [{ toolCalls: [{ id: "call", name: "book", args: {} }] }, "Booked."];
  const options = { tools: [tool("book", () => text(5000), { approval: true })] };
  const { ask, turn } = await serve(script, options, { auth, limits: { storedBytes: 200 } });
  const { pending } = await turn("Go.");
  expect((await ask(`${SESSION}/turns`, { input: "More." })).status).toBe(413);
  expect((await ask(`${SESSION}/respond`, { id: pending[0].id, answer: { decision: "approve" } })).status).toBe(202);
});

test.each(["steer", "observe"])("each %s counts toward queuedTurns until it is read", async (route) => {
  const [asked, slow] = [gate(), gate()];
  const script = () => {
    asked.open();
    return slow.opened.then(() => "ok");
  };
  const { ask } = await serve(script, {}, { auth, limits: { queuedTurns: 3 } });
  const add = async () => (await ask(`${SESSION}/${route}`, { input: "More." })).status < 300;
  await ask(`${SESSION}/turns`, { input: "Go." });
  await asked.opened;
  expect([await add(), await add(), await add()]).toEqual([true, true, false]);
  slow.open();
  await vi.waitFor(async () => expect(await add()).toBe(true), 60_000);
});

test("input that an idle session reads at once takes no place", async () => {
  const { ask } = await serve([], {}, { auth, limits: { queuedTurns: 1 } });
  for (const id of ["a", "a", "b", "c"]) {
    expect((await ask(`${AGENT}/sessions/${id}/observe`, { input: "News." })).status).toBe(200);
  }
});

test.each([{}, { filesystem: "store" }])("files that all users share have one allowance: %o", async (settings) => {
  const workspace = folder();
  const options = { store: join(workspace, "belay.db"), workspace, isolation: "agent", memory: false, ...settings };
  const { agent } = await agentOf(() => "ok", options, createHarnessAgent);
  const { send } = await serveAgents([agent], { auth, limits: { storedBytes: 100_000 } });
  const put = async (name, who) => (await send(`${AGENT}/files/${name}`, text(60_000), as(who), "PUT")).status;
  expect([await put("a", "ana"), await put("b", "ana"), await put("b", "bo")]).toEqual([200, 413, 413]);
  expect((await send(`${SESSION}/observe`, { input: text(60_000) }, as("bo"))).status).toBe(200);
  await send(`${AGENT}/files/a`, undefined, as("ana"), "DELETE");
  expect(await put("b", "bo")).toBe(200);
});

test("a fork's images are counted before it is made", async () => {
  const { agent, ask } = await serve(() => "ok", {}, { auth, limits: { storedBytes: 100_000 } });
  const jpeg = Buffer.concat([Buffer.from([255, 216, 255]), Buffer.alloc(45_000), Buffer.from([255, 217])]);
  const photo = { type: "image", url: `data:image/jpeg;base64,${jpeg.toString("base64")}` };
  await agent.call([photo], { userId: "ana", sessionId: "s1" });
  expect((await ask(`${SESSION}/fork`, {})).status).toBe(413);
});
