import { expect, test } from "vitest";
import { createTurnBuffer } from "./turn-buffer.ts";
import { createEventNormalizer } from "./turn-events.ts";

const delta = (text, id = "m1") => ({ type: "text_delta", id, delta: text });
const stop = { type: "failure", error: { code: "last" } };

function normalize(events) {
  const normalizer = createEventNormalizer({ sessionId: "s", turnId: "t", continued: false });
  return [...events.flatMap((event) => normalizer.read(event)), ...normalizer.finish()];
}

async function drain(buffer) {
  const events = [];
  for await (const event of buffer) events.push(event);
  return events;
}

test("deltas with no ids and no result still make a reply", () => {
  const events = normalize([
    { type: "text_delta", delta: "It " },
    { type: "text_delta", delta: "sails." },
  ]);
  expect(events[0].id).toBe(events[1].id);
  expect(events.at(-1).reply).toMatchObject({ status: "completed", text: "It sails." });
});

test("a reader that lags gets every character, in fewer steps", async () => {
  const buffer = createTurnBuffer(200_000);
  for (let index = 0; index < 100_000; index++) buffer.push(delta("航"));
  buffer.push(stop);
  const events = await drain(buffer);
  expect(events.length).toBeLessThan(100);
  expect([events.map((event) => event.delta ?? "").join(""), events.at(-1)]).toEqual(["航".repeat(100_000), stop]);
});

test("what a reader leaves unread is bounded", async () => {
  const buffer = createTurnBuffer(10_000);
  for (let index = 0; index < 100; index++) buffer.push(delta("x".repeat(1000)));
  buffer.push(stop);
  expect(await drain(buffer)).toMatchObject([{ type: "failure", error: { code: "slow_client" } }]);
});
