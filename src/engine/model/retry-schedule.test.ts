import { expect, test } from "vitest";
import { ModelError } from "../../core/model.ts";
import { createRetrySchedule } from "./retry-schedule.ts";

/** The waits of a call that always fails in one way. */
function waits(more, { attemptsByDefault = true, hasOtherModels = false, random = 0.5, baseDelayMs = 500 } = {}) {
  let now = 0;
  const retry = { attempts: 4, baseDelayMs, idleTimeoutMs: 1, attemptsByDefault };
  const delayAfter = createRetrySchedule(retry, { now: () => now, random: () => random }, hasOtherModels);
  const error = new ModelError("transient", "Busy.", more);
  const all: number[] = [];
  for (let ms = delayAfter(error); ms !== undefined; ms = delayAfter(error)) {
    all.push(ms);
    now += ms;
  }
  return all;
}

test("a 429 uses up no attempt for the first minute", () => {
  expect(waits({ status: 429 })).toEqual([500, 1000, 2000, 4000, 8000, 16_000, 30_000, 500, 1000, 2000]);
  expect(waits({ status: 429, retryAfterMs: 2000 }, { random: 0 })).toHaveLength(30 + 3);
  expect(waits({ status: 429, retryAfterMs: 0 }, { baseDelayMs: 0 }).length).toBeLessThan(25);
});

test("it does when attempts is set or another model is listed, as any other failure does", () => {
  expect(waits({ status: 429 }, { attemptsByDefault: false })).toEqual([500, 1000, 2000]);
  expect(waits({ status: 429 }, { hasOtherModels: true })).toEqual([500, 1000, 2000]);
  expect(waits({ status: 503 })).toEqual([500, 1000, 2000]);
});

test("waits have jitter, and are never shorter than the provider asks", () => {
  const first = (more) => [0, 1].map((random) => waits(more, { random })[0]);
  expect(first({ status: 503 })).toEqual([375, 625]);
  expect(first({ status: 429, retryAfterMs: 2000 })).toEqual([2000, 2500]);
  expect(waits({ status: 429, retryAfterMs: 61_000 })).toEqual([]);
});
