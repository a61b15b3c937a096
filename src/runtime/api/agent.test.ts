import { createHarnessAgent, createReActAgent } from "belay-harness";
import { scriptedModel } from "belay-harness/testing";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import {
  ana,
  call,
  collect,
  gate,
  joined,
  keptLog,
  never,
  nextEvent,
  react,
  said,
  sqliteFile,
  tool,
} from "../../../test/agents.ts";

test.each([createReActAgent, createHarnessAgent])("one error lists every wrong option", async (create) => {
  const error = await create({
    model: "nowhere:x",
    maxIter: 3,
    retry: { attempts: 0 },
    permissions: { mode: "yolo", deny: ["a(b"] },
    middleware: [{ onActng() {} }],
    tools: [tool("a"), tool("a"), tool("no spaces"), tool("list", undefined, { input: z.array(z.string()) })],
  }).catch((caught) => caught);
  expect(error.code).toBe("invalid_config");
  expect(error.problems.map(({ path }) => path.join(".")).sort()).toEqual([
    "maxIter",
    "middleware.0.onActng",
    "model",
    "permissions.deny.0",
    "permissions.mode",
    "retry.attempts",
    "tools.1",
    "tools.2.name",
    "tools.3.input",
  ]);
  expect(error.message).toMatch(/did you mean maxIters/);
});

test.each([
  [7, {}, /input/],
  [[{ role: "robot", content: "x" }], {}, /input\[0\]\.role/],
  [[{ type: "image" }], {}, /input\[0\]\.url/],
  ["Go.", { userId: "" }, /userId/],
  ["Go.", { sessionId: "x".repeat(257) }, /sessionId/],
  ["Go.", { sesionId: "x" }, /did you mean sessionId/],
  ["Go.", { extra: 1n }, /extra/],
  [[], {}, /nothing to answer/],
])("bad input %# is refused by name", async (input, options, expected) => {
  const agent = await react({ model: scriptedModel([]) });
  await expect(agent.call(input, options)).rejects.toMatchObject({
    code: "invalid_input",
    message: expect.stringMatching(expected),
  });
});

test("a session's turns run in the order they were asked, while other sessions go on", async () => {
  const first = gate();
  const model = scriptedModel((request) => (said(request).at(-1) === "one" ? first.opened : "ok"));
  const agent = await react({ model });
  const turns = [
    agent.call("one", ana),
    agent.call("two", { ...ana, tools: [{ name: "slow_to_check", input: z.object({}) }] }),
    agent.observe("aside", ana),
    agent.session(ana).submit("three"),
    agent.call("four", ana),
  ];
  await agent.call("elsewhere", { ...ana, userId: "bo" });
  first.open("ok");
  await Promise.all(turns);
  expect(said(model.requests.at(-1), "user")).toEqual(["one", "two", "aside", "three", "four"]);
});

test("no more turns run at once than concurrency", async () => {
  let [running, most] = [0, 0];
  const model = scriptedModel(async () => {
    most = Math.max(most, ++running);
    await new Promise(setImmediate);
    running--;
    return "ok";
  });
  const agent = await react({ model, concurrency: 2 });
  const submitted = async (session) => session.wait((await session.submit("Go.")).turnId);
  await Promise.all(
    Array.from({ length: 12 }, (_, index) => (index % 2 ? agent.call("Go.") : submitted(agent.session()))),
  );
  expect([most, model.requests.length]).toEqual([2, 12]);
});

test("a queued call that is aborted rejects at once, and is recorded as interrupted", async () => {
  const [first, controller] = [gate(), new AbortController()];
  const model = scriptedModel([first.opened, "third"]);
  const agent = await react({ model });
  const running = agent.call("one", ana);
  const queued = agent.call("two", { ...ana, signal: controller.signal });
  await nextEvent(agent, ({ type }) => type === "model_call_start");
  controller.abort(new Error("left"));
  await expect(queued).rejects.toThrow("left");
  first.open("first");
  await running;
  await agent.call("three", ana);
  expect(said(model.requests[1])).toEqual(["one", "first", "two", "three"]);
});

test("a stream whose signal is aborted already ends as interrupted", async () => {
  const agent = await react({ model: scriptedModel([]) });
  const events = await collect(agent.streamEvents("Go.", { signal: AbortSignal.abort() }));
  expect(events).toMatchObject([{ type: "agent_end", status: "interrupted" }]);
});

test("a turn's tool may name its schema as OpenAI does", async () => {
  const model = scriptedModel(["ok"]);
  const parameters = { type: "object", properties: { port: { type: "string" } } };
  await (await react({ model })).call("Go.", { tools: [{ name: "pick", parameters }] });
  expect(model.requests[0].tools[0].parameters).toEqual(parameters);
});

test("a plugin's tool has its schema checked at boot", async () => {
  const plugins = [{ name: "mine", tools: [tool("odd", () => "", { input: { type: "string" } })] }];
  await expect(react({ model: scriptedModel([]), plugins })).rejects.toThrow(/plugins.*odd must describe an object/);
});

test("one message needs no list around it", async () => {
  const agent = await react({ model: scriptedModel([]) });
  await agent.observe({ role: "user", name: "bo", content: "Hi." }, ana);
  expect(await agent.session(ana).transcript()).toEqual([{ role: "user", name: "bo", content: "Hi." }]);
});

test("leaving the loop early interrupts the turn", async () => {
  const agent = await react({ model: scriptedModel([never]) });
  let turnId;
  for await (const event of agent.streamEvents("Go.", ana)) {
    turnId = event.turnId;
    if (event.type === "model_call_start") break;
  }
  expect((await agent.session(ana).peek(turnId)).status).toBe("interrupted");
});

test("a reader that lags gets every character in a bounded number of events", async () => {
  const generate = async (_, { emit }) => {
    // Not one repeated passage, which would be cut as a loop.
    const text = Array.from({ length: 10_000 }, (_, index) => 10_000 + index).join("");
    for (const character of text) emit({ type: "text", text: character });
    return { text };
  };
  const events = await collect((await react({ model: { id: "fast", generate } })).streamEvents("Go."));
  expect([joined(events, "text_delta").length, events.length < 2000]).toEqual([50_000, true]);
});

test("a variant shares sessions and the bus, and changes nothing of its agent", async () => {
  const model = scriptedModel(() => "ok");
  const agent = await react({ model, instructions: "Base." });
  const heard = [];
  const stop = agent.subscribe(({ type, userId }) => type === "agent_end" && heard.push(userId));
  agent.subscribe(() => Promise.reject(new Error("a bad listener")));
  await agent.with({ instructions: "Variant.", tools: [tool("extra")] }).call("One.", { ...ana, instructions: "Now." });
  stop();
  await agent.call("Two.", ana);
  expect(model.requests.map(({ system, tools, messages }) => [system, tools.length, messages.length])).toEqual([
    ["Variant.\n\nNow.", 1, 1],
    ["Base.", 0, 3],
  ]);
  expect(heard).toEqual(["ana"]);
  expect(() => agent.with({ store: "memory" })).toThrow(/store/);
});

test("a turn with no caller gets its locals from the option", async () => {
  const model = scriptedModel([call("who"), "ok"]);
  const agent = await react({
    model,
    locals: async (ctx) => ({ token: `of ${ctx.userId}` }),
    tools: [tool("who", (_, ctx) => ctx.locals.token)],
  });
  await agent.session(ana).wait((await agent.session(ana).submit("Go.")).turnId);
  expect(said(model.requests[1], "tool")).toEqual(["of ana"]);
});

describe("plugins", () => {
  const logged = (log, name, fails?) => ({
    name,
    start: () => (fails ? Promise.reject(new Error("no port")) : void log.push(`+${name}`)),
    stop: () => void log.push(`-${name}`),
  });

  test("start in order and stop in reverse, once", async () => {
    const log = [];
    const agent = await react({ model: "fake:fake", plugins: [logged(log, "a"), logged(log, "b")] });
    await Promise.all([agent.close(), agent[Symbol.asyncDispose]()]);
    expect(log.join(" ")).toBe("+a +b -b -a");
  });

  test("that have started are stopped when a later one fails to", async () => {
    const log = [];
    const plugins = [logged(log, "a"), logged(log, "b"), logged(log, "c", true), logged(log, "d")];
    await expect(createReActAgent({ model: "fake:fake", plugins })).rejects.toThrow(
      /plugin c failed to start: no port/,
    );
    expect(log.join(" ")).toBe("+a +b -b -a");
  });

  test("have jobs that outlast a restart, run once for many orders, and count their tokens", async () => {
    const ran = [];
    let host;
    const plugin = {
      name: "digest",
      start(started) {
        host = started;
      },
      prepare: (ctx) => ctx.schedule({ name: "digest", key: ctx.sessionId, delayMs: 3_600_000 }),
      jobs: {
        digest: async ({ userId, key }) =>
          void ran.push(await host.generate({ system: "", prompt: "Sum up.", userId, sessionId: key })),
      },
    };
    const options = {
      store: sqliteFile(),
      plugins: [plugin],
      model: scriptedModel(() => ({ text: "ok", usage: { inputTokens: 5 } })),
    };
    const first = await react(options);
    await first.call("One.", ana);
    await first.call("Two.", ana);
    await first.close();
    const second = await react(options);
    await second.maintain();
    await second.maintain();
    expect([ran, (await second.session(ana).status()).usage.inputTokens]).toEqual([["ok"], 15]);
  });
});

describe("close", () => {
  test("lets direct calls finish, queued ones too, and refuses new ones", async () => {
    const slow = gate();
    const agent = await react({ model: scriptedModel([slow.opened, "second"]) });
    const both = [agent.call("One.", ana), agent.call("Two.", ana)];
    const closing = agent.close();
    await expect(agent.call("Three.")).rejects.toMatchObject({ code: "closed" });
    slow.open("first");
    await closing;
    expect((await Promise.all(both)).map(({ text }) => text)).toEqual(["first", "second"]);
  });

  test("at drainMs interrupts a direct call, and leaves a submitted turn to the next process", async () => {
    const [store, logger] = [sqliteFile(), keptLog()];
    const agent = await react({ store, logger, leaseMs: 600_000, model: scriptedModel(() => never) });
    const started = (sessionId) =>
      nextEvent(agent, (event) => event.type === "model_call_start" && event.sessionId === sessionId);
    const ready = Promise.all([started("s1"), started("s2")]);
    const direct = agent.call("Direct.", { sessionId: "s2" });
    const { turnId } = await agent.session(ana).submit("Submitted.");
    await ready;
    await agent.close({ drainMs: 0 });
    expect([(await direct).status, logger.lines]).toEqual(["interrupted", []]);
    expect((await (await react({ store, model: scriptedModel(["Carried on."]) })).session(ana).wait(turnId)).text).toBe(
      "Carried on.",
    );
  });
});
