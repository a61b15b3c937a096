import { scriptedModel } from "belay-harness/testing";
import { expect, test } from "vitest";
import { byHistory, call, calls, harness, keptLog, PIXEL, react, said, tool } from "../../../test/agents.ts";
import { mockProvider } from "../../../test/mock-provider.ts";

test.each([
  [new Map([["a", new Set([1])]]), '{"a":[1]}'],
  [new Error("berth closed"), '{"error":"berth closed"}'],
  [{ type: "text", text: "a" }, [{ type: "text", text: "a" }]],
  [[{ type: "text", text: "a", score: 1 }], '[{"type":"text","text":"a","score":1}]'],
  [[{ type: "text", text: "a", attachment: { id: "b", name: "c" } }], [{ type: "text", text: "a" }]],
  [[{ type: "text", text: "a", attachment: "b" }], '[{"type":"text","text":"a","attachment":"b"}]'],
  [[{ type: "image", url: PIXEL, mediaType: "image/png" }], [{ type: "image", url: PIXEL }]],
])("result %# reaches the model whole", async (returned, content) => {
  const model = scriptedModel([call("t"), "ok"]);
  await (await react({ model, tools: [tool("t", () => returned)] })).call("Go.");
  expect(model.requests[1].messages.at(-1).content).toEqual(content);
});

test("a system message from a middleware joins the system prompt", async () => {
  const model = scriptedModel(["ok"]);
  const onModelCall = (request, _, next) =>
    next({ ...request, messages: [{ role: "system", content: "Be brief." }, ...request.messages] });
  await (await react({ model, instructions: "Help.", middleware: [{ onModelCall }] })).call("Go.");
  expect([model.requests[0].system, said(model.requests[0])]).toEqual(["Help.\n\nBe brief.", ["Go."]]);
});

test.each([
  [{ onSystemPrompt: () => ["Help."] }, /onSystemPrompt must return/],
  [
    { onReasoning: (step, _, next) => next({ ...step, messages: [{ role: "human", content: "x" }] }) },
    /messages\[0\]\.role/,
  ],
])("a middleware's slip %# is named", async (middleware, why) => {
  await expect((await react({ model: scriptedModel([]), middleware: [middleware] })).call("Go.")).rejects.toThrow(why);
});

test("onAgent may answer with plain text", async () => {
  const agent = await react({ model: scriptedModel([]), middleware: [{ onAgent: () => "We are closed." }] });
  expect(await agent.call("Go.")).toMatchObject({ status: "completed", text: "We are closed." });
});

test("a call in a reply that the provider stopped is not run", async () => {
  const ran = [];
  const model = scriptedModel([{ ...call("t"), finishReason: "refusal" }, "Sorry."]);
  await (await react({ model, tools: [tool("t", () => ran.push(1))] })).call("Go.");
  expect([ran, said(model.requests[1], "tool")]).toEqual([[], [expect.stringMatching(/policy/)]]);
});

test("a field that the server refused stays out in later turns", async () => {
  const refusal = { status: 400, error: { message: "Unsupported parameter: 'temperature'" } };
  const mock = await mockProvider([refusal, "one", "two"], { temperature: 0 });
  const agent = await react({ model: mock.model });
  await agent.call("Go.");
  await agent.call("Again.");
  expect(mock.requests.map(({ temperature }) => temperature)).toEqual([0, undefined, undefined]);
});

test("a cost budget on a model with no price earns one warning", async () => {
  const logger = keptLog();
  const agent = await react({ model: scriptedModel(() => "ok"), budget: { costUsd: 1 }, logger });
  await agent.call("Go.");
  await agent.call("Again.");
  expect(logger.lines).toEqual([expect.stringMatching(/costUsd.*price/)]);
});

test("reads beside a spawn take none of the child's budget", async () => {
  const parent = byHistory([
    calls(call("agent_spawn", { agent_id: "general", task: "Look." }), call("look"), call("look")),
    "ok",
  ]);
  const child = byHistory([{ ...call("look"), usage: { inputTokens: 600 } }, "Found it."]);
  const model = scriptedModel((request) => (request.system.includes("a subagent") ? child : parent)(request));
  const agent = await harness({ model, budget: { tokens: 1000 }, tools: [tool("look", () => 1, { effect: "read" })] });
  await agent.call("Go.");
  expect(said(model.requests.at(-1), "tool")[0]).toMatch(/Found it/);
});
