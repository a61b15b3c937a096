import { scriptedModel } from "belay-harness/testing";
import { describe, expect, test } from "vitest";
import {
  ana,
  byHistory,
  call,
  calls,
  collect,
  harness as defaultHarness,
  gate,
  keptLog,
  never,
  nextEvent,
  ofType,
  react,
  said,
  sqliteFile,
  tool,
} from "../../../test/agents.ts";
import { folder } from "../../../test/folder.ts";
import { readProfile } from "./profile.ts";

// Without the clock, a request holds only what was said.
const harness = (options) => defaultHarness({ clock: false, ...options });
const clerk = (frontMatter = "") =>
  folder({ "subagents/clerk.md": `---\ndescription: Books containers\n${frontMatter}---\nYou are the clerk.\n` });
const spawn = (rest = {}) => call("agent_spawn", { agent_id: "clerk", task: "Book B1.", ...rest });
const isChild = ({ system }) => system.includes("You are the clerk.");
const usage = { inputTokens: 100 };
const lastResult = (request) => said(request, "tool").at(-1);
const idIn = (request) =>
  said(request, "tool")
    .join()
    .match(/id ([^)]+)\)/)[1];
const parentsEnd = (agent) => nextEvent(agent, ({ type, sessionId }) => type === "agent_end" && sessionId === "s1");
const childAsks = (agent) =>
  nextEvent(agent, ({ type, sessionId }) => type === "model_call_start" && sessionId !== "s1");

/** One model for both, whose scripts may hold functions of the request. */
function family(parent, child) {
  const model = scriptedModel(async (request) => {
    const entry = byHistory(isChild(request) ? child : parent)(request);
    const reply = await (typeof entry === "function" ? entry(request) : entry);
    return reply instanceof Error ? reply : { usage, ...(typeof reply === "string" ? { text: reply } : reply) };
  });
  return {
    model,
    parent: () => model.requests.filter((request) => !isChild(request)),
    child: () => model.requests.filter(isChild),
  };
}

test("a child has a fresh context, its own tools and steps, and its caller's user, room and locals", async () => {
  const { model, parent, child } = family([spawn(), "All done."], [calls(call("look"), call("pay")), "Booked."]);
  const seen = [];
  const tools = ["look", "pay"].map((name) =>
    tool(name, (_, ctx) => seen.push([name, ctx.userId, ctx.locals, ctx.workspace.id])),
  );
  const agent = await harness({
    model,
    tools,
    concurrency: 1,
    isolation: "session",
    workspace: clerk("tools: look\nsteps: 1\n"),
  });
  const events = await collect(agent.streamEvents("A secret. Book B1.", { ...ana, locals: "token" }));
  expect([said(child()[0]), child()[0].tools.map(({ name }) => name), child()[1].toolChoice]).toEqual([
    ["Book B1."],
    ["look"],
    "none",
  ]);
  expect(seen).toEqual([["look", "ana", "token", agent.workspace(ana).id]]);
  expect(lastResult(parent()[1])).toMatch(/Booked\.\n\(It stopped early: max_iters/);
  expect(events.at(-2).reply.usage.inputTokens).toBe(400);
  const inner = ofType(events, "subagent").map(({ event }) => event.type);
  expect([
    inner[0],
    inner.includes("text_delta"),
    inner.filter((type) => /agent_(start|end)/.test(type)).length,
  ]).toEqual(["agent_start", true, 2]);
  expect((await agent.sessions({ userId: "ana" })).map(({ sessionId }) => sessionId)).toEqual(["s1"]);
});

test("children of one step run together, up to maxConcurrent", async () => {
  const all = gate();
  let waiting = 0;
  const { model, parent } = family(
    [calls(spawn(), spawn(), spawn(), spawn()), "All done."],
    [() => (++waiting === 3 ? all.open("ok") : undefined) ?? all.opened],
  );
  await (await harness({ model, workspace: clerk(), subagents: { maxConcurrent: 3 } })).call("Go.", ana);
  expect(
    said(parent()[1], "tool")
      .map((text) => /answered|at most 3/.exec(text)[0])
      .sort(),
  ).toEqual(["answered", "answered", "answered", "at most 3"]);
});

test("agent_send continues a child, which is still that subagent", async () => {
  const send = (request) => call("agent_send", { id: idIn(request), message: "And B2." });
  const { model, parent, child } = family([spawn(), send, "All done."], ["B1 booked.", "B2 booked."]);
  await (await harness({ model, workspace: clerk() })).call("Go.", ana);
  expect([said(child()[1]), lastResult(parent()[2])]).toEqual([
    ["Book B1.", "B1 booked.", "And B2."],
    expect.stringMatching(/B2 booked/),
  ]);
});

test("a runaway child is stopped by its parent's budget", async () => {
  const { model, child } = family([spawn(), "All done."], [call("look")]);
  const reply = await (await harness({ model, workspace: clerk(), reflection: false, budget: { tokens: 350 } })).call(
    "Go.",
    ana,
  );
  expect([reply.stopReason, child().length]).toEqual(["budget", 3]);
});

test.each([
  ["an unknown id", spawn({ agent_id: "nobody" }), /These exist: general, clerk/],
  ["a child that fails", spawn(), /failed: .*no key/],
  ["an unknown child", call("task_output", { id: "x" }), /spawned none/],
])("%s is a result that the model reads", async (_, step, expected) => {
  const { model, parent } = family([step, "Sorry."], [new Error("no key")]);
  await (await harness({ model, workspace: clerk() })).call("Go.", ana);
  expect(parent()[1].messages.at(-1)).toMatchObject({ isError: true, content: expect.stringMatching(expected) });
});

test("a grandchild has no tool that its parent lacks, and cannot nest further", async () => {
  const general = call("agent_spawn", { agent_id: "general", task: "Deeper." });
  const { model, child } = family([spawn(), "All done."], [general, "Back."]);
  await (await harness({ model, workspace: clerk("tools: Read, Task\n") })).call("Go.", ana);
  const deepest = child().filter((request) => said(request)[0] === "Deeper.");
  expect([deepest[0].tools.map(({ name }) => name), lastResult(deepest[1])]).toEqual([
    ["read_file", "agent_spawn"],
    expect.stringMatching(/only 2 deep/),
  ]);
});

test("a child keeps a variant's rules, and a remote user's lack of a shell", async () => {
  const { model, child } = family(
    [spawn(), "All done."],
    [calls(call("pay"), call("execute", { command: "true" })), "Tried."],
  );
  const agent = await harness({
    model,
    workspace: clerk(),
    tools: [tool("pay", () => "paid")],
    permissions: { mode: "bypass" },
  });
  await agent.with({ permissions: { deny: ["pay"] } }).call("Go.", { ...ana, untrusted: true });
  expect(said(child()[1], "tool")).toEqual([expect.stringMatching(/denied/), expect.stringMatching(/denied/)]);
});

describe("in the background", () => {
  test.each([0, 0.01])("after a time-out of %s s, a child's result starts a turn, once", async (seconds) => {
    const slow = gate();
    const { model, parent } = family([spawn({ timeout_seconds: seconds }), "Started.", "Finished."], [slow.opened]);
    const agent = await harness({ model, workspace: clerk() });
    expect((await agent.call("Go.", ana)).text).toBe("Started.");
    const ended = parentsEnd(agent);
    slow.open("B1 is booked.");
    await ended;
    await agent.call("More?", ana);
    expect(
      said(parent().at(-1))
        .join()
        .match(/B1 is booked/g),
    ).toHaveLength(1);
    expect((await agent.session(ana).status()).usage.inputTokens).toBe(500);
  });

  test.each([
    ["task_output", "B1 is booked.", /B1 is booked/],
    ["task_cancel", never, /being stopped/],
  ])("%s takes the place of that turn", async (name, answer, expected) => {
    const { model, parent } = family(
      [spawn({ timeout_seconds: 0 }), (request) => call(name, { id: idIn(request) }), "Done."],
      [answer],
    );
    const agent = await harness({ model, workspace: clerk() });
    await Promise.all([
      agent.call("Go.", ana),
      nextEvent(agent, ({ type, event }) => type === "subagent" && event.type === "agent_end"),
    ]);
    await agent.call("More?", ana);
    expect([lastResult(parent()[2]), said(parent().at(-1), "user")]).toEqual([
      expect.stringMatching(expected),
      ["Go.", "More?"],
    ]);
  });

  test("a child's approval shows at its idle parent", async () => {
    const { model } = family([spawn({ timeout_seconds: 0 }), "Started.", "Finished."], [call("pay"), "Paid."]);
    const agent = await harness({ model, workspace: clerk(), tools: [tool("pay", () => "paid", { approval: true })] });
    await Promise.all([
      agent.call("Go.", ana),
      nextEvent(agent, ({ type, sessionId }) => type === "input_required" && sessionId === "s1"),
    ]);
    const [request] = await agent.session(ana).pending();
    await Promise.all([parentsEnd(agent), agent.session(ana).respond(request.id, { decision: "approve" })]);
    expect((await agent.session(ana).transcript()).at(-1).content).toBe("Finished.");
  });
});

test("two children's approvals suspend the parent once, and are answered there after a restart", async () => {
  const { model, parent } = family(
    [calls(spawn(), spawn()), "All done."],
    [call("pay"), (request) => lastResult(request)],
  );
  const options = {
    model,
    store: sqliteFile(),
    workspace: clerk(),
    tools: [tool("pay", () => "paid", { approval: true })],
  };
  const first = await harness(options);
  const { pending } = await first.call("Go.", ana);
  await first.close();
  const answers = {
    [pending[0].id]: { decision: "approve" },
    [pending[1].id]: { decision: "deny", reason: "too dear" },
  };
  expect((await (await harness({ ...options, worker: false })).call([], { ...ana, answers })).text).toBe("All done.");
  expect(said(parent()[1], "tool")).toEqual([expect.stringMatching(/paid/), expect.stringMatching(/too dear/)]);
});

test("interrupting a parent interrupts the child that it awaits, and deleting it deletes the child", async () => {
  const { model, parent } = family([spawn(), "Later."], [never]);
  const agent = await harness({ model, workspace: clerk(), concurrency: 1 });
  const session = agent.session(ana);
  const [asked, { turnId }] = await Promise.all([childAsks(agent), session.submit("Go.")]);
  await session.interrupt();
  const child = agent.session({ ...ana, sessionId: asked.sessionId });
  expect([(await session.wait(turnId)).status, (await child.wait(asked.turnId)).status]).toEqual([
    "interrupted",
    "interrupted",
  ]);
  await agent.call("More?", ana);
  expect(said(parent().at(-1), "user")).toEqual(["Go.", "More?"]);
  await session.delete();
  expect(await child.transcript()).toEqual([]);
});

test("a subagent in code has its own model and tools", async () => {
  const own = scriptedModel([call("stamp"), "Stamped."]);
  const agents = { clerk: { description: "Stamps.", model: own, tools: [tool("stamp", () => "ink")] } };
  const model = scriptedModel([spawn(), "All done."]);
  await (await harness({ model, subagents: { agents } })).call("Go.", ana);
  expect([model.requests[0].system, lastResult(own.requests[1])]).toEqual([
    expect.stringMatching(/- clerk: Stamps\./),
    "ink",
  ]);
});

test("a foreign agent is a child that counts as a write", async () => {
  const theirs = scriptedModel(() => ({ text: "From afar.", usage }));
  const subagents = { agents: [await react({ name: "clerk", model: theirs })] };
  const model = scriptedModel([
    spawn(),
    (request) => call("agent_send", { id: idIn(request), message: "More." }),
    "Done.",
    spawn(),
    "Done.",
  ]);
  const agent = await harness({ model, subagents });
  expect((await agent.call("Go.", ana)).usage.inputTokens).toBe(200);
  expect(said(theirs.requests[1])).toEqual(["Book B1.", "From afar.", "More."]);
  await agent.with({ permissions: { mode: "explore" } }).call("Go.");
  expect(lastResult(model.requests[4])).toMatch(/denied/);
});

describe("a subagent's file", () => {
  test.each([
    ["tools: [look, pay]", { tools: ["look", "pay"] }],
    ["tools: look, pay", { tools: ["look", "pay"] }],
    ["tools:\n  look: true\n  pay: false", { tools: ["look"], without: ["pay"] }],
    ["tools:\n  bash: false", { tools: undefined, without: ["bash", "execute"] }],
    ["tools: Grep, Bash(git:*), mcp__port", { tools: ["Grep", "grep_files", "Bash", "execute", "port__*"] }],
    ["tools: []", { tools: [] }],
    ["Model: inherit\nSteps: '7'", { model: undefined, steps: 7 }],
  ])("with %j is read as meant", async (line, expected) => {
    const source = `---\ndescription: Do x: then y\n${line}\n---\nBody.`;
    expect(await readProfile("a", source)).toMatchObject({
      description: "Do x: then y",
      instructions: "Body.",
      ...expected,
    });
  });

  test("that is broken, or names an unknown model, is a warning, and the rest load", async () => {
    const workspace = folder({
      "subagents/clerk.MD": Buffer.from(
        "\ufeff---\r\ndescription: 订舱\r\nmodel: sonnet\r\n---\r\nYou are the clerk.",
        "utf16le",
      ),
      "subagents/broken.md": "---\ndescription: x\nsteps: many\n---\n",
      "subagents/README.md": "One file each.",
      "subagents/.gitkeep": "",
      "users/bo/subagents/private.md": "---\ndescription: Bo's\n---\n",
    });
    const [{ model, parent, child }, logger] = [family([spawn(), "Done."], ["Booked."]), keptLog()];
    await (await harness({ model, workspace, logger })).call("Go.", ana);
    expect([parent()[0].system.match(/^- .*/gm), child().length]).toEqual([
      ["- general: has your tools", "- clerk: 订舱"],
      1,
    ]);
    expect(logger.lines).toEqual([
      expect.stringMatching(/broken\.md is skipped: steps/),
      expect.stringMatching(/clerk\.MD uses its parent's model/),
    ]);
  });
});
