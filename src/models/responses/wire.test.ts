import { expect, test } from "vitest";
import { frame, mockProvider } from "../../../test/mock-provider.ts";
import { ask, image, play, result, stored, tools, user } from "../ask.fixture.ts";

const settings = { provider: "openai", apiKey: "key" };
const event = (type, fields) => frame({ type: `response.${type}`, ...fields });
const summary = ["One.", "Two."].map((text) => ({ type: "summary_text", text }));
const reasoning = { type: "reasoning", id: "rs_1", summary, encrypted_content: "sealed" };
const message = {
  type: "message",
  id: "msg_1",
  phase: "commentary",
  content: [{ type: "output_text", text: "Wait." }],
};
const call = { type: "function_call", id: "fc_1", call_id: "theirs", name: "look", arguments: '{"a":1}' };
const usage = {
  input_tokens: 50,
  output_tokens: 9,
  input_tokens_details: { cached_tokens: 32 },
  output_tokens_details: { reasoning_tokens: 4 },
};
const response = { status: "completed", output: [reasoning, message, call], usage };

const stream = [
  event("output_item.added", { output_index: 0, item: { type: "reasoning", id: "rs_1", summary: [] } }),
  event("reasoning_summary_text.delta", { output_index: 0, delta: "One." }),
  event("reasoning_summary_part.added", { output_index: 0, summary_index: 1 }),
  event("reasoning_summary_text.delta", { output_index: 0, delta: "Two." }),
  event("output_item.done", { output_index: 0, item: reasoning }),
  event("output_item.added", { output_index: 1, item: { ...message, content: [] } }),
  event("output_text.delta", { item_id: "msg_1", delta: "Wait." }),
  event("output_item.added", { output_index: 2, item: { ...call, arguments: "" } }),
  event("function_call_arguments.delta", { output_index: 2, delta: '{"a"' }),
  event("output_item.done", { output_index: 2, item: call }),
  event("completed", { response }),
];

test.each([
  ["streamed", stream],
  ["only in the last event", stream.slice(-1)],
  ["not streamed", [JSON.stringify(response)]],
])("a reply that is %s is read once", async (_name, packets) => {
  const reply = await play(packets, settings);
  expect(reply).toMatchObject({
    toolCalls: [{ name: "look", arguments: '{"a":1}' }],
    finishReason: "tool_calls",
    usage: { inputTokens: 50, outputTokens: 9, cachedTokens: 32, reasoningTokens: 4 },
  });
  expect(["thinking", "text", "tool_call"].map(reply.streamed)).toEqual(["One.\n\nTwo.", "Wait.", '{"a":1}']);
});

test("nothing is stored with the provider: reasoning goes back encrypted", async () => {
  const mock = await mockProvider(() => ({ raw: stream }), { ...settings, model: "o4-mini", temperature: 0 });
  const messages = [user("Go.", { name: "张三" }), stored(await ask(mock.model)), result("call_0", [image])];
  await ask(mock.model, { system: "Help.", tools, messages });
  expect(mock.heads[1]).toMatchObject({ url: "/v1/responses", headers: { authorization: "Bearer key" } });
  expect(mock.requests[1]).toEqual({
    model: "o4-mini",
    stream: true,
    store: false,
    include: ["reasoning.encrypted_content"],
    tools: [{ type: "function", ...tools[0], parameters: { type: "object", properties: {} }, strict: false }],
    instructions: "Help.",
    input: [
      user("张三: Go."),
      reasoning,
      { role: "assistant", content: "Wait.", phase: "commentary" },
      { type: "function_call", call_id: "call_0", name: "look", arguments: '{"a":1}' },
      {
        type: "function_call_output",
        call_id: "call_0",
        output: [{ type: "input_image", image_url: image.url, detail: "auto" }],
      },
    ],
  });
});

test("each way that a response can end is told apart", async () => {
  const cut = event("incomplete", { response: { incomplete_details: { reason: "max_output_tokens" } } });
  expect((await play([cut], settings)).finishReason).toBe("length");
  const refusal = [event("refusal.delta", { delta: "No." }), event("completed", { response: {} })];
  expect(await play(refusal, settings)).toMatchObject({ text: "No.", finishReason: "refusal" });
  const failed = event("failed", { response: { error: { code: "context_length_exceeded", message: "Too long." } } });
  await expect(play([failed], settings)).rejects.toMatchObject({ kind: "overflow" });
  const error = frame({ type: "error", code: "rate_limit_exceeded", message: "Slow down." });
  await expect(play([error], settings)).rejects.toMatchObject({ kind: "transient" });
  await expect(play(stream.slice(0, -1), settings)).rejects.toMatchObject({ kind: "transient" });
});
