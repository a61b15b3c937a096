import { BelayError, defineWorkflow } from "belay-harness";
import { scriptedModel } from "belay-harness/testing";
import { expect, test } from "vitest";
import { z } from "zod";
import {
  ana,
  byHistory,
  call,
  collect,
  eventsUntil,
  gate,
  harness,
  keptLog,
  never,
  ofType,
  react,
  said,
  tool,
  workflow,
} from "../../../test/agents.ts";
import { createMemoryStore } from "../../stores/memory/index.ts";

const DAY = 86_400_000;
const lost = () => Promise.reject(new BelayError("outcome_unknown", "The line dropped."));
const started = (name) => (event) => event.type === "step" && event.name === name && event.status === "started";

/** Starts the first of `tools`. */
async function start(tools, options = {}, create = react) {
  const agent = await create({ model: scriptedModel([]), tools, ...options });
  const session = agent.session(ana);
  const { turnId } = await session.run(tools[0].name, {});
  async function answer(given) {
    const { pending } = await session.wait(turnId);
    await session.respond(pending[0].id, given);
    return pending.map(({ kind, tool, args }) => [kind, tool, args]);
  }
  return { agent, session, turnId, answer, reply: () => session.wait(turnId) };
}
const outputOf = async (code, ...tools) => (await (await start([workflow("ship", code), ...tools])).reply()).output;

test("a workflow takes no effect or reconcile", () => {
  expect(() => workflow("ship", () => {}, { effect: "read" })).toThrow(/cannot have effect.*flow.step/);
  expect(() => defineWorkflow({ name: "ship" })).toThrow(/needs a run function/);
});

test("a step gives a JSON copy of its result, or an error with the same message and code", async () => {
  const output = await outputOf(async (_, flow) => {
    const failure = (error) => flow.step("fail", () => Promise.reject(error)).catch((e) => [e.name, e.message, e.code]);
    return [
      typeof (await flow.step("date", () => new Date(0))),
      typeof (await flow.step("nothing", () => {})),
      await flow.step("set", () => new Set([1])),
      await failure(Object.assign(new Error("full"), { code: 507 })),
      await failure(new BelayError("not_found", "gone")),
    ];
  });
  expect(output).toEqual(["string", "undefined", [1], ["Error", "full", 507], ["BelayError", "gone", "not_found"]]);
});

test.each([
  [(flow) => flow.step("book", () => 1n), /step "book" is stored, so it must be JSON.*\n.*had happened: book/],
  [(flow) => flow.step("book", () => () => {}), /not a function/],
  [(flow) => flow.step("book", () => "x".repeat(1_000_001)), /too large.*limit is 1000000/],
  [(flow) => flow.step("book", () => {}, { efect: "read" }), /efect/],
  [(flow) => flow.step(() => {}), /name must be text/],
  [(flow) => flow.sleep(new Date("Thursday")), /valid Date/],
  [(flow) => flow.sleep(Number.NaN), /not NaN/],
  [(flow) => flow.waitFor("x", { timeoutMs: "1d" }), /timeoutMs must be a number/],
  [(flow) => flow.call("shipp"), /no tool named shipp. Did you mean ship/],
  [(flow) => flow.call("ship", { n: 1n }), /arguments of ship.*JSON/],
  [(flow) => flow.call("ship"), /nest only 32 deep/],
  [(flow) => flow.agent("Go.", { id: "clerk" }), /no subagent clerk/],
])("bad input fails with its cause: %s", async (code, message) => {
  await expect(outputOf((_, flow) => code(flow))).rejects.toThrow(message);
});

test("a race keeps its winner when the code runs again, and the loser's wait is dropped at the end", async () => {
  const winners = [];
  const slow = gate();
  const ship = workflow("ship", async (_, flow) => {
    const [first, second] = [flow.step("slow", () => slow.opened), flow.step("fast", () => "fast")];
    winners.push(await Promise.race([first, second]));
    slow.open("slow");
    await flow.ask("Go on?");
    return Promise.race([flow.ask("Sure?"), flow.sleep(DAY), flow.sleep(1).then(() => "slept")]);
  });
  const { answer, reply, session } = await start([ship]);
  await answer({ result: "yes" });
  expect([(await reply()).output, winners, await session.pending()]).toEqual(["slept", ["fast", "fast"], []]);
  const dropped = ofType(await collect(session.events({ follow: false })), "step").filter((event) => event.dropped);
  expect(dropped.map(({ kind }) => kind).sort()).toEqual(["question", "sleep"]);
});

test("a signal and an answer reach their branches while another step is still running", async () => {
  const heard = gate();
  const ship = workflow("ship", (_, flow) =>
    Promise.all([
      flow.step("hold", () => heard.opened),
      Promise.all([flow.waitFor("go"), flow.ask("Go?")]).then(heard.open),
    ]),
  );
  const { session, reply } = await start([ship]);
  const { request } = (await eventsUntil(session, ({ type }) => type === "input_required")).at(-1);
  await session.signal("go", 1);
  await session.respond(request.id, { result: "yes" });
  expect((await reply()).output[0]).toEqual([1, "yes"]);
});

test("steps in flight finish before the result, and one that is not awaited may fail", async () => {
  const ran = [];
  await outputOf((_, flow) => {
    flow.step("fail", () => Promise.reject(new Error("no")));
    flow.step("mail", () => new Promise(setImmediate).then(() => ran.push("mail")));
  });
  expect(ran).toEqual(["mail"]);
});

test("a thousand parallel steps run a bounded number at a time, and their outcomes are in no checkpoint", async () => {
  const store = createMemoryStore();
  let [running, most] = [0, 0];
  async function fetchRow() {
    most = Math.max(most, ++running);
    await new Promise(setImmediate);
    running--;
    return "nightingale";
  }
  const ship = workflow("ship", async (_, flow) => {
    const rows = await Promise.all(Array.from({ length: 1000 }, () => flow.step("row", fetchRow, { effect: "read" })));
    for (let page = 0; page < 40; page++) await flow.step(`page ${page}`, () => "nightingale");
    await flow.ask("Done?");
    return rows.length;
  });
  const { answer, reply } = await start([ship], { store });
  await reply();
  const { data } = await store.checkpoint({ agent: "agent", ...ana });
  expect([data.includes("nightingale"), data.length < 4000, most]).toEqual([false, true, 256]);
  await answer({ result: "yes" });
  expect((await reply()).output).toBe(1000);
});

const UNKNOWN_WRITES = {
  "a step that throws outcome_unknown": [
    (flow, book) => flow.step("book", () => book(lost), { retries: 3 }),
    ["ship", { step: "book" }],
  ],
  "a step that times out": [
    (flow, book) => flow.step("book", () => book(() => Promise.reject(new DOMException("Late.", "TimeoutError")))),
    ["ship", { step: "book" }],
  ],
  "a call that times out": [(flow) => flow.call("book", { ref: "B1" }), ["book", { ref: "B1" }]],
  "a step of an inner workflow": [(flow) => flow.call("inner"), ["inner", { step: "book" }]],
};

test.each(Object.entries(UNKNOWN_WRITES))(
  "%s goes to a person, and a denial cannot be caught",
  async (_, [write, request]) => {
    const ran = [];
    const book = (outcome) => ran.push("book") && outcome();
    const tools = [
      workflow("ship", async (_, flow) => {
        await flow.step("hold", () => {});
        await write(flow, book).catch(() => {});
        await flow.step("mail", () => ran.push("mail"));
      }),
      tool("book", () => book(() => never), { timeoutMs: 1 }),
      workflow("inner", (_, flow) => flow.step("book", () => book(lost)).catch(() => {})),
    ];
    const { session, answer, reply } = await start(tools);
    expect(await answer({ decision: "deny" })).toEqual([["uncertain", ...request]]);
    await expect(reply()).rejects.toThrow(/unknown.*had happened: hold\. These may or may not have happened.*: book/s);
    const again = await session.wait((await session.run("ship", {})).turnId);
    expect([again.pending[0].kind, again.pending[0].args, ran]).toEqual(["uncertain", {}, ["book"]]);
  },
);

test("a write whose answer was lost is reconciled, or run again once a person approves", async () => {
  let runs = 0;
  const ship = workflow("ship", async (_, flow) => [
    await flow.step("book", lost, { reconcile: () => ({ result: "found" }) }),
    await flow.call("pay"),
    await flow.step("mail", () => (runs++ ? "sent" : lost()), { reconcile: () => undefined }),
  ]);
  const { answer, reply } = await start([ship, tool("pay", lost, { reconcile: () => ({ result: { usd: 9 } }) })]);
  await answer({ decision: "approve" });
  expect([(await reply()).output, runs]).toEqual([["found", { usd: 9 }, "sent"], 2]);
});

test("a workflow does not end while a write that lost a race is undecided", async () => {
  const { answer, reply } = await start([
    workflow("ship", (_, flow) => Promise.race([flow.step("book", lost), flow.step("quote", () => 1900)])),
  ]);
  expect(await answer({ result: "B1" })).toEqual([["uncertain", "ship", { step: "book" }]]);
  expect((await reply()).output).toBe(1900);
});

test("an interrupt ends a step that ignores its signal, and the model is told of the writes", async () => {
  const inside = gate();
  const ship = workflow("ship", async (_, flow) => {
    for (const ref of ["B1", "B2", "B2"]) await flow.call("book", { ref });
    await flow.step("quote", () => 1900, { effect: "read" });
    await flow.step("pay", ({ signal }) => inside.open(signal) ?? never);
  });
  const { session, reply } = await start([ship, tool("book", () => "ok")]);
  const signal = await inside.opened;
  await session.interrupt();
  expect([(await reply()).status, signal.aborted]).toEqual(["interrupted", true]);
  expect((await session.transcript()).at(-1).content).toMatch(
    /had happened: book {"ref":"B1"}, book {"ref":"B2"} \(2 times\)\. These may or may not .*: pay\.$/,
  );
});

test("a workflow's own time-out leaves the step in flight unknown", async () => {
  const { reply } = await start([workflow("ship", (_, flow) => flow.step("book", () => never), { timeoutMs: 200 })]);
  await expect(reply()).rejects.toThrow(/timed out after 200 ms.*may or may not.*book/s);
});

test("an inner call gives what middleware made of it, past eviction, and a denial throws", async () => {
  const mask = {
    onActing: async (used, _, next) => ({ content: (await next(used)).content.replace("secret", "***") }),
  };
  const ship = workflow("ship", async (_, flow) => {
    const { rows, key } = await flow.call("manifest");
    return [rows.length, key, await flow.call("pay").catch(({ message }) => message)];
  });
  const manifest = tool("manifest", () => ({ key: "secret", rows: Array(20_000).fill("row") }));
  const middleware = [
    { onActing: (used, ctx, next) => (used.name === "manifest" ? mask.onActing(used, ctx, next) : next(used)) },
  ];
  const { answer, reply } = await start(
    [ship, manifest, tool("pay", () => {}, { approval: true })],
    { middleware },
    harness,
  );
  expect(await answer({ decision: "deny", reason: "Too dear." })).toEqual([["approval", "pay", {}]]);
  expect((await reply()).output).toEqual([20_000, "***", "The user denied this call. Reason: Too dear."]);
});

test("a direct call waits through a sleep, which spends none of its time budget", async () => {
  const model = scriptedModel(byHistory([call("ship"), "Shipped."]));
  const agent = await react({ model, budget: { ms: 500 }, tools: [workflow("ship", (_, flow) => flow.sleep(600))] });
  expect(await agent.call("Ship it.", ana)).toMatchObject({ stopReason: "stop", text: "Shipped." });
});

test("a timer wakes a suspended turn, and withdraws its question", async () => {
  const ship = workflow("ship", (_, flow) =>
    Promise.race([flow.ask("Insure?"), flow.sleep(300).then(() => "default")]),
  );
  const { session } = await start([ship]);
  const events = await eventsUntil(session, ({ type, status }) => type === "agent_end" && status === "completed");
  expect(ofType(events, "agent_result").map(({ reply }) => [reply.status, reply.output])).toEqual([
    ["suspended", undefined],
    ["completed", "default"],
  ]);
});

test("new code that no longer asks withdraws the old question", async () => {
  const store = createMemoryStore();
  const before = await start([workflow("ship", (_, flow) => Promise.all([flow.ask("Go?"), flow.waitFor("a")]))], {
    store,
  });
  await before.reply();
  await before.agent.close();
  const ship = workflow("ship", async (_, flow) => [await flow.waitFor("a"), await flow.waitFor("b")]);
  const session = (await react({ model: scriptedModel([]), store, tools: [ship] })).session(ana);
  await session.signal("a", 1);
  await eventsUntil(session, ({ type }) => type === "input_resolved");
  await session.signal("b", 2);
  expect((await session.wait(before.turnId)).output).toEqual([1, 2]);
});

test("a closing process leaves a workflow between two steps, and another goes on", async () => {
  const [store, inside, leave, ran] = [createMemoryStore(), gate(), gate(), []];
  const ship = (where) =>
    workflow("ship", async (_, flow) => {
      await flow.step("book", () => ran.push(`book ${where}`) && (inside.open() ?? leave.opened));
      await flow.step("mail", () => ran.push(`mail ${where}`));
    });
  const { agent, turnId } = await start([ship("here")], { store });
  await inside.opened;
  const closed = agent.close();
  leave.open();
  await closed;
  await (await react({ model: scriptedModel([]), store, tools: [ship("there")] })).session(ana).wait(turnId);
  expect(ran).toEqual(["book here", "mail there"]);
});

test("children give text or a validated answer, and an interrupt stops them", async () => {
  const inChild = gate();
  const model = scriptedModel((request) => {
    const task = said(request, "user").at(-1);
    if (task === "Hang.") return inChild.open() ?? never;
    return task === "Count." ? call("final_answer", { teu: 7 }) : "Dear customer.";
  });
  const got = [];
  const ship = workflow("ship", async (_, flow) => {
    const output = z.object({ teu: z.number() });
    got[0] = await Promise.all([flow.agent("Count.", { output }), flow.agent("Write.")]);
    await flow.agent("Hang.");
  });
  const { agent, session } = await start([ship], { model });
  await inChild.opened;
  const { event } = (await collect(session.events({ follow: false }))).findLast(({ type }) => type === "subagent");
  await session.interrupt();
  const child = await agent.session({ ...ana, sessionId: event.sessionId }).wait(event.turnId);
  expect([got[0], child.status]).toEqual([[{ teu: 7 }, "Dear customer."], "interrupted"]);
});

test("outcomes outlast a compaction and a checkpoint, and a copy that waits for a person has them too", async () => {
  let runs = 0;
  const ship = workflow("ship", async (_, flow) => {
    for (let box = 0; box < 40; box++) await flow.step("book", () => runs++);
    return flow.ask("Send?");
  });
  const model = scriptedModel(() => "A summary.");
  const agent = await harness({ model, tools: [ship], memory: false, logger: keptLog() });
  const session = agent.session(ana);
  for (let turn = 0; turn < 6; turn++) await agent.call("word ".repeat(4000), ana);
  const { turnId } = await session.run("ship", {});
  const { pending } = await session.wait(turnId);
  await session.compact();
  expect(ofType(await collect(session.events({ follow: false })), "compaction")).toHaveLength(1);
  for (const each of [await agent.import(session.export(), { ...ana, sessionId: "copy" }), session]) {
    await each.respond(pending[0].id, { result: "yes" });
    expect([(await each.wait(turnId)).output, runs]).toEqual(["yes", 40]);
  }
});

test("a copy of a turn that waits for a person and a timer is interrupted", async () => {
  const { session, turnId, reply } = await start([
    workflow("ship", (_, flow) => Promise.race([flow.ask("Go?"), flow.sleep(DAY)])),
  ]);
  await reply();
  const { until } = (await eventsUntil(session, started("sleep"))).at(-1);
  expect(until).toBeGreaterThan(Date.now() + DAY - 60_000);
  expect((await (await session.fork()).wait(turnId)).status).toBe("interrupted");
});

test("a write is not retried when its time-out is the cause of another error", async () => {
  let runs = 0;
  const book = () => {
    runs++;
    throw new TypeError("fetch failed", { cause: { code: "UND_ERR_HEADERS_TIMEOUT" } });
  };
  const { reply } = await start([workflow("ship", (_, flow) => flow.step("book", book, { retries: 2 }))]);
  expect([(await reply()).pending[0].kind, runs]).toEqual(["uncertain", 1]);
});
