import { expect, test } from "vitest";
import { createStepBuffer } from "./buffer.ts";
import { createSteps } from "./steps.ts";

const delta = (text, id = "m1") => ({ type: "text_delta", id, delta: text });
const stop = { type: "failure", refusal: { code: "last" } };

function stepsOf(events) {
  const steps = createSteps({ sessionId: "s", turnId: "t", continued: false });
  return [...events.flatMap((event) => steps.read(event)), ...steps.finish()];
}

async function drain(buffer) {
  const steps = [];
  for await (const step of buffer) steps.push(step);
  return steps;
}

test("deltas with no ids and no result still make a reply", () => {
  const steps = stepsOf([
    { type: "text_delta", delta: "It " },
    { type: "text_delta", delta: "sails." },
  ]);
  expect(steps[0].id).toBe(steps[1].id);
  expect(steps.at(-1).reply).toMatchObject({ status: "completed", text: "It sails." });
});

test("a reader that lags gets every character, in fewer steps", async () => {
  const buffer = createStepBuffer(200_000);
  for (let index = 0; index < 100_000; index++) buffer.push(delta("航"));
  buffer.push(stop);
  const steps = await drain(buffer);
  expect(steps.length).toBeLessThan(100);
  expect([steps.map((step) => step.delta ?? "").join(""), steps.at(-1)]).toEqual(["航".repeat(100_000), stop]);
});

test("what a reader leaves unread is bounded", async () => {
  const buffer = createStepBuffer(10_000);
  for (let index = 0; index < 100; index++) buffer.push(delta("x".repeat(1000)));
  buffer.push(stop);
  expect(await drain(buffer)).toMatchObject([{ type: "failure", refusal: { code: "slow_client" } }]);
});
