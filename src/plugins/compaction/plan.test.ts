import fc from "fast-check";
import { expect, test } from "vitest";
import { planCompaction } from "./plan.ts";
import { sizeOf } from "./shorten.ts";
import { resolveTrigger } from "./trigger.ts";

const text = fc.oneof(fc.nat(60), fc.nat(900), fc.nat(9000)).map((words) => `x${" word".repeat(words)}`);
const group = fc.oneof(
  text.map((content) => [{ role: "user", content }]),
  text.map((content) => [{ role: "assistant", content }]),
  fc.constant([{ role: "user", content: "Low tide.", reference: "tide" }]),
  fc
    .array(text, { minLength: 1, maxLength: 3 })
    .map((results) => [
      { role: "assistant", content: "", toolCalls: results.map(() => ({ name: "read", args: {} })) },
      ...results.map((content) => ({ role: "tool", name: "read", content })),
    ]),
);
const situations = fc
  .record({ groups: fc.array(group, { maxLength: 12 }), reason: fc.constantFrom("step", "overflow", "asked") })
  .map(({ groups, reason }) =>
    situation([{ role: "user", content: "The task." }, ...structuredClone(groups.flat())], reason),
  );
const settings = fc.record({ keepMessages: fc.nat(20), trim: fc.boolean() });

function situation(messages, reason) {
  const task = messages.filter(({ content }) => content === "The task.");
  return { reason, messages, task, tokens: 900 + sizeOf(messages), fixedTokens: 900, contextWindow: 8000 };
}
const planFor = (step, more) => planCompaction(step, { ...more, trigger: resolveTrigger(step).tokens });

test("a plan keeps the task and whole call groups, and is smaller", () => {
  fc.assert(
    fc.property(situations, settings, (step, more) => {
      const plan = planFor(step, more);
      if (!plan) return;
      expect(plan.kept).toContain(step.task[0]);
      expect(sizeOf(plan.kept)).toBeLessThan(sizeOf(step.messages));
      let owed = 0;
      for (const message of plan.kept) {
        expect(message.role === "tool").toBe(owed > 0);
        owed = message.role === "tool" ? owed - 1 : (message.toolCalls?.length ?? 0);
      }
      expect(owed).toBe(0);
    }),
    { seed: 1, numRuns: 100 },
  );
});

test("two answers to overflow fit any history in the window, and then a step asks for no more", () => {
  fc.assert(
    fc.property(situations, settings, ({ messages }, more) => {
      const after = (before, reason) => planFor(situation(before, reason), more)?.kept ?? before;
      const kept = after(after(messages, "overflow"), "overflow");
      expect(900 + sizeOf(kept)).toBeLessThan(8000);
      expect(planFor(situation(after(kept, "step"), "step"), more)).toBeUndefined();
    }),
    { seed: 1, numRuns: 100 },
  );
});

test.each([
  [800, 500, 2400],
  [100_000, undefined, 121_000],
])("with a fixed part of %i, the trigger %s moves only to %i", (fixedTokens, setting, tokens) => {
  expect(resolveTrigger({ contextWindow: 128_000, fixedTokens }, setting)).toEqual({ tokens, raised: true });
});
