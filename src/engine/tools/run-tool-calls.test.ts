import { BelayError } from "belay-harness";
import { scriptedModel } from "belay-harness/testing";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import {
  ana,
  call,
  calls,
  collect,
  gate,
  harness,
  joined,
  never,
  ofType,
  react,
  said,
  tool,
} from "../../../test/agents.ts";

const approve = { decision: "approve" };

test("neighbouring reads run together, a write waits for them, and results keep their order", async () => {
  const [log, second] = [[], gate()];
  const run = async ({ id }) => {
    log.push(`+${id}`);
    if (id === "a") await second.opened;
    log.push(`-${id}`);
    if (id === "b") second.open();
    return id;
  };
  const model = scriptedModel([
    calls(call("read", { id: "a" }), call("read", { id: "b" }), call("write", { id: "c" }), call("read", { id: "d" })),
    "ok",
  ]);
  const events = await collect(
    (await react({ model, tools: [tool("read", run, { effect: "read" }), tool("write", run)] })).streamEvents("Go."),
  );
  expect(log.join(" ")).toBe("+a +b -b -a +c -c +d -d");
  expect(said(model.requests[1], "tool")).toEqual(["a", "b", "c", "d"]);
  expect(ofType(events, "tool_result_end").map(({ content }) => content)).toEqual(["a", "b", "c", "d"]);
});

const cyclic = {};
cyclic.self = cyclic;

test.each([
  ["throws", tool("t", () => Promise.reject(new Error("berth closed"))), call("t"), /berth closed/],
  ["throws what is no error", tool("t", () => Promise.reject({ status: 7 })), call("t"), /"status":7/],
  ["returns a cycle", tool("t", () => cyclic), call("t"), /circular/],
  ["times out", tool("t", () => never, { timeoutMs: 1, effect: "read" }), call("t"), /timed out after 1 ms\.$/],
  [
    "gets wrong arguments",
    tool("t", () => 1, { input: z.object({ teu: z.number() }) }),
    call("t", { teu: "x" }),
    /teu: .*Its schema: \{/s,
  ],
  ["gets broken JSON", tool("t", () => 1), call("t", "{teu"), /not a valid JSON object/],
  ["is misspelt", tool("book_box", () => 1), call("book_boxx"), /Did you mean book_box\?/],
])("a tool that %s gives an error that the model reads", async (_, subject, step, expected) => {
  const model = scriptedModel([step, "Sorry."]);
  expect((await (await react({ model, tools: [subject] })).call("Go.")).text).toBe("Sorry.");
  expect(model.requests[1].messages.at(-1)).toMatchObject({ isError: true, content: expect.stringMatching(expected) });
});

test("a result is bounded between characters, and a tool cannot change its call in the history", async () => {
  const model = scriptedModel([call("dump", { n: 1 }), "ok"]);
  const dump = tool("dump", (args) => "🚢".repeat(1_000_000 * args.n++));
  await (await react({ model, tools: [dump] })).call("Go.");
  const [, asked, result] = model.requests[1].messages;
  expect([asked.toolCalls[0].args, result.content.length <= 1_000_000, result.content.includes("\ufffd")]).toEqual([
    { n: 1 },
    true,
    false,
  ]);
});

test("a tool gets the turn's ids, extra and locals, and its progress and events stream", async () => {
  let seen;
  const run = (_, ctx) => {
    seen = { ...ctx };
    ctx.progress("half");
    ctx.emit("berth", { n: 7 });
  };
  const agent = await react({ model: scriptedModel([call("t"), "ok"]), tools: [tool("t", run)] });
  const events = await collect(
    agent.streamEvents("Go.", { ...ana, extra: { plan: "gold" }, locals: { token: "hush" } }),
  );
  expect(seen).toMatchObject({ ...ana, turnId: events[0].turnId, extra: { plan: "gold" }, locals: { token: "hush" } });
  expect([joined(events, "tool_result_delta"), ofType(events, "custom")]).toMatchObject([
    "half",
    [{ name: "berth", value: { n: 7 } }],
  ]);
  expect((await collect(agent.session(ana).export())).join()).toMatch(/^(?!.*hush).*gold/);
});

test("a tool with a time-out still has its workspace", async () => {
  const run = (_, ctx) => ctx.workspace.write("a.txt", ctx.toolCallId).then(() => ctx.workspace.read("a.txt"));
  const model = scriptedModel([call("t"), "ok"]);
  await (await harness({ model, tools: [tool("t", run, { timeoutMs: 60_000 })] })).call("Go.", ana);
  expect(said(model.requests[1], "tool")).toEqual([model.requests[1].messages.at(-2).toolCalls[0].id]);
});

describe("a write whose outcome is unknown", () => {
  async function afterTimeOut() {
    let runs = 0;
    const model = scriptedModel([
      call("pay", { a: 1, b: 2 }),
      call("pay", { b: 2, a: 1 }),
      call("pay", { a: 1, b: 2 }),
      "Done.",
    ]);
    const agent = await react({
      model,
      tools: [tool("pay", () => (++runs === 1 ? never : "paid"), { timeoutMs: 20 })],
    });
    const { pending } = await agent.call("Pay.", ana);
    expect(said(model.requests[1], "tool")[0]).toMatch(/may or may not/);
    expect(pending).toMatchObject([{ kind: "uncertain", tool: "pay" }]);
    return { runs: () => runs, answer: (answer) => agent.call([], { ...ana, answers: { [pending[0].id]: answer } }) };
  }

  test("runs again once a person says so, and is then no longer in doubt", async () => {
    const { answer, runs } = await afterTimeOut();
    expect([(await answer(approve)).text, runs()]).toEqual(["Done.", 3]);
  });

  test("stays in doubt after a denial", async () => {
    const { answer, runs } = await afterTimeOut();
    expect([(await answer({ decision: "deny" })).pending[0].kind, runs()]).toEqual(["uncertain", 1]);
  });

  test("is not run twice by a middleware that retries", async () => {
    let runs = 0;
    const retry = { onActing: (toolCall, _, next) => next(toolCall).then(() => next(toolCall)) };
    const pay = tool("pay", () => (++runs ? never : 0), { timeoutMs: 5 });
    const reply = await (await react({ model: scriptedModel([call("pay")]), tools: [pay], middleware: [retry] })).call(
      "Pay.",
    );
    expect([reply.pending[0].kind, runs]).toEqual(["uncertain", 1]);
  });

  test("includes one whose tool says so", async () => {
    const pay = tool("pay", () => Promise.reject(new BelayError("outcome_unknown", "the line dropped")));
    const agent = await react({ model: scriptedModel([call("pay"), call("pay")]), tools: [pay] });
    expect((await agent.call("Pay.")).pending[0].kind).toBe("uncertain");
  });

  test("includes one that was aborted", async () => {
    const controller = new AbortController();
    const pay = tool("pay", () => controller.abort(new Error("user left")) ?? never);
    const agent = await react({ model: scriptedModel([call("pay"), call("pay")]), tools: [pay] });
    await expect(agent.call("Pay.", { ...ana, signal: controller.signal })).rejects.toThrow("user left");
    expect((await agent.call("Again.", ana)).pending[0].kind).toBe("uncertain");
  });
});

describe("external tools", () => {
  test("suspend together, and take their answers in any order", async () => {
    const model = scriptedModel([calls(call("locate", { n: 1 }), call("locate", { n: 2 })), "Found."]);
    const agent = await react({ model });
    const { pending, turnId } = await agent.call("Where?", { ...ana, tools: [{ name: "locate" }] });
    expect((await agent.call([], { ...ana, answers: { [pending[1].id]: { result: { port: 2 } } } })).pending).toEqual([
      pending[0],
    ]);
    expect(await agent.call([], { ...ana, answers: { [pending[0].id]: { result: "one" } } })).toMatchObject({
      text: "Found.",
      turnId,
    });
    expect(said(model.requests[1], "tool")).toEqual(["one", '{"port":2}']);
  });

  test("refuse an answer of the wrong kind or to no request, and go on waiting", async () => {
    const agent = await react({ model: scriptedModel([call("locate")]), tools: [tool("locate")] });
    const { pending } = await agent.call("Where?", ana);
    await expect(agent.call([], { ...ana, answers: { [pending[0].id]: approve } })).rejects.toMatchObject({
      code: "invalid_input",
    });
    await expect(agent.call([], { ...ana, answers: { nope: { result: 1 } } })).rejects.toMatchObject({
      code: "not_found",
    });
    expect(await agent.session(ana).pending()).toEqual(pending);
  });
});

test("the approvals of one step are asked together, and still run in order", async () => {
  const paid = [];
  const model = scriptedModel([calls(call("pay", { n: 1 }), call("pay", { n: 2 })), "Paid."]);
  const agent = await react({ model, tools: [tool("pay", ({ n }) => paid.push(n), { approval: true })] });
  const { pending } = await agent.call("Pay.", ana);
  await agent.call([], { ...ana, answers: { [pending[1].id]: approve } });
  expect(paid).toEqual([]);
  await agent.call([], { ...ana, answers: { [pending[0].id]: approve } });
  expect(paid).toEqual([1, 2]);
});
