import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { expect, test } from "vitest";
import { mockProvider } from "../../../test/mock-provider.ts";
import { ask, failureOf, image, result, stored, tools, user } from "../ask.fixture.ts";

async function real(script) {
  const mock = await mockProvider(script);
  return {
    mock,
    model: createOpenAICompatible({ name: "acme", baseURL: mock.baseURL, apiKey: "hunter2hunter2" })("m"),
  };
}

function shaped(specificationVersion, parts) {
  const prompts = [];
  const doStream = async ({ prompt }) => {
    prompts.push(prompt);
    return { stream: ReadableStream.from(parts) };
  };
  return { specificationVersion, provider: "acme", modelId: "m", doStream, prompts };
}

test("a real AI SDK model calls a tool and reads its result", async () => {
  const { mock, model } = await real([{ thinking: "Hm.", calls: [{ name: "look", args: { a: 1 } }] }, "Seen."]);
  const first = await ask(model, { tools });
  expect(first).toMatchObject({ thinking: "Hm.", usage: { inputTokens: 100, cachedTokens: 40, outputTokens: 10 } });
  expect(first.streamed("tool_call")).toBe('{"a":1}');
  const messages = [user("Go.", { name: "张三" }), stored(first), result("call_0", [image])];
  expect((await ask(model, { system: "Help.", tools, messages, toolChoice: "none" })).text).toBe("Seen.");
  expect(mock.requests[1]).toMatchObject({
    tool_choice: "none",
    messages: [
      { role: "system" },
      user("张三: Go."),
      { reasoning_content: "Hm.", tool_calls: [{ id: "call_0" }] },
      { tool_call_id: "call_0" },
      user([{ image_url: { url: image.url } }]),
    ],
  });
});

test.each([
  [
    { status: 429, headers: { "retry-after": "3" } },
    { kind: "transient", retryAfterMs: 3000 },
  ],
  [{ status: 401, error: { message: "Bad key hunter2hunter2" } }, { kind: "fatal" }],
  [{ status: 400, error: { message: "prompt is too long" } }, { kind: "overflow" }],
  [{ text: "half", end: "cut" }, { kind: "transient" }],
  [{ text: "half", end: "reset" }, { kind: "transient" }],
  [{ raw: ['data: {"error":{"message":"busy"}}\n\n'] }, { kind: "transient" }],
])("its failure %j is sorted like any other", async (reply, expected) => {
  const error = await failureOf(ask((await real([reply])).model));
  expect(error).toMatchObject(expected);
  expect(error.message).not.toContain("hunter2");
});

test("an abort ends its stream", async () => {
  const stop = new AbortController();
  const { model } = await real([{ text: "half", end: "stall" }]);
  const onDelta = () => stop.abort(new Error("left"));
  await expect(ask(model, {}, { signal: stop.signal, onDelta })).rejects.toThrow("left");
});

test.each([
  ["v2", "stop", { inputTokens: 5, cachedInputTokens: 2 }, "AAAA"],
  ["v4", { unified: "stop" }, { inputTokens: { total: 5, cacheRead: 2 } }, { type: "data", data: "AAAA" }],
])(
  "specification %s has its own usage and images, and gets signatures back",
  async (version, finishReason, usage, data) => {
    const providerMetadata = { acme: { signature: "s" } };
    const model = shaped(version, [
      { type: "reasoning-delta", id: "0", delta: "Hm." },
      { type: "reasoning-end", id: "0", providerMetadata },
      { type: "text-delta", id: "0", delta: "Hi." },
      { type: "finish", finishReason, usage },
    ]);
    const reply = await ask(model);
    expect(reply).toMatchObject({ usage: { inputTokens: 5, cachedTokens: 2 }, replay: { epochBound: true } });
    await ask(model, { messages: [stored(reply), user([image])] });
    expect(model.prompts[1].map(({ content }) => content)).toEqual([
      [
        { type: "reasoning", text: "Hm.", providerOptions: providerMetadata },
        { type: "text", text: "Hi." },
      ],
      [{ type: "file", mediaType: "image/png", data }],
    ]);
  },
);

const finishing = (finishReason, more) =>
  shaped("v4", [
    { type: "text-delta", id: "0", delta: "Hi." },
    { type: "finish", finishReason, usage: { inputTokens: { total: 9, cacheWrite: 4 } }, ...more },
  ]);

test("the tokens written to the cache and OpenRouter's cost are kept", async () => {
  const model = finishing({ unified: "stop" }, { providerMetadata: { openrouter: { usage: { cost: 0.25 } } } });
  expect((await ask(model)).usage).toMatchObject({ inputTokens: 9, cacheWriteTokens: 4, costUsd: 0.25 });
});

test("where the SDK has no word for a finish reason, the provider's own is read", async () => {
  expect((await ask(finishing({ unified: "other", raw: "RECITATION" }))).finishReason).toBe("refusal");
  expect(await failureOf(ask(finishing({ unified: "error", raw: "MALFORMED_FUNCTION_CALL" })))).toMatchObject({
    kind: "transient",
    correction: "malformed_call",
  });
  const unknown = await failureOf(ask(finishing({ unified: "other", raw: "insufficient_system_resource" })));
  expect(unknown).toMatchObject({
    kind: "transient",
    message: expect.stringContaining("insufficient_system_resource"),
  });
});
