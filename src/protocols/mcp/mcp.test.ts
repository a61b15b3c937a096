import * as current from "@modelcontextprotocol/client";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { ModelError } from "../../core/model.ts";
import { agentWith, deskServer, order } from "../../plugins/mcp/servers.fixture.ts";
import { bookTool, consent, KEY, REDIRECT_URL, startProvider } from "../../runtime/credentials/provider.fixture.ts";
import { call, handWritten, KINDS, mount, nextEnd, serve, stall, texts, tool } from "../serve.fixture.ts";

async function connect({ url }, user = "ana") {
  const client = new Client({ name: "test", version: "1" });
  const requestInit = { headers: { authorization: `Bearer ${user}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL(`${url}/v1/agents/support/mcp`), { requestInit }));
  onTestFinished(() => client.close());
  return { client, ask: (args, options) => client.callTool({ name: "support", arguments: args }, undefined, options) };
}

describe.each(KINDS)("%s", (kind) => {
  test("the agent is a tool that reports progress and leaves no session", async () => {
    const world = await serve(kind, [call("look"), "Friday."], { tools: [tool("look", () => "seen")] });
    const { client, ask } = await connect(world);
    expect((await client.listTools()).tools).toMatchObject([{ name: "support", inputSchema: { required: ["task"] } }]);
    const progress = [];
    const { content } = await ask({ task: "When?" }, { onprogress: ({ message }) => progress.push(message) });
    expect(content).toEqual([{ type: "text", text: "Friday." }]);
    expect(progress).toContain("Running look");
    expect(await world.agent.sessions({ userId: "ana" })).toEqual([]);
  });

  test("the calling model cannot approve, and gets the result once a person has", async () => {
    const pay = vi.fn(() => "paid");
    const world = await serve(kind, [call("pay"), "Paid."], { tools: [tool("pay", pay, { approval: true })] });
    const { ask } = await connect(world);
    const { session_id, pending } = (await ask({ task: "Pay." })).structuredContent;
    const answering = (answer) => ({ task: "", session_id, answers: { [pending[0].id]: answer } });
    expect((await (await connect(world, "bo")).ask(answering("approve"))).isError).toBe(true);
    expect((await ask(answering("perhaps"))).content[0].text).toContain('must be "approve" or "deny"');
    for (const answer of ["approve", true, { decision: "approve" }]) {
      expect((await ask(answering(answer))).content[0].text).toMatch(/^forbidden: Only the user can approve/);
    }
    expect((await ask({ task: "", session_id })).structuredContent.status).toBe("suspended");
    expect(pay).not.toHaveBeenCalled();
    await world.session(session_id).respond(pending[0].id, { decision: "approve" });
    expect((await ask({ task: "", session_id })).content[0].text).toBe("Paid.");
    expect([pay.mock.calls.length, await world.agent.sessions({ userId: "ana" })]).toEqual([1, []]);
  });
});

test("a named session is kept, and a failed turn is an error result", async () => {
  const world = await serve("ReAct", ["a", new ModelError("fatal", "no key")]);
  const { ask } = await connect(world);
  await ask({ task: "A", session_id: "s1" });
  expect(await ask({ task: "B", session_id: "s1" })).toMatchObject({
    isError: true,
    content: [{ text: expect.stringContaining("no key") }],
  });
  expect(texts(world.model.requests[1].messages)).toEqual(["A", "a", "B"]);
});

test("the caller can deny", async () => {
  const { ask } = await connect(
    await serve("ReAct", [call("pay"), "Not paid."], { tools: [tool("pay", vi.fn(), { approval: true })] }),
  );
  const { session_id, pending } = (await ask({ task: "Pay." })).structuredContent;
  expect((await ask({ task: "Pay.", session_id, answers: { [pending[0].id]: "deny" } })).content[0].text).toBe(
    "Not paid.",
  );
});

test('"deny" declines a question, and is not its answer', async () => {
  const agent = await agentWith({ desk: { url: (await deskServer()).url } }, { name: "support" });
  const { ask } = await connect(await mount([agent]));
  const { session_id, pending } = (await ask({ task: order("desk__cancel", { ref: "B1" }) })).structuredContent;
  const { content } = await ask({ task: "", session_id, answers: { [pending[0].id]: "deny" } });
  expect(content[0].text).toBe("B1: decline");
});

test("a sign-in gives its link, and says how to get the result", async () => {
  const options = { tools: [bookTool(await startProvider())], credentials: { key: KEY, redirectUrl: REDIRECT_URL } };
  const world = await serve("harness", [call("book"), "Booked."], options);
  const { ask } = await connect(world);
  const { content, structuredContent } = await ask({ task: "Book." });
  expect(content[0].text).toMatch(/signed in, call again with this session_id and an empty task/);
  await world.agent.finishSignIn((await consent(/http\S+/.exec(content[0].text)[0], "ana")).searchParams);
  expect((await ask({ task: "", session_id: structuredContent.session_id })).content[0].text).toBe("Booked.");
});

test("a cancellation interrupts the turn", async () => {
  const { asked, entry } = stall();
  const world = await serve("ReAct", [entry]);
  const [ended, leaving] = [nextEnd(world.agent), new AbortController()];
  const answer = (await connect(world)).ask({ task: "Go.", session_id: "s1" }, { signal: leaving.signal });
  await asked;
  leaving.abort();
  await expect(answer).rejects.toThrow(/abort/);
  expect(await ended).toBe("interrupted");
});

test("a hand-written agent is served, and wrong calls are named", async () => {
  const { client, ask } = await connect(await mount([handWritten((input) => `Got ${input}`)]));
  expect((await ask({ task: "this", session_id: null })).content[0].text).toBe("Got this");
  expect(await ask({ tsak: "x" })).toMatchObject({
    isError: true,
    content: [{ text: expect.stringContaining("did you mean task") }],
  });
  await expect(client.callTool({ name: "other" })).rejects.toThrow(/no tool "other"/);
});

test.each([
  ["support", "{", 400, -32700],
  ["support", [], 400, -32600],
  ["support", { jsonrpc: "2.0", id: 1, method: "tools/call", params: { name: 7 } }, 400, -32602],
  ["support", { jsonrpc: "2.0", id: 1, method: "initialize", params: {} }, 400, -32602],
  ["nobody", {}, 404, -32600],
])("%s refuses %j with %i", async (agent, body, status, code) => {
  const { post } = await mount([handWritten(() => "ok")]);
  const response = await post(`/v1/agents/${agent}/mcp`, body, { accept: "application/json, text/event-stream" });
  expect([response.status, await response.json()]).toMatchObject([status, { jsonrpc: "2.0", error: { code } }]);
});

test("a client that takes only 2026-07-28 lists, calls, gets progress, and cancels by leaving", async () => {
  const { asked, entry } = stall();
  const world = await serve("ReAct", [call("look"), "Friday.", entry], { tools: [tool("look", () => "seen")] });
  const versionNegotiation = { mode: { pin: "2026-07-28" } };
  const client = new current.Client({ name: "test", version: "1" }, { versionNegotiation });
  const requestInit = { headers: { authorization: "Bearer ana" } };
  const url = new URL(`${world.url}/v1/agents/support/mcp`);
  await client.connect(new current.StreamableHTTPClientTransport(url, { requestInit }));
  onTestFinished(() => client.close());
  expect((await client.listTools()).tools).toMatchObject([{ name: "support" }]);

  const progress = [];
  const ask = (args, options) => client.callTool({ name: "support", arguments: args }, options);
  const { content } = await ask({ task: "When?" }, { onprogress: ({ message }) => progress.push(message) });
  expect(content).toEqual([{ type: "text", text: "Friday." }]);
  expect(progress).toContain("Running look");

  const leaving = new AbortController();
  const answer = ask({ task: "Go.", session_id: "s1" }, { signal: leaving.signal });
  await asked;
  const ended = nextEnd(world.agent);
  leaving.abort();
  await expect(answer).rejects.toThrow(/abort/i);
  expect(await ended).toBe("interrupted");
});
