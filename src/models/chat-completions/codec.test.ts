import { expect, test } from "vitest";
import { deltaFrame, mockProvider } from "../../../test/mock-provider.ts";
import { ask, calling, image, result, stored, tools, user } from "../ask.fixture.ts";

async function sent(settings, request) {
  const mock = await mockProvider(["ok"], settings);
  await ask(mock.model, request);
  return mock.requests[0];
}

test("only what was set is sent", async () => {
  expect(await sent({}, { toolChoice: "none" })).toEqual({
    model: "mock",
    stream: true,
    stream_options: { include_usage: true },
    messages: [user("Hello.")],
  });
  const extraBody = { top_p: 0.5, stream_options: null, tool_choice: "required" };
  const request = await sent({ temperature: 0, maxOutputTokens: 9, extraBody }, { tools });
  expect(request).toMatchObject({ temperature: 0, max_tokens: 9, top_p: 0.5, tool_choice: "required" });
  expect(request).not.toHaveProperty("stream_options");
  expect(await sent({ provider: "moonshot", model: "kimi-k2.6", temperature: 0 })).not.toHaveProperty("temperature");
});

test("a closing call keeps its tools, but not for Zhipu", async () => {
  const closing = { tools: [{ ...tools[0], effect: "read" }], toolChoice: "none" };
  const request = await sent({}, closing);
  expect([request.tool_choice, request.tools]).toEqual(["none", [{ type: "function", function: tools[0] }]]);
  expect(Object.keys(await sent({ provider: "zhipu" }, closing))).toEqual(["model", "stream", "messages"]);
});

test("Mistral gets ids of nine characters, and a word between a result and the user", async () => {
  const messages = [
    user("Go."),
    calling("call_a", "call_b"),
    result("call_a", "1"),
    result("call_b", "2"),
    user("On."),
  ];
  const request = await sent({ provider: "mistral" }, { messages });
  expect(request.messages.map(({ role }) => role).join()).toBe("user,assistant,tool,tool,assistant,user");
  expect(request.messages[1].tool_calls.map(({ id }) => id).join()).toMatch(/^[a-zA-Z0-9]{9},[a-zA-Z0-9]{9}$/);
});

test("an id that a provider would refuse is mapped", async () => {
  const id = `functions.look:${"0".repeat(60)}`;
  const request = await sent({}, { messages: [user("Go."), calling(id), result(id, "no", { isError: true })] });
  expect(request.messages[2]).toMatchObject({
    tool_call_id: expect.stringMatching(/^\w{1,40}$/),
    content: "Error: no",
  });
});

test("images of results follow the whole group, and stay in place as history grows", async () => {
  const mock = await mockProvider(() => "ok");
  const messages = [user("Go."), calling("a", "b"), result("a", [image]), result("b", "2")];
  await ask(mock.model, { messages });
  await ask(mock.model, { messages: [...messages, { role: "assistant", content: "Seen." }, user("On.")] });
  const [first, second] = mock.requests.map((request) => request.messages);
  expect(first[4]).toMatchObject({ role: "user", content: [{ type: "text" }, { image_url: { url: image.url } }] });
  expect([second.slice(0, 5), second.length]).toEqual([first, 7]);
});

test("a speaker's name is in the text", async () => {
  const { messages } = await sent({}, { messages: [user("你好", { name: "张 三" }), user([image], { name: "bo" })] });
  expect([messages[0], messages[1].content[0].text]).toEqual([user("张 三: 你好"), "bo:"]);
});

const signature = { google: { thought_signature: "SECRET" } };
const detail = { type: "reasoning.text", index: 0 };

test.each([
  ["deepseek", [{ reasoning_content: "SEC" }, { reasoning_content: "RET" }], { reasoning_content: "SECRET" }],
  [undefined, [{ reasoning: "SECRET" }], { reasoning: "SECRET" }],
  [
    "openrouter",
    [
      { reasoning: "SEC", reasoning_details: [{ ...detail, text: "SEC", signature: "" }] },
      { reasoning: "RET", reasoning_details: [{ ...detail, text: "RET" }] },
      { reasoning_details: [{ ...detail, signature: "s" }] },
    ],
    { reasoning_details: [{ ...detail, text: "SECRET", signature: "s" }] },
  ],
  [
    "google",
    [{ tool_calls: [{ index: 0, extra_content: signature, id: "x" }] }],
    { tool_calls: [{ extra_content: signature }] },
  ],
])("the reasoning of %s goes back in its own field, and to nobody else", async (provider, deltas, expected) => {
  const call = { tool_calls: [{ index: 0, id: "x", function: { name: "look", arguments: "{}" } }] };
  const raw = [...deltas.map((delta) => deltaFrame(delta)), deltaFrame(call, "tool_calls")];
  const mock = await mockProvider([{ raw }, "ok"], { provider });
  const messages = [user("Go."), stored(await ask(mock.model)), result("call_0", "1")];
  await ask(mock.model, { messages });
  expect(mock.requests[1].messages[1]).toMatchObject(expected);
  for (const other of [undefined, "moonshot"]) {
    expect(JSON.stringify(await sent({ provider: other }, { messages }))).not.toContain("SECRET");
  }
});

test("DeepSeek and Gemini get a stand-in for missing reasoning, and Groq gets none of its own", async () => {
  const messages = [user("Go."), calling("a"), result("a", "1")];
  expect((await sent({ provider: "deepseek" }, { messages })).messages[1].reasoning_content).toBe("");
  expect(JSON.stringify(await sent({ provider: "google" }, { messages }))).toContain("skip_thought_signature");
  const groq = await mockProvider([{ thinking: "Hm.", text: "Hi." }, "ok"], { provider: "groq" });
  await ask(groq.model, { messages: [user("Go."), stored(await ask(groq.model)), user("On.")] });
  expect(groq.requests[1].messages[1]).toEqual({ role: "assistant", content: "Hi." });
});
