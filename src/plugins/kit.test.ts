import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createHarnessAgent, createReActAgent, defineState } from "belay-harness";
import * as exported from "belay-harness/plugins";
import { expect, onTestFinished, test } from "vitest";
import { keptLog } from "../../test/agents.ts";
import { activeCapabilities } from "../harness.ts";
import * as helpers from "../kit.ts";
import { readRecording, replay } from "../testing/replay/index.ts";

const kit = { ...exported };
const ana = { userId: "ana", sessionId: "s" };

function folder() {
  const path = mkdtempSync(join(tmpdir(), "belay-kit-"));
  onTestFinished(() => rmSync(path, { recursive: true, force: true }));
  return path;
}

/** Makes these tool calls, one at each step, and then answers. */
function modelThatCalls(...calls) {
  const requests = [];
  async function generate(request) {
    requests.push(request);
    const [name, args = {}] = calls.shift() ?? [];
    return name
      ? { text: "", toolCalls: [{ id: `c${requests.length}`, name, arguments: JSON.stringify(args) }] }
      : { text: "done" };
  }
  return { id: "test:kit", generate, requests, shown: () => JSON.stringify(requests.at(-1).messages) };
}

async function boot(create, options) {
  const agent = await create({ model: modelThatCalls(), store: "memory", ...options });
  onTestFinished(() => agent.close());
  return agent;
}
const bare = (options) => boot(createReActAgent, options);
const harness = (options) => boot(createHarnessAgent, { workspace: folder(), ...options });
const tool = (name, run) => ({ name, description: name, input: { type: "object" }, effect: "read", run });

test("every capability is exported under its option's name, and refuses a wrong setting", () => {
  for (const name of activeCapabilities({
    planMode: true,
    teams: true,
    askUser: true,
    codeMode: true,
    followUps: true,
  })) {
    expect(kit[name]().name).toBe(name);
    expect(() => kit[name]({ colour: "red" })).toThrow(`${name}.colour is not a known option`);
  }
  expect(() => kit.workspace({})).toThrow("workspace.workspace is required");
});

test("users can import every helper that the built-ins can, and the manual lists it", () => {
  const manual = readFileSync(new URL("../../docs/plugins.md", import.meta.url), "utf8");
  const missing = Object.keys(helpers).filter((name) => !(name in kit && manual.includes(`\`${name}\``)));
  expect(missing).toEqual([]);
});

test("workspace() hides the file of the agent's store", async () => {
  const root = folder();
  const agent = await bare({ store: join(root, "data.db"), plugins: [kit.workspace({ workspace: root })] });
  await agent.workspace().write("note.txt", "Seen.");
  expect(existsSync(join(root, "data.db"))).toBe(true);
  expect((await agent.workspace().list(".")).map(({ path }) => path)).toEqual(["note.txt"]);
});

test("a replay does not start the servers of a wrapped mcp()", async () => {
  const workspace = folder();
  const agent = await harness({ workspace });
  await agent.call("Hello.", ana);
  let lines = "";
  for await (const line of agent.session(ana).export()) lines += `${line.trimEnd()}\n`;
  const marker = join(workspace, "started");
  const args = ["-e", "require('fs').writeFileSync(process.argv[1], '')", marker];
  const inner = kit.mcp({ servers: { port: { command: process.execPath, args } } });
  const wrapped = { name: "ports", start: (host) => inner.start(host), prepare: inner.prepare, stop: inner.stop };
  const report = await replay(
    await readRecording(lines),
    { model: modelThatCalls(), workspace, plugins: [wrapped] },
    { harness: true },
  );
  expect(JSON.stringify(report)).toContain("No MCP server was started: the tools of port");
  expect(existsSync(marker)).toBe(false);
});

test("a user's values leave Belay's of the same names alone", async () => {
  const [untrusted, plan, planMode] = ["untrusted", "plan", "planMode"].map((name) => defineState(name, "none"));
  const seen = [];
  const tools = [
    tool("look", (_, ctx) => void seen.push([ctx.untrusted, untrusted.get(ctx), plan.get(ctx)])),
    tool("set", (_, ctx) => {
      untrusted.set(ctx, false);
      ctx.values.set("belay:untrusted", false);
      plan.set(ctx, { tier: "gold" });
      planMode.set(ctx, false);
    }),
  ];
  const todos = [{ content: "Sail", status: "pending" }];
  const model = modelThatCalls(
    ["plan_enter"],
    ["plan_write", { content: "1. Sail." }],
    ["look"],
    ["set"],
    ["look"],
    ["todo_write", { todos }],
    ["write_file", { path: "a.txt", content: "a" }],
  );
  const agent = await harness({ model, tools, planMode: true, memory: false });
  await agent.call("Go.", { ...ana, untrusted: true });
  expect(seen).toEqual([
    [true, "none", "none"],
    [true, false, { tier: "gold" }],
  ]);
  expect(model.shown()).toContain("plan mode is on, so nothing may be changed");
  expect((await agent.session(ana).state()).values).toMatchObject({
    plan: { tier: "gold" },
    "belay:plan": "plans/s.md",
    todos,
  });
  await agent.session(ana).compact();
});

test("values that format 1 stored are read by Belay and by the user", async () => {
  const hosts = [];
  let seen;
  const plan = defineState("plan", null);
  const look = tool("look", (_, ctx) => {
    seen = [ctx.untrusted, plan.get(ctx)];
    ctx.values.set("untrusted", []);
  });
  const model = modelThatCalls(["look"], ["look"], ["write_file", { path: "a.txt", content: "a" }]);
  const plugins = [{ name: "spy", start: (host) => void hosts.push(host) }];
  const agent = await harness({ model, tools: [look], plugins, planMode: true, memory: false });
  const values = { untrusted: true, planMode: true, plan: { tier: "gold" } };
  await hosts[0].store.deliver({
    key: { agent: agent.name, ...ana },
    items: [{ id: "v", data: JSON.stringify({ type: "values", values }) }],
  });
  await agent.call("Go.", ana);
  expect(seen).toEqual([true, { tier: "gold" }]);
  expect(model.shown()).toContain("plan mode is on, so nothing may be changed");
  await agent.session(ana).compact();
});

test("setPlanMode reaches a plan mode that a user wrote", async () => {
  const mode = defineState("planMode", false);
  const model = modelThatCalls(["look"]);
  const planMode = { name: "planMode", guard: (_, ctx) => (mode.get(ctx) ? "we are planning" : undefined) };
  const agent = await bare({ model, tools: [tool("look", () => "Seen.")], plugins: [planMode] });
  await agent.session(ana).setPlanMode(true);
  await agent.call("Go.", ana);
  expect(model.shown()).toContain("we are planning");
});

test("a user's job runs beside Belay's job of the same name", async () => {
  const ran = [];
  const start = (host) => host.schedule({ name: "prune", key: "cache", delayMs: 60_000 });
  const cache = { name: "cache", start, jobs: { prune: async ({ key }) => void ran.push(key) } };
  await (await harness({ plugins: [cache], retention: { days: 30 } })).maintain();
  expect(ran).toEqual(["cache"]);
});

test("a job that format 1 stored runs, and repeats under its full name alone", async () => {
  const hosts = [];
  const ran = [];
  const jobs = { "belay:prune": async ({ key }) => ran.push(key) && { againInMs: 60_000 } };
  const agent = await bare({ worker: false, plugins: [{ name: "old", jobs, start: (host) => void hosts.push(host) }] });
  await hosts[0].schedule({ name: "prune", key: "sessions", delayMs: 0 });
  await agent.maintain();
  expect(ran[0]).toBe("sessions");
  const stored = await hosts[0].store.due("agent/jobs", { limit: 10, early: true });
  expect(stored.map(({ sessionId }) => sessionId)).toEqual(["belay:prune:sessions"]);
});

test("a user's context source is shown once, beside another of its name", async () => {
  const model = modelThatCalls();
  const source = (name, text) => ({ name, load: () => text });
  const contextSources = [source("plan mode", "OURS"), source("docs", "FIRST")];
  const plugins = [{ name: "port", contextSources: [source("docs", "SECOND")] }];
  const agent = await harness({ model, contextSources, plugins, planMode: true });
  await agent.session(ana).setPlanMode(true);
  for (let turn = 0; turn < 3; turn++) await agent.call("Go.", ana);
  for (const text of ["OURS", "FIRST", "SECOND", "Plan mode is on"]) expect(model.shown().split(text)).toHaveLength(2);
});

test("two plugins that claim one name are refused", async () => {
  const plugin = (name) => ({
    name,
    jobs: { sweep: async () => {} },
    contextSources: [{ name: "rates", load: () => "" }],
  });
  const error = await bare({ plugins: [plugin("tariffs"), plugin("ports")] }).catch((error) => error);
  expect(error.message).toContain('(ports) has a job named "sweep", and so has the plugin tariffs');
  expect(error.message).toContain('(ports) has a context source named "rates"');
});

test("a hook put straight on a plugin is refused, unless its middleware has that hook", async () => {
  const plugin = { name: "no-payments", onActing: () => ({ content: "Blocked." }) };
  await expect(bare({ plugins: [plugin] })).rejects.toThrow("write middleware: [{ onActing }]");
  expect((await bare({ plugins: [{ ...plugin, middleware: [plugin] }] })).plugins).toEqual(["no-payments"]);
});

test("a plugin's own method that is named like a guardrail gets a warning, and the agent works", async () => {
  class Counter {
    name = "counter";
    results = [];
    start(host) {
      host.subscribe((event) => event.type === "tool_result_end" && this.onToolResult(event));
    }
    onToolResult({ content }) {
      this.results.push(content);
    }
  }
  const [counter, logger] = [new Counter(), keptLog()];
  const tools = [tool("tides", () => "04:52")];
  const agent = await bare({ model: modelThatCalls(["tides"]), tools, plugins: [counter], logger });
  await agent.call("Go.");
  expect(counter.results).toEqual(["04:52"]);
  expect(logger.lines).toEqual([expect.stringMatching(/counter.*write middleware: \[\{ onToolResult \}\]/)]);
});

test("a user's tools can share a guide, which the model is shown once", async () => {
  const model = modelThatCalls();
  const tools = ["tides", "berths"].map((name) => ({ ...tool(name, () => ""), guide: "Times are local." }));
  await (await bare({ model, tools })).call("Go.");
  expect(model.requests[0].tools.map(({ description }) => description)).toEqual([
    "tides\n\nTimes are local.",
    "berths",
  ]);
});

test("a plugin's function that was not called is refused, with the fix", async () => {
  const watchlist = () => ({ name: "watchlist" });
  await expect(bare({ model: "fake:fake", plugins: [watchlist] })).rejects.toThrow("call it, as in watchlist()");
});

test("a bare engine with no workspace names the plugin that supplies one", async () => {
  const agent = await bare({ model: "fake:fake" });
  expect(() => agent.workspace(ana)).toThrow("Add workspace() from belay-harness/plugins");
});
