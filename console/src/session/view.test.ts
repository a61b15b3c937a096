import { expect, test } from "vitest";
import { timelineOf } from "./timeline.ts";
import { viewOf } from "./view.ts";

const usage = { inputTokens: 10, outputTokens: 2, cachedTokens: 0, reasoningTokens: 0 };
const e = (type, rest = {}) => ({ type, sessionId: "s", turnId: "t1", ...rest });
const commit = (seq, at = seq * 100) => ({ seq, at });
const start = (rest?) => e("agent_start", { input: [{ role: "user", content: "Hi" }], ...commit(1), ...rest });
const calling = (id) => e("model_call_start", { id, model: "m" });
const called = (rest?) => e("model_call_end", { model: "m", usage, ...rest });
const say = (id, delta) => e("text_delta", { id, delta });
const order = (id, name = "look") => [e("tool_call_start", { id, name }), e("tool_call_end", { id, name, args: {} })];
const result = (id, rest?) => e("tool_result_end", { id, name: "look", content: "ok", isError: false, ...rest });
const child = (event, rest?) =>
  e("subagent", { label: "scout", event: { ...event, sessionId: "c", turnId: "ct" }, ...rest });
const shown = (events) => viewOf(events).turns[0].items.map((item) => item.text ?? item.name ?? item.message.content);

test("deltas join into one block, after the user's message", () => {
  expect(shown([start(), calling("a"), say("a-text", "Hel"), say("a-text", "lo")])).toEqual(["Hi", "Hello"]);
});

test("a stopped turn keeps its words when it is resumed, and drops its unfinished tool call", () => {
  const stopped = [
    start(),
    calling("a"),
    say("a-text", "Half"),
    ...order("x"),
    e("agent_end", { status: "interrupted" }),
  ];
  expect(shown([...stopped, e("agent_start"), calling("b"), say("b-text", "New")])).toEqual(["Hi", "Half", "New"]);
});

test.each([
  ["a retry", [e("model_retry", { id: "c", attempt: 2, reason: "503" })]],
  ["a new process", [calling("c")]],
  ["resuming a failed turn", [e("agent_end", { status: "failed" }), e("agent_start"), calling("c")]],
])("%s takes back the unfinished call, and no other", (_, again) => {
  const before = [start(), calling("a"), say("a-text", "Kept"), called(commit(2))];
  const events = [
    ...before,
    calling("b"),
    say("b-text", "Lost"),
    ...order("x"),
    ...again,
    say("c-text", "New"),
    called(),
  ];
  expect(shown(events)).toEqual(["Hi", "Kept", "New"]);
  expect(viewOf(events).turns[0].steps).toHaveLength(2);
});

test("a stopped turn keeps its words, and drops a call that was never made", () => {
  const events = [start(), calling("a"), say("a-text", "So"), ...order("x"), e("agent_end", { status: "interrupted" })];
  expect(shown(events)).toEqual(["Hi", "So"]);
});

test("a step takes the seq of its commit, whichever event carries it", () => {
  const [turn] = viewOf([start(), calling("a"), called(), e("custom", { name: "n", value: 1, ...commit(4) })]).turns;
  expect(turn.steps).toMatchObject([{ seq: 4, from: 100, to: 400 }]);
});

test("events may begin in the middle of a turn", () => {
  const [turn] = viewOf([result("x", commit(9)), calling("b"), say("b-text", "Done")]).turns;
  expect(turn).toMatchObject({
    status: "running",
    items: [{ name: "look", result: { content: "ok" } }, { text: "Done" }],
  });
});

test("a child that ends during a later turn stays under the call that started it", () => {
  const { turns } = viewOf([
    start(),
    child(e("agent_start"), { toolCallId: "x", ...commit(2) }),
    child(say("k", "Looking")),
    e("agent_end", { status: "completed", ...commit(3) }),
    start({ turnId: "t2", ...commit(4) }),
    child(e("agent_end", { status: "completed" }), { turnId: "t2", ...commit(5) }),
  ]);
  expect(turns[0].children).toMatchObject([{ toolCallId: "x", status: "completed", from: 200, to: 500 }]);
  expect(turns[0].children[0].live.turns[0].items).toMatchObject([{ text: "Looking" }]);
  expect(turns[0].to).toBe(300);
  expect(turns[1].children).toEqual([]);
});

test("the timeline leaves out the wait for a person", () => {
  const [turn] = viewOf([
    start(),
    calling("a"),
    ...order("x"),
    called(commit(2)),
    e("agent_end", { status: "suspended", ...commit(3, 210) }),
    e("agent_start", commit(4, 60_000)),
    result("x", commit(5, 60_040)),
    calling("b"),
    called(commit(6, 60_340)),
    e("agent_end", { status: "completed", ...commit(7, 60_341) }),
  ]).turns;
  const { rows, ms } = timelineOf(turn, 0);
  expect(rows.map((row) => [row.kind, row.start, row.ms])).toEqual([
    ["model", 0, 100],
    ["tool", 100, 50],
    ["model", 150, 300],
  ]);
  expect(ms).toBe(450);
});
