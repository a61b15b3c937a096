import { expect, test } from "vitest";
import { frame, mockProvider } from "../../../test/mock-provider.ts";
import { ask, calling, image, play, result, stored, tools, user } from "../ask.fixture.ts";

const settings = { provider: "anthropic", apiKey: "key" };
const cache_control = { type: "ephemeral" };
const usage = { input_tokens: 5, cache_read_input_tokens: 100, cache_creation_input_tokens: 20 };

const stream = (blocks, stop_reason = "end_turn") => [
  frame({ type: "message_start", message: { usage } }),
  ...blocks.flatMap(([content_block, ...deltas], index) => [
    frame({ type: "content_block_start", index, content_block }),
    ...deltas.map((delta) => frame({ type: "content_block_delta", index, delta })),
  ]),
  frame({ type: "message_delta", delta: { stop_reason }, usage: { input_tokens: null, output_tokens: 9 } }),
  frame({ type: "message_stop" }),
];
const ok = { raw: stream([[{ type: "text", text: "ok" }]]) };
const thought = (thinking) => [{ type: "thinking", thinking: "" }, { thinking }, { signature: `signed ${thinking}` }];
const use = { type: "tool_use", id: "toolu_1", name: "look", input: {} };

test("neighbours of one role are joined, and the cache is marked where this request and the last one end", async () => {
  const mock = await mockProvider([ok], settings);
  const results = [result("a", [image]), result("b", "no", { isError: true })];
  const messages = [user("Go.", { name: "张三" }), calling("a", "b"), ...results, user("On.")];
  await ask(mock.model, { system: "Help.", tools, messages, toolChoice: "none" });
  const source = { type: "base64", media_type: "image/png", data: "AAAA" };
  expect(mock.heads[0]).toMatchObject({ url: "/v1/messages", headers: { "x-api-key": "key" } });
  expect(mock.requests[0]).toEqual({
    model: "mock",
    stream: true,
    max_tokens: 32_000,
    tool_choice: { type: "none" },
    tools: [
      {
        name: "look",
        description: "Looks.",
        eager_input_streaming: true,
        input_schema: { type: "object" },
        cache_control,
      },
    ],
    system: [{ type: "text", text: "Help.", cache_control }],
    messages: [
      user([{ type: "text", text: "张三: Go.", cache_control }]),
      { role: "assistant", content: ["a", "b"].map((id) => ({ ...use, id, input: { at: id } })) },
      user([
        { type: "tool_result", tool_use_id: "a", content: [{ type: "image", source }] },
        { type: "tool_result", tool_use_id: "b", content: "no", is_error: true },
        { type: "text", text: "On.", cache_control },
      ]),
    ],
  });
});

test("a history that ends with the model's words is not sent as a prefill", async () => {
  const mock = await mockProvider([ok], settings);
  await ask(mock.model, { messages: [user("Go."), { role: "assistant", content: "Done." }] });
  expect(mock.requests[0].messages.map(({ role }) => role)).toEqual(["user", "assistant", "user"]);
});

test("signed thinking goes back whole and in its place, until the provider refuses it", async () => {
  const redacted = { type: "redacted_thinking", data: "opaque" };
  const blocks = [thought("one"), [{ type: "text" }, { text: "Hm." }], [redacted], [use, { partial_json: '{"a":1}' }]];
  const refusal = { status: 400, error: { message: "messages.1.content.0: Invalid `signature` in `thinking` block" } };
  const mock = await mockProvider([{ raw: stream(blocks, "tool_use") }, refusal, ok], settings);
  const reply = await ask(mock.model);
  expect(reply).toMatchObject({
    thinking: "one",
    replay: { epochBound: true },
    usage: { inputTokens: 125, cachedTokens: 100, cacheWriteTokens: 20, outputTokens: 9 },
  });
  const messages = [user("Go."), stored(reply), result("call_0", "1")];
  expect((await ask(mock.model, { messages })).warnings).toEqual([expect.stringContaining("earlier reasoning")]);
  const [text, call] = [
    { type: "text", text: "Hm." },
    { ...use, id: "call_0", input: { a: 1 } },
  ];
  const signed = { type: "thinking", thinking: "one", signature: "signed one" };
  expect(mock.requests[1].messages[1].content).toEqual([signed, text, redacted, call]);
  expect(mock.requests[2].messages[1].content).toEqual([text, call]);

  const other = await mockProvider([ok], settings);
  await ask(other.model, { messages });
  expect(other.requests[0].messages[1].content).toEqual([text, call]);
});

test("a call cut before its arguments is not taken for one with none", async () => {
  const reply = await play(stream([[use]], "max_tokens"), settings);
  expect([reply.finishReason, reply.toolCalls[0].arguments]).toEqual(["length", "{"]);
});

test("an overload or an early end inside the stream is worth another attempt", async () => {
  const error = frame({ type: "error", error: { type: "overloaded_error", message: "Overloaded" } });
  await expect(play([`event: error\n${error}`], settings)).rejects.toMatchObject({ kind: "transient" });
  await expect(play(ok.raw.slice(0, -2), settings)).rejects.toMatchObject({ kind: "transient" });
});

test("a server that does not stream is understood", async () => {
  const content = [
    { type: "text", text: "Hi." },
    { ...use, input: { a: 1 } },
  ];
  const reply = await play([JSON.stringify({ content, stop_reason: "tool_use", usage })], settings);
  expect(reply).toMatchObject({ text: "Hi.", toolCalls: [{ arguments: '{"a":1}' }], finishReason: "tool_calls" });
});
