import { expect, onTestFinished, test } from "vitest";
import { mockProvider } from "../../test/mock-provider.ts";
import { createReActAgent } from "../react.ts";
import { ask, calling, failureOf, play, result, tools, user } from "./ask.fixture.ts";
import { findInCatalogue } from "./catalogue/lookup.ts";
import { toModelError } from "./failure.ts";
import { PROVIDERS } from "./providers.ts";
import { isWindowAssumed, resolveModels } from "./resolve.ts";

const sse = (...events) => events.map((event) => `data: ${JSON.stringify(event)}\n\n`);
const ending = (finish_reason, usage) => sse({ choices: [{ delta: { content: "Hi" }, finish_reason }], usage });

/** The body and headers of the first request. */
async function sent(provider, model, settings = {}, request = {}, session = "ana s1") {
  const mock = await mockProvider([{ status: 401 }], { provider, model, ...settings });
  await failureOf(ask(mock.model, request, { session }));
  return { ...mock.requests[0], headers: mock.heads[0].headers };
}

test.each([
  ["openai", "gpt-5.4-mini", "off", { reasoning: { effort: "none" } }],
  ["openai", "gpt-4o", "high", {}],
  ["openai", "gpt-5.4-mini", undefined, {}],
  ["deepseek", "deepseek-flash", "off", { thinking: { type: "disabled" } }],
  ["deepseek", "deepseek-flash", "medium", { thinking: { type: "enabled" }, reasoning_effort: "high" }],
  ["dashscope", "qwen-plus", "low", { enable_thinking: true }],
  ["zhipu", "glm-5.3", "off", { reasoning_effort: "low" }],
  ["openrouter", "openrouter/auto", "low", { reasoning: { effort: "low" } }],
  ["mistral", "codestral-latest", "low", {}],
  ["anthropic", "claude-sonnet-5", "low", { thinking: { type: "adaptive" }, output_config: { effort: "low" } }],
  ["anthropic", "claude-haiku-4-5", "medium", { thinking: { type: "enabled", budget_tokens: 8192 } }],
  [undefined, "local", "low", { reasoning_effort: "low" }],
])("%s:%s with reasoning %s is sent %j", async (provider, model, reasoning, expected) => {
  const fields = Object.entries(await sent(provider, model, { reasoning }));
  expect(Object.fromEntries(fields.filter(([name]) => /reason|think|output_config/.test(name)))).toEqual(expected);
});

test("a thinking budget fits the output limit, and a server that refuses reasoning is asked without it", async () => {
  const claude = await sent("anthropic", "claude-haiku-4-5", {
    reasoning: "high",
    maxOutputTokens: 4000,
    temperature: 0,
  });
  expect([claude.thinking.budget_tokens, claude.temperature]).toEqual([2000, undefined]);

  const refusal = { status: 400, error: { message: "Unsupported parameter: reasoning_effort" } };
  const mock = await mockProvider([refusal, "ok"], { reasoning: "low" });
  expect((await ask(mock.model)).warnings).toEqual([expect.stringContaining("reasoning_effort")]);
  expect(mock.requests.map((request) => request.reasoning_effort)).toEqual(["low", undefined]);
});

test.each([
  ["openrouter", "anthropic/claude-sonnet-5", "long", { type: "ephemeral", ttl: "1h" }],
  ["openrouter", "qwen/qwen-plus", "long", { type: "ephemeral" }],
  ["dashscope", "qwen-plus", true, { type: "ephemeral" }],
  ["dashscope", "qwen3.6-max-preview", true, { type: "ephemeral" }],
  ["dashscope", "qwen3.5-plus-2026-04-20", true, { type: "ephemeral" }],
  ["dashscope", "qwen3-max-preview", true, undefined],
  ["dashscope", "qwen-plus", false, undefined],
  [undefined, "qwen-plus", "long", undefined],
])("%s:%s with cache %s has the breakpoint %j", async (provider, model, cache, mark) => {
  const messages = [user("A"), calling("a"), result("a", "1"), calling("b"), result("b", "2")];
  const request = await sent(provider, model, { cache }, { system: "Help.", messages });
  const marks = request.messages.map(({ content }) => content.at(-1)?.cache_control);
  expect(marks).toEqual([mark, undefined, undefined, mark, undefined, mark]);
});

test("a cache key is a hash of the session, in the provider's own field or header", async () => {
  const { prompt_cache_key: key, prompt_cache_retention } = await sent("openai", "gpt-5.4", { cache: "long" });
  expect([key, prompt_cache_retention]).toEqual([expect.stringMatching(/^[0-9a-f]{32}$/), "24h"]);
  expect((await sent("xai", "grok-4.5")).headers["x-grok-conv-id"]).toBe(key);
  expect((await sent("openai", "gpt-5.4", {}, {}, "bo s1")).prompt_cache_key).not.toBe(key);
  expect((await sent("openai", "gpt-5.4", { cache: false })).prompt_cache_key).toBeUndefined();
  expect((await sent("openai", "gpt-5.4", { extraBody: { prompt_cache_key: "own" } })).prompt_cache_key).toBe("own");
});

test("Zhipu is asked to stream arguments, and a gateway that refuses Anthropic's option gets plain tools", async () => {
  expect((await sent("zhipu", "glm-5.3", {}, { tools })).tool_stream).toBe(true);
  const refusal = { status: 400, error: { message: "tools.0.eager_input_streaming: Extra inputs are not permitted" } };
  const mock = await mockProvider(() => refusal, { provider: "anthropic" });
  await failureOf(ask(mock.model, { tools }));
  expect(mock.requests.map((request) => request.tools[0].eager_input_streaming)).toEqual([true, undefined]);
});

test.each([
  ["openai", "gpt-5.4", "parameters"],
  ["anthropic", "claude-sonnet-5", "input_schema"],
])("%s holds the final answer to a schema that has no optional field", async (provider, model, field) => {
  const schema = { type: "object", properties: { port: { type: "string" } }, required: ["port"] };
  const spec = (name, parameters) => ({ name, description: "", parameters });
  const strict = await sent(provider, model, {}, { tools: [spec("final_answer", schema), spec("look", schema)] });
  expect(strict.tools[0]).toMatchObject({ strict: true, [field]: { ...schema, additionalProperties: false } });
  expect(strict.tools[1].strict).toBeFalsy();
  const loose = await sent(provider, model, {}, { tools: [spec("final_answer", { ...schema, required: [] })] });
  expect(loose.tools[0].strict).toBeFalsy();
});

test("the catalogue gives a window that the user did not, and has every hosted default model", () => {
  const env = { DEEPSEEK_API_KEY: "key", DASHSCOPE_API_KEY: "key" };
  const specs = ["dashscope:qwen-plus", { model: "deepseek:deepseek-flash", contextWindow: 900_000 }, "deepseek:next"];
  expect(resolveModels(specs, env).map((model) => [model.contextWindow, model.compactAtTokens])).toEqual([
    [1_000_000, 200_000],
    [900_000, undefined],
    [128_000, undefined],
  ]);
  expect(specs.map((spec) => isWindowAssumed(spec, env))).toEqual([false, false, true]);
  const missing = Object.keys(PROVIDERS).filter((name) => !findInCatalogue(name, PROVIDERS[name].defaultModel));
  expect(missing).toEqual(["openrouter", "ollama"]);
});

test("cost is by the user's price, else the provider's report, else the catalogue's price for that size", async () => {
  async function usageOf(reported, settings) {
    const usage = { prompt_tokens: 1_000_000, completion_tokens: 0, ...reported };
    const mock = await mockProvider([{ text: "ok", usage }], {
      provider: "dashscope",
      model: "qwen-plus",
      ...settings,
    });
    const agent = await createReActAgent({ model: mock.model });
    onTestFinished(() => agent.close());
    return (await agent.call("Go.")).usage;
  }
  const { prices } = findInCatalogue("dashscope", "qwen-plus");
  expect(prices.length).toBeGreaterThan(1);
  expect((await usageOf({})).costUsd).toBeCloseTo(prices.at(-1).input);
  expect((await usageOf({ cost: 0.75 })).costUsd).toBe(0.75);
  expect((await usageOf({ cost_in_usd_ticks: 7_500_000_000 })).costUsd).toBe(0.75);
  const upstream = { cost: 0.25, cost_details: { upstream_inference_cost: 0.5 } };
  expect((await usageOf({ ...upstream, is_byok: true })).costUsd).toBe(0.75);
  expect((await usageOf({ ...upstream, is_byok: false })).costUsd).toBe(0.25);
  const written = { cost: 0.75, prompt_tokens_details: { cache_write_tokens: 500_000 } };
  const own = await usageOf(written, { price: { input: 2, output: 0, cacheWrite: 4 } });
  expect(own).toMatchObject({ costUsd: 3, cacheWriteTokens: 500_000 });
});

test("a malformed call and an unknown finish reason are no answer, and their tokens are kept", async () => {
  const malformed = await failureOf(
    play(ending("function_call_filter: MALFORMED_FUNCTION_CALL", { prompt_tokens: 9 })),
  );
  expect(malformed).toMatchObject({ kind: "transient", correction: "malformed_call", usage: { inputTokens: 9 } });
  expect(await failureOf(play(ending("OTHER")))).toMatchObject({ kind: "transient" });
  expect((await play(ending("eos_token"))).finishReason).toBe("stop");
});

test.each([
  [400, { message: "No.", code: "tool_use_failed" }, { kind: "transient", correction: "malformed_call" }],
  [500, { message: "error parsing tool call: raw='{'" }, { kind: "transient", correction: "malformed_call" }],
  [500, { message: "Failed to parse input at pos 9: an image" }, { kind: "transient", correction: "malformed_call" }],
  [429, { message: "Slow down.", details: [{}, { retryDelay: "2.5s" }] }, { retryAfterMs: 2500 }],
  [429, { message: "Please retry in 7s." }, { retryAfterMs: 7000 }],
  [400, { message: "prompt token count of 9 exceeds the limit of 8" }, { kind: "overflow" }],
  [400, { message: "Prompt has 9 tokens, but the configured context size is 8" }, { kind: "overflow" }],
])("%i %j is read as %j", (status, error, expected) => {
  expect(toModelError({ status, body: { error } })).toMatchObject(expected);
});

test("OpenAI's commentary is parted from its answer, and each goes back as it came", async () => {
  const message = (phase, text) => ({ type: "message", phase, content: [{ type: "output_text", text }] });
  const output = [message("commentary", "Checking."), message("final_answer", "Friday.")];
  const reply = await play(sse({ type: "response.completed", response: { output } }), { provider: "openai" });
  expect([reply.text, reply.streamed("text")]).toEqual(["Checking.\n\nFriday.", "Checking.\n\nFriday."]);

  const mock = await mockProvider([{ status: 401 }], { provider: "openai" });
  const replay = { ...reply.replay, provider: mock.model.baseURL };
  await failureOf(ask(mock.model, { messages: [{ role: "assistant", content: reply.text, replay }] }));
  expect(mock.requests[0].input.map(({ content }) => content)).toEqual(["Checking.", "Friday."]);
});

test("an unknown reason from the Responses API, and Gemini's own through OpenRouter, are no answer", async () => {
  const response = { incomplete_details: { reason: "server_restart" }, usage: { input_tokens: 9 } };
  const unknown = await failureOf(play(sse({ type: "response.incomplete", response }), { provider: "openai" }));
  expect(unknown).toMatchObject({ kind: "transient", usage: { inputTokens: 9 } });
  const choices = [{ delta: {}, finish_reason: "stop", native_finish_reason: "UNEXPECTED_TOOL_CALL" }];
  expect(await failureOf(play(sse({ choices })))).toMatchObject({ correction: "malformed_call" });
});

test("Claude's reason for a refusal is a warning", async () => {
  const delta = { stop_reason: "refusal", stop_details: { category: "cyber", explanation: "Rule 7." } };
  const reply = await play(sse({ type: "message_delta", delta }), { provider: "anthropic" });
  expect([reply.finishReason, reply.warnings]).toEqual(["refusal", [expect.stringContaining("cyber: Rule 7.")]]);
});

test("an agent sends one cache key for all turns of a session, and another for another user's", async () => {
  const mock = await mockProvider(() => "ok", { provider: "xai", model: "grok-4.5" });
  const agent = await createReActAgent({ model: mock.model });
  onTestFinished(() => agent.close());
  for (const userId of ["ana", "ana", "bo"]) await agent.call("Go.", { userId, sessionId: "s1" });
  const [first, second, other] = mock.heads.map(({ headers }) => headers["x-grok-conv-id"]);
  expect([second, other === first]).toEqual([first, false]);
});
