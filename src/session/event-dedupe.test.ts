import { expect, test } from "vitest";
import { createEventDedupe } from "./event-dedupe.ts";

test("a late listener is not sent the committed call of a turn that runs one tool, without its arguments", () => {
  const dedupe = createEventDedupe();
  const call = { id: "c1", name: "execute" };
  dedupe.catchUp([
    { type: "tool_call_start", ...call },
    { type: "tool_call_delta", ...call, delta: "{}" },
    { type: "tool_call_end", ...call, args: {} },
  ]);
  dedupe.heard({ type: "tool_result_start", ...call });
  expect(dedupe.snapshot()).toEqual([{ type: "tool_result_start", ...call }]);
});
