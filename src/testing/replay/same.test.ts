import { readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { defineState, ModelError } from "belay-harness";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { z } from "zod";
import {
  call,
  calls,
  collect,
  firstInput,
  gate,
  harness,
  never,
  nextEvent,
  PIXEL,
  tool,
} from "../../../test/agents.ts";
import { createMemoryStore } from "../../stores/memory/index.ts";
import { scriptedModel } from "../scripted-model.ts";
import { asOlderRelease, ids, record } from "./record.fixture.ts";

const random = () => tool("lookup", () => crypto.randomUUID(), { effect: "read" });
const pay = () => tool("pay", () => "paid", { approval: true });
const long = (n) => Array.from({ length: n }, (_, line) => `row ${line} ${crypto.randomUUID()}`).join("\n");
const answerAll = (agent, reply, answer) =>
  agent.call([], { ...ids, answers: Object.fromEntries(reply.pending.map(({ id }) => [id, answer])) });

/** The recording must hold what the test is about. */
async function expectSame({ again, facts }, ...wanted) {
  for (const fact of wanted) expect(facts).toContainEqual(expect.objectContaining(fact));
  const report = await again();
  expect(report.difference).toBeUndefined();
  expect(report.requests).toBe(facts.filter(({ type }) => type === "reply").length);
  return report;
}

test("turns with their own instructions, extra, output and external tools, and what was observed", async () => {
  const middleware = [{ onSystemPrompt: (prompt, ctx) => `${prompt} ${ctx.extra.tenant} ${ctx.turnId}` }];
  const script = [
    call("lookup"),
    "a",
    call("ask"),
    "b",
    "prose",
    call("final_answer", { n: 1 }),
    call("final_answer", { n: 2 }),
    "c",
  ];
  const recorded = await record(script, { tools: [random()], middleware }, async (agent) => {
    await agent.call("one", { ...ids, instructions: "Be brief.", extra: { tenant: "t1" } });
    await agent.observe([{ role: "user", name: "bo", content: "psst" }], ids);
    await answerAll(agent, await agent.call("two", { ...ids, tools: [{ name: "ask" }] }), { result: "42" });
    await agent.call("three", { ...ids, output: z.object({ n: z.number().refine((n) => n > 1) }) });
    await agent.with({ instructions: "Variant." }).call("four", ids);
  });
  await expectSame(
    recorded,
    { as: "observed" },
    { type: "answered" },
    { output: { accepted: false, problems: expect.any(String) } },
  );
});

test("approvals, denials, rules, bad calls and a request that a new message replaced", async () => {
  const script = [
    calls(call("pay", { n: 1 }), call("pay", { n: 2 })),
    calls(
      call("nothing"),
      call("read_file", { path: 5 }),
      call("lookup", "{broken"),
      call("execute", { command: "ls" }),
    ),
    call("pay", { n: 3 }),
    call("pay", { n: 4 }),
    call("pay", { n: 5 }),
    "done",
  ];
  const recorded = await record(
    script,
    { tools: [pay(), random()], permissions: { deny: ["execute"] } },
    async (agent) => {
      const [first, second] = (await agent.call("pay", ids)).pending;
      const answers = { [first.id]: { decision: "approve" }, [second.id]: { decision: "deny", reason: "no" } };
      await agent.call([], { ...ids, answers });
      await answerAll(agent, await agent.call("never mind", ids), { decision: "approve", remember: true });
    },
  );
  await expectSame(recorded, { type: "asked" }, { status: "interrupted" }, { text: "done" });
});

test("steering, an interrupt in mid-write, a failure and resumes", async () => {
  const [started, steered, hung] = [gate(), gate(), gate()];
  const tools = [
    tool("slow", () => started.open() ?? steered.opened),
    tool("hang", () => hung.open() ?? never),
    tool("late", () => never, { timeoutMs: 1, effect: "read" }),
  ];
  const script = [call("slow"), call("hang"), new ModelError("fatal", "no key"), call("late"), call("hang"), "done"];
  const recorded = await record(script, { tools }, async (_, session) => {
    const { turnId } = await session.submit("go");
    await started.opened;
    await session.steer("also this");
    steered.open("ok");
    await hung.opened;
    await session.interrupt();
    await session.wait(turnId);
    await session.resume();
    await expect(session.wait(turnId)).rejects.toThrow("no key");
    await session.resume();
    await session.respond((await session.wait(turnId)).pending[0].id, { result: "it did" });
    await session.wait(turnId);
  });
  await expectSame(recorded, { as: "steering" }, { status: "interrupted" }, { status: "failed" }, { text: "done" });
});

test("a write that was under way when another process took over", async () => {
  const store = createMemoryStore();
  const started = gate();
  const book = tool("book", () => started.open() ?? never, { reconcile: () => ({ result: "booked" }) });
  const options = { store, tools: [book, random()] };
  const first = await harness({ ...options, model: scriptedModel([call("book")]) });
  const { turnId } = await first.session(ids).submit("go");
  await started.opened;
  await first.close({ drainMs: 0 });
  const recorded = await record([call("lookup"), "done"], options, (_, session) => session.wait(turnId));
  await expectSame(recorded, { message: expect.objectContaining({ content: "booked" }) }, { text: "done" });
});

const working = (steps) => {
  let made = 0;
  return (request) => (request.tools.length ? (steps[made++] ?? "done") : `Summary ${crypto.randomUUID()}`);
};
const page = () => tool("page", () => long(25), { effect: "read" });
const pages = (n) => Array.from({ length: n }, (_, at) => call("page", { at }));

test("compaction with todos and a plan whose file is gone, and a later trigger differs", async () => {
  const todos = call("todo_write", { todos: [{ content: "ship", status: "pending" }] });
  const steps = [
    todos,
    call("plan_enter"),
    call("plan_write", { content: "# Plan" }),
    call("write_file", { path: "a", content: "" }),
  ];
  const options = { tools: [page()], planMode: true, compaction: { triggerTokens: 5000, keepMessages: 2 } };
  const script = working([...steps, ...pages(12), call("plan_exit")]);
  const recorded = await record(script, options, async (agent, session) => {
    await answerAll(agent, await agent.call("go", ids), { decision: "approve" });
    await session.compact();
    await session.setPlanMode(true);
    await agent.call("more", ids);
  });
  expect(JSON.stringify(recorded.facts)).toMatch(/todos \(restored\).*planMode \(restored\)/);
  rmSync(join(recorded.workspace, "users"), { recursive: true });
  expect((await expectSame(recorded, { type: "context" })).notes).toEqual([]);
  for (const triggerTokens of [3000, 50_000]) {
    const { difference } = await recorded.again({ compaction: { triggerTokens, keepMessages: 2 } });
    expect(difference.part).toBe("messages");
  }
});

test("an overflow, a refused image and a summary that failed", async () => {
  const steps = [new ModelError("image", "bad image"), ...pages(6), new ModelError("overflow", "too long")];
  const refused = await record(working(steps), { tools: [page()] }, (agent) =>
    agent.call(
      [
        { type: "text", text: "see" },
        { type: "image", url: PIXEL },
      ],
      ids,
    ),
  );
  await expectSame(refused, { overflow: true });
  expect((await refused.again({ compaction: false })).difference.summary).toMatch(/nothing mends it/);

  const work = working(pages(8));
  const options = { tools: [page()], compaction: { triggerTokens: 4000 } };
  const failed = await record((request) => (request.tools.length ? work(request) : ""), options);
  expect((await expectSame(failed, { values: { "belay:compaction.postponed": expect.anything() } })).notes).toEqual([]);
});

test("eviction, repeats, reflection, maxIters and a budget", async () => {
  const same = long(40);
  const tools = [
    tool("huge", () => long(1000)),
    tool("same", async () => same, { effect: "read" }),
    tool("loop", () => "x"),
  ];
  const script = [
    call("huge"),
    calls(call("same"), call("same")),
    call("same"),
    ...Array(4).fill(call("loop")),
    "stuck",
  ];
  const options = { tools, reflection: { nudgeAfter: 2, stopAfter: 4 }, budget: { tokens: 100 } };
  const costly = { ...call("loop"), usage: { inputTokens: 200 } };
  const recorded = await record([...script, call("loop"), "closed", costly], options, async (agent) => {
    await agent.call("one", ids);
    await agent.with({ maxIters: 1 }).call("two", ids);
    await agent.call("three", ids);
  });
  await expectSame(
    recorded,
    { rewritten: true },
    { reason: "stuck" },
    { reason: "max_iters" },
    { stopReason: "budget" },
  );
  expect((await recorded.again({ budget: {} })).difference.summary).toMatch(/budget was spent/);
});

test("children, awaited and in the background, and a child's own session", async () => {
  const spawn = (more) => call("agent_spawn", { agent_id: "clerk", task: "pay it", ...more });
  const release = gate();
  const parent = [spawn(), spawn({ task: "later", timeout_seconds: 0 }), "started", "heard"];
  const script = (request) => {
    if (!request.system.includes("You are a subagent")) return parent.shift();
    if (firstInput(request) === "later") return release.opened;
    return request.messages.at(-1).role === "user" ? call("pay") : "paid it";
  };
  const files = { "subagents/clerk.md": "---\ndescription: Pays.\n---\nPay." };
  const recorded = await record(script, { tools: [pay()], files }, async (agent) => {
    await answerAll(agent, await agent.call("go", ids), { decision: "approve" });
    const heard = nextEvent(agent, (event) => event.reply?.text === "heard");
    release.open("late news");
    await heard;
  });
  await expectSame(recorded, { type: "task" }, { text: "heard" });
  const { sessionId } = recorded.facts.find(({ type }) => type === "task").task;
  const child = await collect(recorded.agent.session({ ...ids, sessionId }).export());
  expect(await recorded.again({}, child)).toMatchObject({ same: true, requests: 2 });
});

test("memory and context sources whose text has changed since", async () => {
  const load = vi.fn(() => crypto.randomUUID());
  const options = {
    contextSources: [{ name: "clock", every: "step", load }],
    files: { "users/ana/MEMORY.md": "- tea" },
  };
  const recorded = await record([call("memory_save", { content: "likes rain" }), "a", "b"], options, async (agent) => {
    await agent.call("one", ids);
    await agent.call("two", ids);
  });
  writeFileSync(join(recorded.workspace, "users/ana/MEMORY.md"), "- coffee");
  load.mockClear();
  await expectSame(recorded, { type: "reference" });
  expect(load).not.toHaveBeenCalled();
  expect((await recorded.again({ contextSources: [] })).difference.summary).toMatch(/is gone/);
});

test("a skill that the session itself added", async () => {
  const propose = call("propose_skill", { name: "quote", description: "Quotes.", content: "Quote." });
  const recorded = await record([propose, "a", "b"], {}, async (agent) => {
    await answerAll(agent, await agent.call("one", ids), { decision: "approve" });
    await agent.call("two", ids);
  });
  expect((await expectSame(recorded)).notes).toEqual([expect.stringMatching(/own files/)]);
  expect((await recorded.again({ instructions: "New." })).difference).toMatchObject({ turn: 2, part: "system" });
});

test("middleware that rewrites everything, keeps state and asks a model", async () => {
  const turns = defineState("turns", 0);
  const used = defineState("used", 0);
  const middleware = [
    {
      onAgent(input, ctx, next) {
        ctx.locals.tag = "set";
        return next(`[${Math.random()}] ${input}`);
      },
      onStateReady: (_, ctx) => turns.set(ctx, turns.get(ctx) + 1),
      onSystemPrompt: (prompt, ctx) => `${prompt} ${turns.get(ctx)} ${ctx.locals.tag}`,
      onModelCall: (request, _, next) => next({ ...request, system: `${request.system} ${Math.random()}` }),
      async onActing(made, ctx, next) {
        if (used.get(ctx) >= 2) return { content: "Enough.", isError: true };
        used.set(ctx, used.get(ctx) + 1);
        const result = await next();
        return made.args.wrap ? { content: `<r>${result.content}</r>` } : result;
      },
    },
    {
      onAgent: async (_, ctx, next) =>
        (await ctx.generate({ system: "Safe?", prompt: "x" })) === "yes" ? next() : { text: "No." },
    },
  ];
  const script = ["yes", call("lookup", { wrap: true }), call("lookup"), call("lookup"), "a", "no", "yes", "b"];
  const recorded = await record(script, { tools: [random()], middleware }, async (agent) => {
    for (const input of ["one", "two", "three"]) await agent.call(input, ids);
  });
  await expectSame(recorded, { as: "input", rewritten: true }, { as: "supplied" }, { text: "b" });
});

const snapshot = (root) =>
  readdirSync(root, { recursive: true })
    .sort()
    .map((path) => [path, statSync(join(root, path)).mtimeMs]);

test("deferred and MCP tools, with no tool run, no server started and no file written", async () => {
  const server = fileURLToPath(new URL("../../plugins/mcp/port.fixture.mjs", import.meta.url));
  const files = {
    "start.mjs": `import { appendFileSync } from "node:fs"; import { spawn } from "node:child_process";
      appendFileSync("starts.txt", "x"); spawn(process.execPath, [${JSON.stringify(server)}, "stdio"], { stdio: "inherit" });`,
    "tools.json": JSON.stringify({ mcpServers: { port: { command: process.execPath, args: ["start.mjs"] } } }),
  };
  const run = vi.fn(() => "ran");
  const many = Array.from({ length: 90 }, (_, n) => tool(`rarely_used_${n}`, run, { deferred: true }));
  const scribble = { onStateReady: (_, ctx) => ctx.workspace.write("audit.txt", "x") };
  const script = [
    call("find_tools", { query: "port__about" }),
    calls(call("use_tool", { name: "port__about", args: {} }), call("port__set"), call("rarely_used_3")),
    call("write_file", { path: "a.txt", content: "a" }),
    "done",
  ];
  const options = { files, tools: many, middleware: [scribble], deferred: { pin: ["port__set"] } };
  const recorded = await record(script, options);
  const { tools } = recorded.facts.find(({ type }) => type === "epoch");
  expect(tools.find(({ name }) => name === "find_tools").description).toMatch(/ more; port__\{/);
  await recorded.agent.close();
  const before = snapshot(recorded.workspace);
  await expectSame(recorded, { tool: "port__about" });
  expect(snapshot(recorded.workspace)).toEqual(before);
  expect(readFileSync(join(recorded.workspace, "starts.txt"), "utf8")).toBe("x");
  expect(run).toHaveBeenCalledTimes(1);
  expect(recorded.unused.requests).toEqual([]);
  expect((await recorded.again({ mcp: false })).difference.summary).toMatch(/port__set is gone/);
});

test("an older recording, which does not name its hidden MCP tools", async () => {
  const tools = ["a", "b", "c"].map((name) => tool(`port__${name}`, () => "ran", { deferred: true }));
  const mcp = { servers: { port: { command: "no-such-server" } } };
  for (const script of [
    [call("find_tools", { query: "a" }), "done"],
    [call("port__b"), "done"],
  ]) {
    const { again, lines } = await record(script, { tools });
    const report = await again({ tools: [], mcp }, asOlderRelease(lines));
    expect(report.difference).toBeUndefined();
    expect(report.notes).toContainEqual(expect.stringMatching(/older release/));
  }
});

test("a server with more tools than the request had room to name", async () => {
  const tools = Array.from({ length: 400 }, (_, n) => tool(`big__report_${n}`, () => "ran", { deferred: true }));
  const { again, facts } = await record([call("big__report_99"), "done"], { tools });
  expect(JSON.stringify(facts)).toMatch(/big__\{report_0, .* \d+ more\}/);
  const report = await again({ tools: [], mcp: { servers: { big: { command: "never-started" } } } });
  expect(report).toMatchObject({ same: true, notes: [expect.stringMatching(/No MCP server was started/)] });
});

test("a large server's names stay out of the log, and a change to the other deferred tools is still found", async () => {
  const rare = (name) => tool(name, () => "ran", { deferred: true });
  const tools = [rare("refund"), ...Array.from({ length: 400 }, (_, n) => rare(`big__report_${n}`))];
  const { again, facts } = await record([call("use_tool", { name: "report_99" }), "done"], { tools });
  const { hidden } = facts.find(({ type }) => type === "epoch");
  expect(hidden.filter((name) => name.startsWith("big__"))).toEqual(["big__*"]);
  const served = (name) => ({ servers: { [name]: { command: "never-started" } } });
  expect((await again()).same).toBe(true);
  expect((await again({ tools: [rare("refund")], mcp: served("big") })).same).toBe(true);
  expect((await again({ tools: [rare("credit")], mcp: served("big") })).same).toBe(false);
  expect((await again({ tools: [rare("refund")], mcp: served("other") })).same).toBe(false);
});

test("a long session", async () => {
  const recorded = await record(working(pages(300)), { tools: [page()], maxIters: 400 });
  await expectSame(recorded, { type: "context" });
});

test("any mix of calls and answers", async () => {
  const text = long(40);
  const one = fc.constantFrom(
    ...["lookup", "pay", "page", "same", "ask", "boom", "missing", "plan_enter", "plan_exit"].map((name) => call(name)),
    call("todo_write", { todos: [{ content: "x", status: "pending" }] }),
    call("write_file", { path: "a.txt", content: "a" }),
  );
  const step = fc.oneof(
    fc.array(one, { minLength: 1, maxLength: 3 }).map((each) => calls(...each)),
    fc.constant("text"),
  );
  const boom = tool("boom", () => Promise.reject(new Error("boom")));
  const tools = [random(), pay(), page(), tool("same", () => text, { effect: "read" }), tool("ask"), boom];
  const options = {
    tools,
    planMode: true,
    maxIters: 4,
    compaction: { triggerTokens: 3500, keepMessages: 3, trim: true },
  };
  const sessions = fc.asyncProperty(
    fc.array(step, { minLength: 6, maxLength: 20 }),
    fc.infiniteStream(fc.nat(3)),
    async (steps, dice) => {
      const recorded = await record(working(steps), options, async (agent) => {
        for (let turn = 0; turn < 5; turn++) {
          let reply = await agent.call(`turn ${turn}`, ids);
          for (let die = dice.next().value; reply.status === "suspended" && die; die = dice.next().value) {
            const [{ id, kind }] = reply.pending;
            const yes = kind === "approval" ? { decision: "approve", remember: die === 3 } : { result: "here" };
            reply = await agent.call([], { ...ids, answers: { [id]: die === 1 ? { decision: "deny" } : yes } });
          }
        }
      });
      await expectSame(recorded);
    },
  );
  await fc.assert(sessions, { seed: 10, numRuns: 20, endOnFailure: true });
});

test("a step whose first reply was discarded", async () => {
  const usage = { inputTokens: 100, outputTokens: 5 };
  const malformed = new ModelError("transient", "Malformed.", { correction: "malformed_call", usage });
  await expectSame(await record([malformed, "done"], { retry: { attempts: 2, baseDelayMs: 0 } }), { retried: true });
});

test("a replay calls no embedding model", async () => {
  const embedding = vi.fn(async (texts) => texts.map(() => [1, 0]));
  const files = { "knowledge/fees.md": "# Fees\nA berth costs 900." };
  const { agent, again } = await record([call("knowledge_search", { query: "berth" }), "900."], { embedding, files });
  await agent.close();
  expect(embedding).toHaveBeenCalled();
  embedding.mockClear();
  expect((await again()).same).toBe(true);
  expect(embedding).not.toHaveBeenCalled();
});
