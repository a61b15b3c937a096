import { scriptedModel } from "belay-harness/testing";
import { expect, test } from "vitest";
import { call, calls, harness, said, tool } from "../../../test/agents.ts";

async function circle(step, run, options = {}) {
  const model = scriptedModel((request) => (request.toolChoice ? "I am stuck." : step()));
  const reply = await (
    await harness({ model, maxIters: 12, tools: [tool("look", run, { effect: "read" })], ...options })
  ).call("Go.");
  const firstNote = model.requests.findIndex((request) => said(request, "user").join().includes("in a row"));
  return [reply.stopReason, firstNote, model.requests.length];
}

test.each([
  ["one call", () => call("look"), () => "same"],
  ["a long result, which eviction replaces by a pointer", () => call("look"), () => "same ".repeat(1000)],
  ["a pair of calls", () => calls(call("look", { n: 1 }), call("look", { n: 2 })), () => "same"],
  ["a failing call", () => call("nothing"), () => "same"],
])("repeating %s earns a note after 3 and a closing answer after 8", async (_, step, run) => {
  expect(await circle(step, run)).toEqual(["stuck", 3, 9]);
});

test("a call whose result or arguments change is progress", async () => {
  let n = 0;
  expect(
    await circle(
      () => call("look"),
      () => ++n,
    ),
  ).toEqual(["max_iters", -1, 13]);
  expect(
    await circle(
      () => call("look", { n: ++n }),
      () => "same",
    ),
  ).toEqual(["max_iters", -1, 13]);
});

test("the limits are settings", async () => {
  expect(
    await circle(
      () => call("look"),
      () => "same",
      { reflection: { nudgeAfter: 2, stopAfter: 4 } },
    ),
  ).toEqual(["stuck", 2, 5]);
});

test.each([
  ["ab", 6, 12],
  ["abc", 9, 15],
  ["aab", 9, 15],
  ["abcdefgh", 24, 30],
])("the cycle %s earns a note after %i steps", async (cycle, note, requests) => {
  let n = 0;
  const step = () => call("look", { at: cycle[n++ % cycle.length] });
  expect(await circle(step, () => "same", { maxIters: 50 })).toEqual(["stuck", note, requests]);
});

test("a cycle in which one result changes is progress", async () => {
  let n = 0;
  const step = () => call("look", { odd: n++ % 2 });
  expect(await circle(step, ({ odd }) => (odd ? n : "same"))).toEqual(["max_iters", -1, 13]);
});

test("a model that answers each background result with more background work is stopped until the user speaks", async () => {
  let runs = 0;
  const model = scriptedModel(({ toolChoice, messages }) =>
    toolChoice || messages.at(-1).role === "tool" ? "Noted." : call("look", { n: runs }),
  );
  const look = tool("look", () => ++runs, { effect: "read", background: true });
  const agent = await harness({ model, tools: [look], reflection: { maxBackgroundTurns: 2 } });
  const session = agent.session({ sessionId: "s" });
  async function runUntilStuck() {
    const { seq } = await session.status();
    await session.submit("Go.");
    for await (const event of session.events({ after: seq })) {
      if (event.type === "agent_result" && event.reply.stopReason === "stuck") return runs;
    }
  }
  expect([await runUntilStuck(), await runUntilStuck()]).toEqual([3, 6]);
});
