import { BelayError, defineWorkflow } from "belay-harness";
import { assertReplay, scriptedModel } from "belay-harness/testing";
import { expect, test } from "vitest";
import { ana, call, collect, gate, harness, never, nextEvent, react, said, tool } from "../../../test/agents.ts";

const lastResult = (model) => said(model.requests.at(-1), "tool").at(-1);
const replied = (agent, text) =>
  nextEvent(agent, (event) => event.type === "agent_result" && event.sessionId === "s1" && event.reply.text === text);

async function firstPending(session) {
  await expect.poll(() => session.pending()).toHaveLength(1);
  return (await session.pending())[0];
}

test("the conversation goes on, and the result starts a turn", async () => {
  const { open, opened } = gate();
  const model = scriptedModel([call("survey"), "Started.", "Still here.", "Surveyed."]);
  const options = { model, tools: [tool("survey", () => opened, { background: true })] };
  const agent = await react(options);
  expect((await agent.call("Survey it.", ana)).text).toBe("Started.");
  expect(lastResult(model)).toMatch(/survey \(id survey-\w+\) is working in the background/);
  expect((await agent.call("There?", ana)).text).toBe("Still here.");
  const delivered = replied(agent, "Surveyed.");
  open({ dents: 2 });
  await delivered;
  expect(said(model.requests.at(-1), "user").at(-1)).toContain('{"dents":2}');
  await assertReplay(await collect(agent.session(ana).export()), options, { harness: false });
});

test.each([
  [60_000, () => "two dents", /^two dents$/],
  [60_000, () => Promise.reject(new Error("no ladder")), /failed: no ladder/],
  [20, () => never, /working in the background/],
])("with background: %i the call waits that long for its result", async (background, run, result) => {
  const model = scriptedModel([call("survey"), "Done."]);
  await (await react({ model, tools: [tool("survey", run, { background })] })).call("Survey it.", ana);
  expect(lastResult(model)).toMatch(result);
});

test.each([true, 60_000])("with background: %s an approval outlasts the next message", async (background) => {
  const paid = [];
  const model = scriptedModel([call("pay"), "Asked.", "Not yet.", "Paid.", call("pay"), "Again.", "Again."]);
  const agent = await react({ model, tools: [tool("pay", () => paid.push(1), { background, approval: true })] });
  const session = agent.session(ana);
  expect((await agent.call("Pay.", ana)).text).toBe("Asked.");
  const request = await firstPending(session);
  expect([(await agent.call("Any news?", ana)).text, paid]).toEqual(["Not yet.", []]);
  const delivered = replied(agent, "Paid.");
  await session.respond(request.id, { decision: "approve", remember: true });
  await delivered;
  expect(paid).toHaveLength(1);

  await agent.call("Pay again.", ana);
  await expect.poll(() => paid).toHaveLength(2);
});

test("wrong arguments and a denial start no task", async () => {
  const input = { type: "object", required: ["usd"] };
  const model = scriptedModel([call("pay"), call("pay", { usd: 1 }), call("task_list"), "Done."]);
  const tools = [tool("pay", () => "paid", { background: true, input })];
  await (await react({ model, tools, permissions: { deny: ["pay"] } })).call("Pay.", ana);
  expect(said(model.requests.at(-1), "tool").join("|")).toMatch(
    /its arguments.*\|pay was denied.*\|You have spawned none/s,
  );
});

test("the tool gets the session's values, and arguments that middleware has changed once", async () => {
  const double = {
    onActing(used, ctx, next) {
      if (!ctx.parent) ctx.values.set("port", "Ningbo");
      return next({ ...used, args: { usd: used.args.usd * 2 } });
    },
  };
  const pay = tool("pay", ({ usd }, ctx) => [usd, ctx.values.get("port"), ctx.parent.sessionId], {
    background: 60_000,
  });
  const model = scriptedModel([call("pay", { usd: 5 }), "Done."]);
  await (await react({ model, tools: [pay], middleware: [double] })).call("Pay.", ana);
  expect(lastResult(model)).toBe('[10,"Ningbo","s1"]');
});

test.each([
  ["the bare engine", react, {}],
  ["a harness without subagents", harness, { subagents: false }],
  ["a harness", harness, {}],
])("in %s the model lists, cancels and reads a task", async (_, create, options) => {
  const { open, opened } = gate();
  const id = { id: "book" };
  const model = scriptedModel([
    call("book"),
    "Started.",
    call("task_list"),
    call("task_cancel", id),
    call("task_output", id),
    "Done.",
  ]);
  const book = tool("book", () => open() ?? never, { background: true });
  const agent = await create({ model, tools: [book], ...options });
  await agent.call("Book.", ana);
  await opened;
  await agent.call("Stop.", ana);
  const [, listed, cancelled, output] = said(model.requests.at(-1), "tool");
  expect([listed, cancelled]).toEqual([
    expect.stringMatching(/\(book\): running/),
    expect.stringMatching(/being stopped/),
  ]);
  expect(output).toMatch(/interrupted.*may or may not have taken effect/s);
});

test("a write whose outcome is unknown is not run again unasked", async () => {
  let runs = 0;
  function book() {
    runs++;
    throw new BelayError("outcome_unknown", "the line dropped");
  }
  const model = scriptedModel([call("book"), call("book")]);
  const agent = await react({ model, tools: [tool("book", book, { background: 60_000 })] });
  expect([(await agent.call("Book.", ana)).pending, runs]).toMatchObject([[{ kind: "uncertain", tool: "book" }], 1]);
});

test("session.run and flow.call ignore it", async () => {
  const where = tool("where", (_, ctx) => ctx.sessionId, { background: true });
  const outer = defineWorkflow({ ...tool("outer"), run: (_, flow) => flow.call("where") });
  const session = (await react({ model: scriptedModel([]), tools: [where, outer] })).session(ana);
  for (const name of ["where", "outer"]) {
    expect((await session.wait((await session.run(name, {})).turnId)).output).toBe("s1");
  }
});

test("a signal of the session reaches a workflow in the background", async () => {
  const ship = defineWorkflow({ ...tool("ship"), background: true, run: (_, flow) => flow.waitFor("sailed") });
  const model = scriptedModel([call("ship"), "Started.", "It has sailed."]);
  const agent = await react({ model, tools: [ship] });
  await agent.call("Ship.", ana);
  const delivered = replied(agent, "It has sailed.");
  await agent.session(ana).signal("sailed", "on the Aurora");
  await delivered;
  expect(said(model.requests.at(-1), "user").at(-1)).toContain("on the Aurora");
});

test("background must be true, false or a number of milliseconds", async () => {
  const tools = [tool("book", () => "", { background: "5s" })];
  await expect(react({ model: scriptedModel([]), tools })).rejects.toThrow(/background.*milliseconds/);
});
