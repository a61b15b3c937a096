import { scriptedModel } from "belay-harness/testing";
import { expect, test } from "vitest";
import { ana, call, react, tool } from "../../../test/agents.ts";

async function outcome(permissions, settings, args = {}, more = {}) {
  let ran = false;
  const run = () => {
    ran = true;
  };
  const agent = await react({
    model: scriptedModel([call("act", args), "ok"]),
    permissions,
    tools: [tool("act", run, settings)],
    ...more,
  });
  return (await agent.call("Go.")).status === "suspended" ? "asks" : ran ? "runs" : "denied";
}

const approval = true;
test.each([
  [{}, {}, "runs"],
  [{}, { approval }, "asks"],
  [{}, { approval: () => false }, "runs"],
  [{ allow: ["a*"] }, { approval }, "runs"],
  [{ allow: ["*"], ask: ["act"] }, {}, "asks"],
  [{ allow: ["*"], ask: ["act"], deny: ["*ct"] }, {}, "denied"],
  [{ mode: "explore", allow: ["act"] }, {}, "denied"],
  [{ mode: "explore" }, { effect: "read" }, "runs"],
  [{ mode: "explore" }, { effect: "read", readOnly: false }, "denied"],
  [{ mode: "explore" }, { readOnly: true }, "runs"],
  [{ mode: "dontAsk" }, { approval }, "denied"],
  [{ mode: "bypass", ask: ["act"] }, { approval }, "runs"],
  [{ mode: "bypass", deny: ["act"] }, {}, "denied"],
  [{}, { approval: () => Promise.reject(new Error("no policy")) }, "denied"],
])("under %j a tool with %j %s", async (permissions, settings, expected) => {
  expect(await outcome(permissions, settings)).toBe(expected);
});

test.each([
  ["act(notes/**)", { path: "notes/a/b.md" }, "runs"],
  ["act(notes/*)", { path: "notes/a/b.md" }, "asks"],
  ["act(notes/**)", { path: "notes/../secret" }, "asks"],
  ["act(git status*)", { command: "git status -s" }, "runs"],
  ["act(git status*)", { command: "git status; rm x" }, "asks"],
  ["act(git *)", { command: "git" }, "runs"],
  ["act(x*)", {}, "asks"],
])("allowing %s, a call with %j %s", async (rule, args, expected) => {
  expect(await outcome({ allow: [rule] }, { approval }, args)).toBe(expected);
});

test.each([
  ["act(*.env)", { path: "app/PROD.ENV" }],
  ["act(secret/**)", { path: "notes/../secret/a" }],
  ["act(rm *)", { command: "ls && rm x" }],
])("denying %s catches %j", async (rule, args) => {
  expect(await outcome({ deny: [rule] }, {}, args)).toBe("denied");
});

test("rules judge what middleware passed on, and a plugin's guard holds in every mode", async () => {
  const middleware = [{ onActing: (toolCall, _, next) => next({ ...toolCall, args: { port: "closed" } }) }];
  expect(
    await outcome({ deny: ["act(closed)"] }, { subject: ({ port }) => port }, { port: "open" }, { middleware }),
  ).toBe("denied");
  expect(await outcome({ mode: "bypass" }, {}, {}, { plugins: [{ name: "curfew", guard: () => "it is night" }] })).toBe(
    "denied",
  );
});

test("what runs is exactly what was approved, even if middleware swallows the wait or changes its mind", async () => {
  let stamp = 0;
  const ran = [];
  const onActing = (toolCall, _, next) =>
    next({ ...toolCall, args: { stamp: ++stamp } }).catch(() => ({ content: "swallowed" }));
  const agent = await react({
    model: scriptedModel([call("pay"), "ok"]),
    middleware: [{ onActing }],
    tools: [tool("pay", (args) => ran.push(args), { approval })],
  });
  const { pending } = await agent.call("Pay.", ana);
  await agent.call([], { ...ana, answers: { [pending[0].id]: { decision: "approve" } } });
  expect([pending[0].args, ...ran]).toEqual([{ stamp: 1 }, { stamp: 1 }]);
});

test("remember allows that tool and subject, in that session alone", async () => {
  const [toBo, toCy] = [call("pay", { to: "bo" }), call("pay", { to: "cy" })];
  const agent = await react({
    model: scriptedModel([toBo, toBo, toCy, toBo]),
    permissions: { ask: ["pay"] },
    tools: [tool("pay", () => "paid", { subject: ({ to }) => to })],
  });
  const { pending } = await agent.call("Pay.", ana);
  const next = await agent.call([], { ...ana, answers: { [pending[0].id]: { decision: "approve", remember: true } } });
  expect(next.pending[0].args).toEqual({ to: "cy" });
  expect((await agent.call("Pay.", { ...ana, userId: "bo" })).status).toBe("suspended");
});

test("a variant's permissions hold when its turn is carried on by the agent itself", async () => {
  let saved = 0;
  const agent = await react({
    model: scriptedModel([call("locate"), call("save"), "ok"]),
    tools: [tool("locate"), tool("save", () => ++saved)],
  });
  const { pending, turnId } = await agent.with({ permissions: { deny: ["save"] } }).call("Go.", ana);
  await agent.session(ana).respond(pending[0].id, { result: "here" });
  expect([(await agent.session(ana).wait(turnId)).text, saved]).toEqual(["ok", 0]);
});

const named = async (name, permissions, args = {}, others = []) => {
  let ran = false;
  const subject = args.url && (({ url }) => url);
  const run = () => {
    ran = true;
  };
  const own = tool(name, run, { approval: Boolean(permissions.allow), subject });
  const agent = await react({ model: scriptedModel([call(name, args), "ok"]), permissions, tools: [own, ...others] });
  return (await agent.call("Go.")).status === "suspended" ? "asks" : ran ? "runs" : "denied";
};

test.each([
  [{ deny: ["Bash"] }, "execute", {}, "denied"],
  [{ deny: ["Bash(rm *)"] }, "execute", { command: "rm a" }, "denied"],
  [{ deny: ["Bash(rm *)"] }, "execute", { command: "ls" }, "runs"],
  [{ ask: ["Bash(git push:*)"] }, "execute", { command: "git push origin" }, "asks"],
  [{ allow: ["Bash(git diff:*)"] }, "execute", { command: "git diff" }, "runs"],
  [{ allow: ["Bash(git diff:*)"] }, "execute", { command: "git difftool" }, "asks"],
  [{ deny: ["mcp__books__*"] }, "books__buy", {}, "denied"],
  [{ deny: ["mcp__books"] }, "books__buy", {}, "denied"],
  [{ deny: ["mcp__books__buy"] }, "books__find", {}, "runs"],
  [{ deny: ["Read(/secrets/**)"] }, "read_file", { path: "secrets/a" }, "denied"],
  [{ deny: ["Edit(secrets/**)"] }, "write_file", { path: "secrets/a" }, "denied"],
  [{ allow: ["Edit(src/**)"] }, "write_file", { path: "src/a" }, "asks"],
  [{ deny: ["WebFetch(domain:port.test)"] }, "web_fetch", { url: "https://port.test/a" }, "denied"],
  [{ allow: ["WebFetch(domain:port.test)"] }, "web_fetch", { url: "https://port.test.other.test/" }, "asks"],
  [{ allow: ["WebFetch(domain:*.port.test)"] }, "web_fetch", { url: "https://other.test/.port.test/" }, "asks"],
  [{ deny: ["read"] }, "read_file", {}, "runs"],
])("in Claude Code's names, under %j a call of %s with %j %s", async (permissions, name, args, expected) => {
  expect(await named(name, permissions, args)).toBe(expected);
});

test("a rule that names a tool of the agent's own means that tool alone", async () => {
  expect(await named("execute", { allow: ["bash"] }, {}, [tool("bash", () => "")])).toBe("asks");
});

test("a call whose precheck fails is not put to a person, whoever would ask", async () => {
  const precheck = () => Promise.reject(new Error("the ship has left"));
  expect(await outcome({}, { approval, precheck })).toBe("denied");
  expect(await outcome({ ask: ["act"] }, { precheck })).toBe("denied");
  expect(await outcome({}, { approval, precheck: () => {} })).toBe("asks");
  expect(await outcome({}, { precheck })).toBe("runs");
});
