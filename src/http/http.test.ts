import { expect, test } from "vitest";
import { gate } from "../../test/agents.ts";
import { AGENT, serve, tool } from "../server/serve.fixture.ts";
import { deferredSseResponse, sseFrame } from "./sse.ts";

const messages = [{ id: "m", role: "user", content: "Go." }];
const rpc = (method, params) => ({ jsonrpc: "2.0", id: 1, method, params });
const headers = { "content-type": "application/json", accept: "application/json, text/event-stream" };
const REQUESTS = [
  ["/v1/chat/completions", { model: "support", messages, stream: true }],
  [`${AGENT}/agui`, { threadId: "s", runId: "r", messages }],
  [`${AGENT}/a2a`, rpc("SendStreamingMessage", { message: { messageId: "m", parts: [{ text: "Go." }] } })],
  [`${AGENT}/mcp`, rpc("tools/call", { name: "support", arguments: { task: "Go." } })],
];

test.each(REQUESTS)("heartbeatMs reaches the stream of %s", { timeout: 20_000 }, async (path, body) => {
  const slow = gate();
  const script = [{ toolCalls: [{ name: "slow", args: {} }] }, "Finished"];
  const { send } = await serve(script, { tools: [tool("slow", () => slow.opened)] }, { heartbeatMs: 5 });
  let text = "";
  for await (const chunk of (await send(path, body, headers)).body) {
    text += Buffer.from(chunk);
    // At the default interval, three heartbeats would take longer than this test may.
    if (text.match(/^:/gm)?.length >= 3) slow.open("ok");
  }
  expect(text).toContain("Finished");
});

test.each(REQUESTS)("%s reads a body as the session API does", async (path) => {
  const { ask } = await serve([], {}, {});
  for (const body of ["{", `${"[".repeat(200)}${"]".repeat(200)}`, new Uint8Array([0x22, 0xc0, 0x22])]) {
    const expected = await ask(`${AGENT}/sessions/s/turns`, body, headers);
    const answer = await ask(path, body, headers);
    expect([answer.status, answer.body.error.message]).toEqual([400, expected.body.error.message]);
  }
});

test("an error before the first frame rejects, and a later one is a frame", async () => {
  async function* failAfter(...frames) {
    yield* frames;
    throw new Error("broke");
  }
  const options = { heartbeatMs: 60_000, errorFrame: (error) => sseFrame(error.message) };
  await expect(deferredSseResponse(failAfter(), options)).rejects.toThrow("broke");
  const response = await deferredSseResponse(failAfter(sseFrame(1)), options);
  expect(await response.text()).toBe('data: 1\n\ndata: "broke"\n\n');
});
