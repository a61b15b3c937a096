import fc from "fast-check";
import { expect, test } from "vitest";
import { createEventJoiner } from "./event-joiner.ts";
import { shown } from "./reader.fixture.ts";

const event = (type, rest = {}) => ({ type, sessionId: "s", turnId: "t", ...rest });
const block = (kind, id, ...deltas) => [
  event(`${kind}_start`, { id }),
  ...deltas.map((delta) => event(`${kind}_delta`, { id, delta })),
  event(`${kind}_end`, { id }),
];
const custom = event("custom", { name: "tick" });
const end = event("model_call_end");

// Each commit, as it is seen live and as the log gives it back.
const commits = [
  [[event("agent_start"), custom, custom]],
  [
    [
      event("model_call_start", { id: "a" }),
      ...block("text", "a-text", "Wrong").slice(0, 2),
      event("model_retry", { id: "b", attempt: 2 }),
      ...block("text", "b-text", "Check", "ing."),
      ...block("tool_call", "c1", "{", "}"),
      end,
    ],
    [
      event("model_call_start", { id: "b" }),
      ...block("text", "b-text", "Checking."),
      ...block("tool_call", "c1", "{}"),
      end,
    ],
  ],
  [[...block("tool_result", "c1"), custom]],
  [
    [event("model_call_start", { id: "d" }), ...block("text", "d-text", "ha", "ha", "ha"), end, event("agent_end")],
    [event("model_call_start", { id: "d" }), ...block("text", "d-text", "hahaha"), end, event("agent_end")],
  ],
];

const connection = (after, stored) =>
  commits.flatMap(([live, logged = live], index) => {
    const events = index < stored ? logged : live;
    return index < after ? [] : events.with(-1, { ...events.at(-1), seq: index + 1 });
  });

test("however connections are cut, the reader sees what one connection would have shown", () => {
  const cuts = fc.array(fc.record({ length: fc.nat(30), stored: fc.nat(commits.length) }), { maxLength: 6 });
  const property = fc.property(cuts, (drops) => {
    const joiner = createEventJoiner(0);
    const delivered = [...drops, { length: Infinity, stored: 2 }].flatMap(({ length, stored }) => {
      joiner.reconnected();
      return connection(joiner.seq, stored).slice(0, length).flatMap(joiner.accept);
    });
    expect(shown(delivered)).toEqual(shown(connection(0, 0)));
  });
  fc.assert(property, { seed: 7, numRuns: 500 });
});

test.each([
  ["comes again", ["1% 2% ", "3% "]],
  ["is not kept", ["3% "]],
])("a tool's progress is shown once, when it %s", (_, again) => {
  const joiner = createEventJoiner(0);
  const running = (...deltas) => block("tool_result", "c1", ...deltas).slice(0, -1);
  const before = [...running("1% "), { ...custom, seq: 1 }, running("2% ")[1]].flatMap(joiner.accept);
  joiner.reconnected();
  expect(shown([...before, ...running(...again).flatMap(joiner.accept)])).toEqual(["tool_result: 1% 2% 3% ", "custom"]);
});
