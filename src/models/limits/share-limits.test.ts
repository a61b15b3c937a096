import { randomUUID } from "node:crypto";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { ModelError } from "../../core/model.ts";
import { callModels } from "../../engine/model/model-call.ts";
import { shareLimits } from "./share-limits.ts";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

/** A provider that takes a second to answer. Each call gets a model of its own, as when a function picks it. */
function provider(limits = {}) {
  const target = randomUUID();
  const state = { sentAt: [], refusal: undefined };
  const startedAt = Date.now();
  async function generate() {
    state.sentAt.push(Date.now() - startedAt);
    if (state.refusal) throw state.refusal;
    await new Promise((resolve) => setTimeout(resolve, 1000));
    return { text: "ok" };
  }
  function call({ signal = new AbortController().signal, ...own } = {}) {
    const model = { id: "m", generate: shareLimits(generate, { target, ...limits, ...own }) };
    const retry = { attempts: 1, baseDelayMs: 1, idleTimeoutMs: 1500 };
    const settings = { signal, retry, world: { now: Date.now, random: Math.random } };
    return callModels([model], {}, { ...settings, countCall() {} }).then(
      ({ reply }) => reply.text,
      (error) => error.cause?.status ?? error.message,
    );
  }
  return { state, call, calls: (count) => Promise.all(Array.from({ length: count }, () => call())) };
}

async function finished(work) {
  await vi.runAllTimersAsync();
  return work;
}

test.each([
  [{ concurrency: 2 }, [0, 0, 1000, 1000, 2000]],
  [{ requestsPerMinute: 2 }, [0, 0, 60_000, 60_000, 120_000]],
])("calls wait for %j, which is not idle time", async (limits, sentAt) => {
  const { state, calls } = provider(limits);
  expect(await finished(calls(5))).toEqual(Array(5).fill("ok"));
  expect(state.sentAt).toEqual(sentAt);
});

test("a call that is interrupted while it waits is never sent, and gives up its place", async () => {
  const { state, call } = provider({ concurrency: 1 });
  const leave = new AbortController();
  const calls = Promise.all([call(), call({ signal: leave.signal }), call({ concurrency: undefined })]);
  leave.abort(new Error("left"));
  expect([await finished(calls), state.sentAt]).toEqual([
    ["ok", "left", "ok"],
    [0, 1000],
  ]);
});

test("after a 429 one call probes for all, and the rest come back at different times", async () => {
  const { state, call, calls } = provider();
  state.refusal = new ModelError("transient", "Slow down.", { status: 429, retryAfterMs: 3000 });
  await call();
  expect(await finished(calls(50))).toEqual(Array(50).fill(429));
  expect(state.sentAt).toEqual([0, 3000]);

  state.refusal = undefined;
  expect(await finished(calls(50))).toEqual(Array(50).fill("ok"));
  const [probe, ...others] = state.sentAt.slice(2);
  expect([probe, Math.min(...others) >= 7000, new Set(others).size > 10]).toEqual([6000, true, true]);
});

test("a 429 does not pause calls with another key", async () => {
  const { state, call } = provider();
  state.refusal = new ModelError("transient", "Slow down.", { status: 429, retryAfterMs: 3000 });
  await call({ apiKey: "one" });
  await finished(call({ apiKey: "two" }));
  expect(state.sentAt).toEqual([0, 0]);
});
