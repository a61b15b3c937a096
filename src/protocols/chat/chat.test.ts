import OpenAI from "openai";
import { describe, expect, test, vi } from "vitest";
import { ModelError } from "../../core/model.ts";
import { HttpError } from "../../http/errors.ts";
import { createProtocols } from "../index.ts";
import { createScratchSessions } from "../scratch-sessions.ts";
import {
  all,
  belay,
  breaking,
  call,
  gate,
  handWritten,
  KINDS,
  mount,
  nextEnd,
  says,
  serve,
  stall,
  texts,
  tool,
} from "../serve.fixture.ts";

const user = (content) => ({ role: "user", content });
const hello = [user("When?")];
const look = tool("look", () => "seen", { effect: "read" });
const locate = [{ type: "function", function: { name: "locate", parameters: { type: "object" } } }];

function chatOf({ url }, apiKey = "ana") {
  const openai = new OpenAI({ baseURL: `${url}/v1`, apiKey, maxRetries: 0 });
  const options = (sessionId) => ({ headers: sessionId ? { "x-session-id": sessionId } : {} });
  return {
    openai,
    ask: (messages, more = {}, sessionId) =>
      openai.chat.completions.create({ model: "support", messages, ...more }, options(sessionId)),
    stream: (messages, more = {}, sessionId) =>
      openai.chat.completions.stream({ model: "support", messages, ...more }, options(sessionId)).finalChatCompletion(),
  };
}

const said = (completion) => completion.choices[0].message;

describe.each(KINDS)("%s", (kind) => {
  test("answers whole and streamed, with usage, and leaves no session", async () => {
    const turn = [call("look", {}, { text: "Checking." }), says("It sails on Friday.")];
    const world = await serve(kind, [...turn, ...turn], { tools: [look] });
    const { ask, stream } = chatOf(world);
    const whole = await ask(hello);
    const streamed = await stream(hello, { stream_options: { include_usage: true } });
    expect([said(whole).content, said(streamed).content]).toEqual([
      "It sails on Friday.",
      "Checking.\n\nIt sails on Friday.",
    ]);
    for (const { choices, usage } of [whole, streamed])
      expect([choices[0].finish_reason, usage.total_tokens]).toEqual(["stop", 220]);
    expect(await world.agent.sessions({ userId: "ana" })).toEqual([]);
  });

  test("the client's tools go back to it, and the agent's own writes are not made again", async () => {
    const book = vi.fn(() => "booked");
    const world = await serve(kind, [call("book"), call("locate"), says("Done.")], { tools: [tool("book", book)] });
    const { stream, ask } = chatOf(world);
    const first = await stream(hello, { tools: locate });
    const [{ id, function: asked }] = said(first).tool_calls;
    expect([first.choices[0].finish_reason, asked.name, id.length <= 40]).toEqual(["tool_calls", "locate", true]);
    const second = await ask([...hello, said(first), { role: "tool", tool_call_id: id, content: "Ningbo" }], {
      tools: locate,
    });
    expect([said(second).content, second.usage.total_tokens]).toEqual(["Done.", 110]);
    expect(texts(world.model.requests[2].messages).filter(Boolean)).toEqual(["When?", "booked", "Ningbo"]);
    expect(await world.agent.sessions({ userId: "ana" })).toEqual([]);
  });

  test.each([undefined, "s1"])("an approval is asked in words and given in words (session %s)", async (sessionId) => {
    const pay = vi.fn(() => "paid");
    const world = await serve(kind, [call("pay", { usd: 5 }), "Paid."], {
      tools: [tool("pay", pay, { approval: true })],
    });
    const { ask } = chatOf(world);
    const first = await ask(hello, {}, sessionId);
    expect(said(first).content).toContain('pay {"usd":5}');
    expect(first.belay.pending).toMatchObject([{ kind: "approval", tool: "pay" }]);
    expect(pay).not.toHaveBeenCalled();
    expect(said(await ask([...hello, said(first), user("同意")], {}, sessionId)).content).toBe("Paid.");
    expect(pay).toHaveBeenCalledOnce();
  });

  test("a kept session stores each message once, however the client sends them", async () => {
    const world = await serve(kind, ["a", new ModelError("fatal", "no key"), "b", "c", "d"]);
    const { ask } = chatOf(world);
    const history = [user("A"), said(await ask([user("A")], {}, "s1")), user("B")];
    await expect(ask(history, {}, "s1")).rejects.toMatchObject({ status: 502, code: "model_error" });
    expect(said(await ask(history, {}, "s1")).content).toBe("b");
    expect(said(await ask(history, {}, "s1")).content).toBe("b");
    await ask([user("C")], {}, "s1");
    await ask([user("C")], {}, "s1");
    expect(texts(await world.session("s1").transcript())).toEqual(["A", "a", "B", "b", "C", "c", "C", "d"]);
  });

  test("a new message takes over from an approval that it ignores", async () => {
    const pay = vi.fn();
    const world = await serve(kind, [call("pay"), "Fine."], { tools: [tool("pay", pay, { approval: true })] });
    const { ask } = chatOf(world);
    await ask(hello, {}, "s1");
    expect(said(await ask([user("Never mind.")], {}, "s1")).content).toBe("Fine.");
    expect([pay.mock.calls, await world.session("s1").pending()]).toEqual([[], []]);
  });
});

test("a turn that only calls the client's tool keeps nothing, and its result comes with the history", async () => {
  const world = await serve("ReAct", [call("locate"), "In Ningbo."]);
  const { ask } = chatOf(world);
  const message = said(await ask(hello, { tools: locate }));
  expect([message.content, await world.agent.sessions({ userId: "ana" })]).toEqual([null, []]);
  await ask([...hello, message, { role: "tool", tool_call_id: message.tool_calls[0].id, content: "Ningbo" }], {
    tools: locate,
  });
  expect(world.model.requests[1].messages).toMatchObject([
    hello[0],
    { toolCalls: [{ name: "locate" }] },
    { name: "locate", content: "Ningbo" },
  ]);
});

test("a kept session takes the results of several client tools at once", async () => {
  const world = await serve("ReAct", [
    { toolCalls: [{ name: "locate" }, { name: "locate", args: { b: 1 } }] },
    "Both.",
  ]);
  const { ask } = chatOf(world);
  const message = said(await ask(hello, { tools: locate }, "s1"));
  const results = message.tool_calls.map(({ id }, index) => ({ role: "tool", tool_call_id: id, content: `r${index}` }));
  expect(said(await ask([...hello, message, ...results], { tools: locate }, "s1")).content).toBe("Both.");
  expect(texts(await world.session("s1").transcript())).toEqual(["When?", "", "r0", "r1", "Both."]);
});

test("system and developer messages instruct, images reach the model, and reasoning comes back", async () => {
  const url =
    "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
  const world = await serve("ReAct", () => ({ thinking: "Hm.", text: "A dot." }));
  const { ask } = chatOf(world);
  const messages = [
    { role: "system", content: "Be brief." },
    { role: "developer", content: [{ type: "text", text: "Be kind." }] },
    user([{ type: "image_url", image_url: { url } }]),
  ];
  expect(said(await ask(messages, { tools: null, temperature: 0 })).reasoning_content).toBe("Hm.");
  expect(world.model.requests[0]).toMatchObject({
    system: "Be brief.\n\nBe kind.",
    messages: [user([{ type: "image", url }])],
  });
  const deltas = (await all(await ask(messages, { stream: true }))).map(({ choices }) => choices[0].delta);
  expect(deltas).toEqual([{ role: "assistant", reasoning_content: "Hm." }, { content: "A dot." }, {}]);
});

const schema = { type: "object", properties: { day: { type: "string" } }, required: ["day"] };

test.each([{ type: "json_object" }, { type: "json_schema", json_schema: { name: "a", schema } }])(
  "$type gives JSON alone",
  async (format) => {
    const { ask, stream } = chatOf(
      await serve("ReAct", () => call("final_answer", { day: "Friday" }, { text: "Here." })),
    );
    for (const send of [ask, stream])
      expect(said(await send(hello, { response_format: format })).content).toBe('{"day":"Friday"}');
  },
);

test("a retry after text has gone is an error frame, and a whole answer just has the second attempt", async () => {
  const seen = gate();
  const { ask } = chatOf(await serve("ReAct", breaking("It sa", "transient", ["It sails."]).after(seen.opened)));
  let text = "";
  const read = async () => {
    for await (const { choices } of await ask(hello, { stream: true })) {
      text += choices[0].delta.content ?? "";
      seen.open();
    }
  };
  await expect(read()).rejects.toMatchObject({ code: "model_error" });
  expect(text).toBe("It sa");
  const whole = chatOf(await serve("ReAct", breaking("It sa", "transient", ["It sails."])));
  expect(said(await whole.ask(hello)).content).toBe("It sails.");
});

test("a failure before the first byte has a status, and asks for no blind retry", async () => {
  const { post } = await serve("ReAct", [new ModelError("fatal", "no key")]);
  const response = await post("/v1/chat/completions", { model: "support", messages: hello, stream: true });
  expect([response.status, response.headers.get("x-should-retry")]).toEqual([502, "false"]);
  expect((await response.json()).error.message).toContain("no key");
});

test("hanging up interrupts the turn", async () => {
  const { asked, entry } = stall();
  const world = await serve("ReAct", [entry]);
  const [ended, leaving] = [nextEnd(world.agent), new AbortController()];
  const answer = chatOf(world).openai.chat.completions.create(
    { model: "support", messages: hello },
    { signal: leaving.signal },
  );
  await asked;
  leaving.abort();
  await expect(answer).rejects.toThrow(/abort/);
  expect(await ended).toBe("interrupted");
});

test("a closing server ends the response and leaves the turn to go on", async () => {
  const [asked, slow] = [gate(), gate()];
  const world = await serve("ReAct", [() => Promise.resolve(asked.open()).then(() => slow.opened)]);
  const [ended, answer] = [nextEnd(world.agent), chatOf(world).ask(hello, {}, "s1")];
  await asked.opened;
  world.closing.abort();
  await expect(answer).rejects.toMatchObject({ status: 503, code: "closed" });
  slow.open("Friday.");
  expect(await ended).toBe("completed");
});

test("a client that reads nothing holds up no turn", async () => {
  const finished = gate();
  const agent = handWritten(undefined, async function* () {
    yield { type: "text_delta", delta: "a" };
    await started.opened;
    for (let index = 0; index < 200; index++) yield { type: "text_delta", delta: "x".repeat(100_000) };
    finished.open();
  });
  const started = gate();
  const bodyLimits = { maxBodyBytes: 1000, maxBodyValues: 100 };
  const { chat } = createProtocols({ agents: [agent], bodyLimits, signal: new AbortController().signal });
  const body = JSON.stringify({ model: "support", messages: hello, stream: true });
  const caller = { maySend: { instructions: true, tools: true, args: true } };
  const response = await chat(new Request("http://127.0.0.1/v1/chat/completions", { method: "POST", body }), caller);
  expect(response.status).toBe(200);
  started.open();
  await finished.opened;
  const text = await response.text();
  expect([text.length < 1_000_000, text.includes("slow_client"), text.includes("[DONE]")]).toEqual([true, true, false]);
});

test("a user reaches no other's session or approval, and is untrusted", async () => {
  const pay = vi.fn();
  const middleware = [{ onSystemPrompt: (_, ctx) => `${ctx.userId} ${ctx.untrusted}` }];
  const world = await serve("ReAct", [call("pay"), "no", "no"], {
    tools: [tool("pay", pay, { approval: true })],
    middleware,
  });
  const first = await chatOf(world).ask([user("nightingale")]);
  const bo = chatOf(world, "bo");
  await bo.ask([user("x"), said(first), user("approve")], { user: "ana" });
  await bo.ask([user("approve")], { user: "ana" }, first.belay.session_id);
  expect(pay).not.toHaveBeenCalled();
  expect(world.model.requests.map(({ system, messages }) => [system, texts(messages).includes("nightingale")])).toEqual(
    [
      ["ana true", true],
      ["bo true", false],
      ["bo true", false],
    ],
  );
});

test("the server's limit refuses in OpenAI's shape, and is released when a turn stops", async () => {
  const release = vi.fn();
  const refusal = new HttpError("rate_limited", "Too many.", { headers: { "retry-after": "3" } });
  const acquireTurn = vi.fn().mockReturnValueOnce(release).mockRejectedValue(refusal);
  const { ask } = chatOf(await serve("ReAct", ["ok"], {}, { acquireTurn }));
  await ask(hello);
  expect(release).toHaveBeenCalledOnce();
  const error = await ask(hello).catch((thrown) => thrown);
  expect([error.status, error.type, error.headers.get("retry-after")]).toEqual([429, "rate_limit_error", "3"]);
});

test("a scratch session that waited for a day is deleted, and no other", async () => {
  const agent = await belay({ model: "fake:fake" });
  for (const sessionId of [`scratch-${"a".repeat(20)}`, "scratch-pad"]) await agent.observe("x", { sessionId });
  await createScratchSessions(() => Date.now() + 25 * 3_600_000).cleanUp({ agent }, "none", { type: "reply" }, true);
  await expect
    .poll(async () => (await agent.sessions()).map(({ sessionId }) => sessionId), { timeout: 60_000 })
    .toEqual(["scratch-pad"]);
});

test("a hand-written agent is served, and hears each message of a kept session once", async () => {
  const agent = handWritten(() => "Friday.");
  const { ask, stream, openai } = chatOf(await mount([agent]));
  expect((await openai.models.list()).data).toEqual([await openai.models.retrieve("support")]);
  const first = said(await stream(hello, {}, "s1"));
  expect([first.content, said(await ask([...hello, first, user("Sure?")], {}, "s1")).content]).toEqual([
    "Friday.",
    "Friday.",
  ]);
  expect(agent.calls).toMatchObject([{ input: "When?", userId: "ana", sessionId: "s1" }, { input: "Sure?" }]);
});

test("what a hand-written agent throws stays out of the response", async () => {
  const thrown = Object.assign(new Error("key sk-1"), { status: 401, code: "invalid_api_key" });
  const { ask } = chatOf(await mount([handWritten(() => Promise.reject(thrown))]));
  const error = await ask(hello).catch((refusal) => refusal);
  expect([error.status, error.message.includes("sk-1")]).toEqual([500, false]);
});

test.each([
  ["{", 400, "JSON"],
  ["[]", 400, "body"],
  ["[".repeat(101) + "]".repeat(101), 400, "deeper"],
  [{ messages: undefined }, 400, "messages"],
  [{ messages: [] }, 400, "messages"],
  [{ messages: [null] }, 400, "messages[0]"],
  [{ messages: [{ role: "robot", content: "x" }] }, 400, "messages[0].role"],
  [{ messages: [user(7)] }, 400, "messages[0].content"],
  [{ messages: [user([{ type: "input_audio" }])] }, 400, "messages[0].content[0].type"],
  [{ messages: [{ role: "tool", content: "x" }] }, 400, "tool_call_id"],
  [{ tools: [{ type: "function", function: { name: "a b" } }] }, 400, "tools[0].function.name"],
  [{ response_format: { type: "json_schema" } }, 400, "response_format.json_schema"],
  [{ n: 2 }, 400, "n must"],
  [{ model: "nobody" }, 404, "nobody"],
])("%j is refused with %i, naming %s", async (body, status, named) => {
  const { post } = await mount([handWritten(() => "ok")]);
  const response = await post(
    "/v1/chat/completions",
    typeof body === "string" ? body : { model: "support", messages: hello, ...body },
  );
  expect([response.status, (await response.json()).error]).toMatchObject([
    status,
    { type: "invalid_request_error", message: expect.stringContaining(named) },
  ]);
});

test.each([
  [
    { response_format: { type: "json_schema", json_schema: { schema: { pattern: "(" } } } },
    /^response_format: .*pattern must be/,
  ],
  [{ tool_choice: { type: "function", function: { name: "absent" } } }, /tool_choice\.function\.name/],
])("%j is refused before a model is paid", async (fields, message) => {
  const { post, model } = await serve("ReAct", ["ok"]);
  const response = await post("/v1/chat/completions", { model: "support", messages: hello, ...fields });
  expect([response.status, (await response.json()).error.message, model.requests]).toEqual([
    400,
    expect.stringMatching(message),
    [],
  ]);
});
