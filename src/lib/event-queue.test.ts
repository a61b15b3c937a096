import { expect, test } from "vitest";
import { createEventQueue } from "./event-queue.ts";

const childDelta = (turnId, delta) => ({ type: "subagent", event: { type: "text_delta", id: "b", turnId, delta } });

test("a child's deltas are merged with its own only, and an error comes after the events", async () => {
  const queue = createEventQueue({ mergeAfter: 0 });
  for (const event of [childDelta("a", "1"), childDelta("a", "2"), childDelta("b", "3")]) queue.push(event);
  queue.end(new Error("broke"));
  expect((await queue.iterator.next()).value).toEqual(childDelta("a", "12"));
  expect((await queue.iterator.next()).value).toEqual(childDelta("b", "3"));
  await expect(queue.iterator.next()).rejects.toThrow("broke");
});
