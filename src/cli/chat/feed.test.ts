import { expect, test } from "vitest";
import { createFeed } from "./feed.ts";

const plain = new Proxy({}, { get: () => (text) => text });

test("a workflow's open steps show as activities, and its finished ones as lines", () => {
  const feed = createFeed(plain, () => 80);
  const step = (name, kind, status, rest = {}) =>
    feed.add({ type: "step", turnId: "t1", toolCallId: "c1", id: name, name, kind, status, ...rest });
  step("book", "step", "started");
  step("sailed", "signal", "started", { until: 0 });
  step("book", "step", "completed");
  expect(feed.take()).toEqual(["", "  ✓ book"]);
  expect(feed.activities()).toEqual(["wait for the signal sailed until 1970-01-01T00:00:00.000Z"]);

  feed.add({ type: "agent_start", turnId: "t2" });
  expect(feed.activities()).toEqual(["Working"]);
});
