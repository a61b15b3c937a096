import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { assertReplay, scriptedModel } from "belay-harness/testing";
import { expect, test } from "vitest";
import { call, collect, react, tool } from "../../../test/agents.ts";
import { diffOf } from "./difference.ts";
import { asOlderRelease, ids, record } from "./record.fixture.ts";

const lookup = (more = {}) => tool("lookup", () => "card 4111", more);
const spending = { ...call("lookup"), usage: { inputTokens: 500 } };
const twoTurns = () =>
  record(
    ["hello", spending, call("lookup"), "done"],
    { instructions: "Be kind.", tools: [lookup()] },
    async (agent) => {
      await agent.call("hi", ids);
      await agent.call("look", ids);
    },
  );
const hook = (middleware) => ({ middleware: [middleware] });
const redact = async (_, __, next) => ({ content: (await next()).content.replace(/\d/g, "#") });

test.each([
  ["instructions", { instructions: "Be curt." }, [1, 1, "system"], /-Be kind\.\n\+Be curt\./],
  ["a description", { tools: [lookup({ description: "New." })] }, [1, 1, "tools"], /lookup has changed.*\+New\./s],
  ["a capability", { todos: false }, [1, 1, "tools"], /todo_write is gone/],
  ["a rule that denies", { permissions: { deny: ["lookup"] } }, [2, 2, "messages"], /-card 4111.*\+lookup was denied/s],
  ["a new approval", { tools: [lookup({ approval: true })] }, [2, 2, "flow"], /waits for approval/],
  ["maxIters", { maxIters: 1 }, [2, 2, "flow"], /today this is the closing call/],
  ["a budget", { budget: { tokens: 100 } }, [2, 2, "flow"], /budget is spent/],
  ["reflection", { reflection: { nudgeAfter: 2 } }, [2, 3, "messages"], /is new.*2 times in a row/s],
  ["a redaction", hook({ onActing: redact }), [2, 2, "messages"], /-card 4111\n\+card ####/],
  [
    "the input",
    hook({ onAgent: (input, _, next) => next(input === "look" || input[0].content === "look" ? "see" : input) }),
    [2, 1, "messages"],
    /-look\n\+see/,
  ],
  [
    "a request",
    // The first request has two messages, the date and the input, so it stays whole.
    hook({ onReasoning: (step, _, next) => next({ ...step, messages: step.messages.slice(-2) }) }),
    [2, 1, "messages"],
    /message 1 is gone/,
  ],
  ["a cache", hook({ onModelCall: () => "cached" }), [1, 1, "flow"], /in the model's place/],
  [
    "a hook that throws",
    hook({ onSystemPrompt: (_, ctx) => ctx.locals.db.name }),
    [1, 1, "flow"],
    /turn fails: Cannot read/,
  ],
])("a change of %s is found", async (_, changes, place, words) => {
  const { same, difference } = await (await twoTurns()).again(changes);
  expect(same).toBe(false);
  expect([difference.turn, difference.step, difference.part]).toEqual(place);
  expect(`${difference.summary}\n${difference.diff}`).toMatch(words);
});

test("a new AGENTS.md differs, and another model is only noted", async () => {
  const { again, workspace } = await twoTurns();
  const report = await again({ model: "deepseek:deepseek-flash" });
  expect(report).toMatchObject({
    same: true,
    turns: 2,
    requests: 4,
    notes: [expect.stringMatching(/recorded on scripted/)],
  });
  writeFileSync(join(workspace, "AGENTS.md"), "用中文回答。");
  expect((await again()).difference.diff).toContain("+用中文回答。");
});

test("a guard that is gone is found", async () => {
  const denied = await record([call("lookup"), "no"], { tools: [lookup()], permissions: { deny: ["lookup"] } });
  expect((await denied.again({ permissions: {} })).difference.summary).toMatch(/was refused, and today it would run/);
  const asked = await record([call("lookup")], { tools: [lookup({ approval: true })] });
  expect((await asked.again({ tools: [lookup()] })).difference.summary).toMatch(
    /waited for approval, and today it does not/,
  );
});

test("a refusal is known from the log's data, and not from its words", async () => {
  const read = lookup({ effect: "read" });
  const denied = await record([call("lookup"), "no"], { tools: [read], permissions: { deny: ["lookup"] } });
  expect((await denied.again({ permissions: {} })).difference.summary).toMatch(/was refused/);

  const lookalike = hook({ onActing: async (_, __, next) => ({ ...(await next()), isError: true }) });
  const tools = [tool("lookup", () => "gate was denied: closed", { effect: "read" })];
  expect((await (await record([call("lookup"), "no"], { tools, ...lookalike })).again()).same).toBe(true);
});

test("in an older recording, a write that is allowed today differs, and a read is noted", async () => {
  const replayAllowed = async (effect) => {
    const options = { tools: [lookup({ effect })], permissions: { deny: ["lookup"] } };
    const { again, lines } = await record([call("lookup"), "no"], options);
    expect(await again({}, asOlderRelease(lines))).toMatchObject({ same: true, notes: [] });
    return again({ permissions: {} }, asOlderRelease(lines));
  };
  expect((await replayAllowed("write")).difference.summary).toMatch(/was refused/);
  expect(await replayAllowed("read")).toMatchObject({ same: true, notes: [expect.stringMatching(/older release/)] });
});

test("a sandbox is not started, and still spares a command its approval", async () => {
  const { again } = await record([call("execute", { command: "true" }), "ok"], { permissions: { mode: "bypass" } });
  expect((await again({ permissions: {}, sandbox: { kind: "container", engine: "no-such-engine" } })).same).toBe(true);
  expect((await again({ permissions: {} })).same).toBe(false);
});

test("a diff shows the place where a long line changes, and is bounded", async () => {
  const line = (word) => `${"a ".repeat(5000)}${word}${" b".repeat(5000)}`;
  const diff = await diffOf(line("old"), line("new"));
  expect(diff).toMatch(/\n-….* old .*\n\+….* new /);
  expect(diff.length).toBeLessThan(600);
  expect((await diffOf("x\n".repeat(9000), "y\n".repeat(9000))).split("\n").length).toBeLessThan(130);
});

test("assertReplay makes a test of an export, of a bare agent's too", async () => {
  const options = { instructions: "Be kind.", tools: [lookup()], model: "deepseek:deepseek-flash" };
  const agent = await react({ ...options, model: scriptedModel([call("lookup"), "done"]) });
  await agent.call("look", ids);
  const text = (await collect(agent.session(ids).export())).join("\r\n");
  await assertReplay(text, options, { harness: false });
  await expect(assertReplay(text, { ...options, instructions: "Be curt." }, { harness: false })).rejects.toThrow(
    /Differs at turn 1, step 1: the system prompt.*\+Be curt/s,
  );
  await expect(assertReplay(text.slice(0, -9), options)).rejects.toThrow(
    /cannot be replayed: line \d+ is not whole JSON/,
  );
  await agent.observe("psst", { sessionId: "quiet" });
  await expect(assertReplay(agent.session({ sessionId: "quiet" }).export(), options)).rejects.toThrow(/no reply/);
});
