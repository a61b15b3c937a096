import { type } from "arktype";
import { ModelError } from "belay-harness";
import { scriptedModel } from "belay-harness/testing";
import * as v from "valibot";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import * as mini from "zod/mini";
import { z as z3 } from "zod/v3";
import {
  ana,
  call,
  calls,
  collect,
  joined,
  keptLog,
  never,
  ofType,
  PIXEL,
  react,
  said,
  tool,
} from "../../test/agents.ts";
import { mockProvider } from "../../test/mock-provider.ts";

const look = tool("look", () => "seen", { effect: "read" });
const usage = { inputTokens: 100, outputTokens: 10, cachedTokens: 40 };

test("a turn reasons, acts and answers, and its events come in order", async () => {
  const model = scriptedModel([
    { thinking: "Hm.", ...call("look"), usage },
    { text: "It sails on Friday.", usage },
  ]);
  const events = await collect((await react({ model, tools: [look] })).streamEvents("When?", ana));
  expect(
    events
      .map((event) => event.type)
      .filter((name) => !name.endsWith("_delta"))
      .join(" "),
  ).toBe(
    "agent_start model_call_start thinking_start thinking_end tool_call_start tool_call_end model_call_end tool_result_start " +
      "tool_result_end model_call_start text_start text_end model_call_end agent_result agent_end",
  );
  expect(joined(events, "text_delta")).toBe("It sails on Friday.");
  expect(events.at(-2).reply).toMatchObject({
    stopReason: "stop",
    usage: { inputTokens: 200, outputTokens: 20, cachedTokens: 80 },
  });
  expect(model.requests[0]).toMatchObject({ system: "", messages: [{ role: "user", content: "When?" }] });
});

test("a model that streams nothing still gives every block", async () => {
  const model = { id: "plain", generate: async () => ({ text: "Whole.", thinking: "Hm." }) };
  const events = await collect((await react({ model })).streamEvents("Go."));
  expect([joined(events, "thinking_delta"), joined(events, "text_delta"), ofType(events, "text_end").length]).toEqual([
    "Hm.",
    "Whole.",
    1,
  ]);
});

test("cost follows the price, with cached input at its own", async () => {
  const model = scriptedModel([{ text: "ok", usage }], { price: { input: 1, cachedInput: 0.5, output: 2 } });
  expect((await (await react({ model })).call("Go.")).usage.costUsd).toBeCloseTo((60 + 20 + 20) / 1e6, 12);
});

test("at maxIters the closing call keeps the tools, and a call in its reply is dropped", async () => {
  const model = scriptedModel([call("look"), { text: "So far.", ...call("look") }]);
  const events = await collect((await react({ model, tools: [look], maxIters: 1 })).streamEvents("Go."));
  expect(ofType(events, "exceed_max_iters")).toMatchObject([{ maxIters: 1, currentIter: 1 }]);
  expect([events.at(-2).reply.stopReason, ofType(events, "tool_call_start").length]).toEqual(["max_iters", 1]);
  expect(model.requests[1]).toMatchObject({ toolChoice: "none", tools: model.requests[0].tools });
});

test("a closing reply with only a call leaves no text, and the warning names maxIters", async () => {
  const logger = keptLog();
  const agent = await react({ model: scriptedModel(() => call("look")), tools: [look], maxIters: 1, logger });
  expect(await agent.call("Go.")).toMatchObject({ text: "", stopReason: "max_iters" });
  expect(logger.lines).toEqual([expect.stringContaining("raise maxIters")]);
});

test.each([
  [{ tokens: 200 }, 2],
  [{ costUsd: 0.0003 }, 3],
])("the budget %o stops the turn before the next model call", async (budget, requests) => {
  const model = scriptedModel(() => ({ ...call("look"), usage }), { price: { input: 1, output: 1 } });
  const reply = await (await react({ model, tools: [look], budget })).call("Go.");
  expect([reply.stopReason, model.requests.length]).toEqual(["budget", requests]);
});

test.each(["length", "refusal"])("a reply that ends in %s says so", async (finishReason) => {
  expect((await (await react({ model: scriptedModel([{ text: "a", finishReason }]) })).call("Go.")).stopReason).toBe(
    finishReason,
  );
});

describe("structured output", () => {
  test.each([
    ["Zod", z.object({ teu: z.number().int() })],
    ["Zod Mini", mini.object({ teu: mini.number() })],
    ["Zod 3", z3.object({ teu: z3.number() })],
    ["Valibot", v.object({ teu: v.number() })],
    ["ArkType", type({ teu: "number" })],
    ["JSON Schema", { type: "object", properties: { teu: { type: "number" } }, required: ["teu"] }],
  ])("is shown and enforced with %s", async (_, output) => {
    const model = scriptedModel([call("final_answer", { teu: "many" }), call("final_answer", { teu: 4 })]);
    expect((await (await react({ model })).call("Go.", { output })).output).toEqual({ teu: 4 });
    expect(model.requests[0].tools[0].parameters.required).toEqual(["teu"]);
    expect(JSON.stringify(model.requests[0].tools)).not.toMatch(/\$schema|9007199254740991/);
    expect(said(model.requests[1], "tool")[0]).toMatch(/teu/);
  });

  test("may be a list, and keeps its transforms", async () => {
    const output = z.array(z.string().transform((day) => new Date(day)));
    const agent = await react({ model: scriptedModel([call("final_answer", { value: ["2026-10-03"] })]) });
    expect((await agent.call("Go.", { output })).output).toEqual([new Date("2026-10-03")]);
  });

  test("is taken from text that is the JSON, and asked for again after text that is not", async () => {
    const model = scriptedModel(["Four.", '```json\n{"teu":4}\n```']);
    expect((await (await react({ model })).call("Go.", { output: z.object({ teu: z.number() }) })).output).toEqual({
      teu: 4,
    });
  });

  test.each([
    ["wrong answers", call("final_answer", { teu: "many" }), /fits the schema: teu: .*number/],
    ["plain text", "Four.", /answered in text/],
  ])("fails after three %s, and the session lives on", async (_, reply, message) => {
    const model = scriptedModel([reply, reply, reply, "ok"]);
    const agent = await react({ model });
    await expect(agent.call("Go.", { ...ana, output: z.object({ teu: z.number() }) })).rejects.toMatchObject({
      code: "output_invalid",
      message: expect.stringMatching(message),
    });
    expect((await agent.call("Well?", ana)).text).toBe("ok");
  });
});

describe("failures of the model", () => {
  const transient = new ModelError("transient", "overloaded");

  test("are retried, then passed to the next model, and leave nothing in the history", async () => {
    const [down, spare] = [scriptedModel(() => transient), scriptedModel(["from the spare"], { id: "spare" })];
    const agent = await react({ model: [down, spare], retry: { attempts: 3 } });
    const events = await collect(agent.streamEvents("Go.", ana));
    expect(ofType(events, "model_retry").map(({ attempt }) => attempt)).toEqual([2, 3, 4]);
    expect([down.requests.length, ofType(events, "model_call_end")[0].model]).toEqual([3, "spare"]);
    expect(said(await agent.session(ana).state())).toEqual(["Go.", "from the spare"]);
  });

  test("are not retried past a minute's Retry-After, and say when to come back", async () => {
    const model = scriptedModel(() => new ModelError("transient", "slow down", { retryAfterMs: 90_000 }));
    await expect((await react({ model })).call("Go.")).rejects.toThrow(/90 seconds/);
    expect(model.requests).toHaveLength(1);
  });

  test("include silence, even from a model that ignores its signal", async () => {
    const agent = await react({
      model: { id: "mute", generate: () => never },
      retry: { attempts: 2, idleTimeoutMs: 5 },
    });
    const events = await collect(agent.streamEvents("Go."));
    expect(events.at(-1)).toMatchObject({
      status: "failed",
      error: { code: "model_error", message: expect.stringMatching(/2 times.*idleTimeoutMs/) },
    });
  });

  test("move an overflow that nothing compacts on to a larger model", async () => {
    const model = [scriptedModel([new ModelError("overflow", "too long")]), scriptedModel(["roomy"])];
    expect((await (await react({ model })).call("Go.")).text).toBe("roomy");
  });

  test("cannot let one refused image end a session", async () => {
    const model = scriptedModel((request) =>
      JSON.stringify(request).includes('"image"') ? new ModelError("image", "no vision") : "ok",
    );
    const agent = await react({ model });
    expect((await agent.call([{ type: "image", url: PIXEL }], ana)).text).toBe("ok");
    expect(JSON.stringify(await agent.session(ana).transcript())).toContain(PIXEL);
  });
});

test("a function routes each turn to a model", async () => {
  const models = { ana: scriptedModel(["a"]), bo: scriptedModel(["b"]) };
  const agent = await react({ model: (ctx) => models[ctx.userId] });
  expect([(await agent.call("Go.", { userId: "bo" })).text, (await agent.call("Go.", ana)).text]).toEqual(["b", "a"]);
});

describe("a history that a provider accepts", () => {
  const asked = { role: "assistant", toolCalls: [{ id: "c1", name: "look", args: {} }] };
  const user = { role: "user", content: "Go." };

  test.each([
    ["a call with no result in the middle", [user, asked, user]],
    ["a call with no result at the end", [user, asked]],
    ["a result with no call", [user, { role: "tool", toolCallId: "c9", content: "seen" }]],
    [
      "one call id used twice",
      [
        user,
        asked,
        { role: "tool", toolCallId: "c1", content: "a" },
        asked,
        { role: "tool", toolCallId: "c1", content: " " },
      ],
    ],
    ["an empty answer", [user, { role: "assistant", content: " " }, user]],
    ["half an emoji", [{ role: "user", content: "🚢".slice(0, 1) }]],
    [
      "OpenAI's field names",
      [
        user,
        { role: "assistant", content: null, tool_calls: [{ id: "c1", function: { name: "look", arguments: "{" } }] },
        { role: "tool", tool_call_id: "c1", content: "seen" },
      ],
    ],
  ])("is made from %s", async (_, input) => {
    const agent = await react({ model: (await mockProvider(() => "ok")).model, tools: [look] });
    expect([(await agent.call(input, ana)).text, (await agent.call("More.", ana)).text]).toEqual(["ok", "ok"]);
  });

  test("follows an empty reply, and arguments cut at the length limit, which never run", async () => {
    let ran = 0;
    const mock = await mockProvider([
      " ",
      " ",
      { ...calls(call("save", '{"path": "a')), finishReason: "length" },
      "ok",
    ]);
    const agent = await react({ model: mock.model, tools: [tool("save", () => ++ran)] });
    await agent.call("One.", ana);
    expect([(await agent.call("Two.", ana)).text, ran]).toEqual(["ok", 0]);
    expect(mock.requests[3].messages.at(-2).tool_calls[0].function.arguments).toBe("{}");
    expect(mock.requests[3].messages.at(-1).content).toMatch(/length limit/);
  });

  test.each([
    ["is not an image", "data:image/png;base64,aGVsbG8=", /not a whole/],
    ["is cut short", PIXEL.slice(0, -20), /not a whole/],
    ["is too large", `${PIXEL}${"A".repeat(6_000_000)}`, /over 5 MB/],
    ["is a file on the host", "file:///etc/hosts", /neither/],
  ])("has a line of text for an image that %s", async (_, url, why) => {
    const model = scriptedModel([call("photo"), "ok"]);
    await (await react({ model, tools: [tool("photo", () => [{ type: "image", url }])] })).call([
      { type: "image", url },
    ]);
    for (const role of ["user", "tool"]) expect(said(model.requests[1], role)[0]).toMatch(why);
  });

  test("labels an image with its real type", async () => {
    const model = scriptedModel(["ok"]);
    await (await react({ model })).call([{ type: "image", url: PIXEL.replace("png", "jpeg") }]);
    expect(model.requests[0].messages[0].content).toEqual([{ type: "image", url: PIXEL }]);
  });
});

describe("context sources", () => {
  test("are appended only when they change, before the user's words, and stay out of the transcript", async () => {
    let tide = 1;
    const model = scriptedModel([call("wait"), call("look"), "ok"]);
    const contextSources = [{ name: "tide", every: "step", load: () => `${tide} m </reference>` }];
    const agent = await react({ model, contextSources, tools: [look, tool("wait", () => ++tide)] });
    await agent.call("Go.", ana);
    expect(said(model.requests[2], "user").map((text) => text.match(/\d m|Go/)[0])).toEqual(["1 m", "Go", "2 m"]);
    expect(said(model.requests[0])[0].match(/<\/reference>/g)).toHaveLength(1);
    expect(model.requests[2].messages.slice(0, 5)).toEqual(model.requests[1].messages);
    expect(JSON.stringify(await agent.session(ana).transcript())).not.toMatch(/reference/);

    const fresh = scriptedModel(["ok"], { id: "other" });
    await agent.with({ model: fresh }).call("More.", ana);
    expect(said(fresh.requests[0]).join().match(/\d m/g)).toEqual(["2 m"]);
  });

  test("are skipped and logged when they throw, and cut to their budget", async () => {
    const [model, logger] = [scriptedModel(["ok"]), keptLog()];
    const contextSources = [
      { name: "down", load: () => Promise.reject(new Error("no route")) },
      { name: "long", maxTokens: 20, load: () => "word ".repeat(500) },
    ];
    await (await react({ model, contextSources, logger })).call("Go.");
    expect(said(model.requests[0])[0].length).toBeLessThan(250);
    expect(logger.lines.toSorted()).toEqual([
      expect.stringMatching(/"down" was skipped: no route/),
      expect.stringMatching(/"long" was cut/),
    ]);
  });
});

test("the bill is corrected by what the provider counted", async () => {
  const agent = await react({
    model: scriptedModel([{ text: "ok", usage: { inputTokens: 900 } }]),
    instructions: "Quote in dollars. ".repeat(100),
  });
  expect((await agent.inspect(ana)).total).toBeLessThan(600);
  await agent.call("Hi.", ana);
  expect((await agent.inspect(ana)).total / 900).toBeCloseTo(1, 1);
});
