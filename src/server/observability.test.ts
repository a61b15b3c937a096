import { join } from "node:path";
import { expect, test } from "vitest";
import { ModelError } from "../core/model.ts";
import { agentOf, auth, folder, gate, SESSION, serve, tool } from "./serve.fixture.ts";

const look = tool("look", () => "a private result", { effect: "read" });
const usage = { inputTokens: 100, outputTokens: 10, cachedTokens: 40 };
const script = [
  new ModelError("transient", "busy"),
  { calls: [{ name: "look" }], usage },
  { text: "A private answer.", usage },
];

test("metrics count requests, turns, tokens and tools, and name no user or session", async () => {
  const { send, turn } = await serve(script, { tools: [look] });
  await turn("A private question.");
  const text = await (await send("/metrics", undefined, {})).text();
  for (const line of [
    'belay_turns_total{agent="support",status="completed"} 1',
    'belay_turns_running{agent="support"} 0',
    'belay_turn_duration_seconds_count{agent="support"} 1',
    'belay_tokens_total{agent="support",model="scripted",type="cached"} 80',
    'belay_model_first_token_seconds_count{agent="support",model="scripted"} 2',
    'belay_model_retries_total{agent="support"} 1',
    'belay_tool_calls_total{agent="support",tool="look",status="ok"} 1',
    'belay_http_requests_total{method="POST",route="/v1/agents/{agent}/sessions/{sessionId}/turns",status="202"} 1',
  ]) {
    expect(text).toContain(line);
  }
  expect(text).not.toMatch(/\b(ana|s1)\b/);
});

test("metrics count the model calls that a plugin makes outside a turn", async () => {
  let host;
  function start(given) {
    host = given;
  }
  const { send } = await serve([{ text: "Noted.", usage }], { plugins: [{ name: "notes", start }] });
  await host.generate({ system: "", prompt: "Take a note.", userId: "ana" });
  const text = await (await send("/metrics", undefined, {})).text();
  expect(text).toContain('belay_tokens_total{agent="support",model="scripted",type="input"} 100');
});

test("a turn that is taken over from another process is timed too", async () => {
  const [store, called] = [join(folder(), "belay.db"), gate()];
  const { agent } = await agentOf(() => new Promise(called.open), { store });
  const { turnId } = await agent.session({ userId: "ana", sessionId: "s1" }).submit("Go.");
  await called.opened;
  await agent.close({ drainMs: 0 });
  const slow = gate();
  const { send } = await serve([slow.opened.then(() => ({ calls: [{ name: "look" }] })), "ok"], {
    store,
    tools: [look],
  });
  slow.open();
  await send(`${SESSION}/turns/${turnId}?wait=true`);
  expect(await (await send("/metrics")).text()).toContain('belay_turn_duration_seconds_count{agent="support"} 1');
});

test("tool names that a model invents cannot grow the metrics without end", async () => {
  const calls = Array.from({ length: 250 }, (_, index) => ({ name: `made_up_${index}` }));
  const { send, turn } = await serve([{ calls }, "Sorry."]);
  await turn("Go.");
  expect(await (await send("/metrics")).text()).toContain('tool="other",status="error"} 50');
});

test("metrics can take a token of their own, or be off", async () => {
  const { send } = await serve([], {}, { auth, metrics: { token: "scrape" } });
  const statusWith = async (token) => (await send("/metrics", undefined, { authorization: `Bearer ${token}` })).status;
  expect([await statusWith("ana-key"), await statusWith("scrape")]).toEqual([401, 200]);
  expect((await (await serve([], {}, { metrics: false })).send("/metrics")).status).toBe(404);
});

test.each([false, true])("logs carry ids and no key, and text only if asked: %s", async (logText) => {
  const lines = [];
  const log = (fields, msg) => lines.push({ ...fields, msg });
  const logger = { debug: log, info: log, warn: log, error: log };
  const { turn } = await serve(script, { tools: [look] }, { auth, logger, logText });
  const { turnId } = await turn("A private question.");
  const ids = { agent: "support", userId: "ana", sessionId: "s1", turnId };
  expect(lines).toContainEqual({ ...ids, msg: "turn ended", status: "completed", ms: expect.any(Number) });
  const all = JSON.stringify(lines);
  expect(all).not.toContain("ana-key");
  expect(all.match(/private \w+/g)).toEqual(logText ? ["private question", "private result", "private answer"] : null);
});
