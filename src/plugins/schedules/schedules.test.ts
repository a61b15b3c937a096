import { expect, onTestFinished, test, vi } from "vitest";
import { sqliteFile } from "../../../test/agents.ts";
import { createReActAgent } from "../../index.ts";
import { cronTicks } from "../../kit.ts";
import { scriptedModel } from "../../testing/scripted-model.ts";
import { fire } from "./fire.ts";
import { schedules } from "./index.ts";

const report = { cron: "0 9 * * *", input: "Write the report.", userId: "ana", sessionId: "reports" };
const tick = (day) => Date.UTC(2030, 0, day, 9);

async function open(script, { plugins = [], ...options } = {}) {
  let host;
  const warnings = [];
  const logger = { debug() {}, info() {}, warn: (_, message) => warnings.push(message), error() {} };
  const spy = {
    name: "spy",
    start(given) {
      host = given;
    },
  };
  const model = scriptedModel(script);
  const agent = await createReActAgent({ model, logger, plugins: [spy, ...plugins], ...options });
  onTestFinished(() => agent.close({ drainMs: 0 }));
  return { agent, host, model, warnings };
}

async function settled(agent, sessionId = "reports") {
  const session = agent.session({ userId: "ana", sessionId });
  await vi.waitFor(async () => expect(await session.status()).toMatchObject({ state: "idle", queued: 0 }), 60_000);
  return (await session.transcript()).map(({ content }) => content);
}

test.each([
  ["0 9 * * *", "Asia/Shanghai", "2030-01-01T00:00:00Z", "2030-01-01T01:00:00Z"],
  ["0 9 * * 1-5", "America/New_York", "2030-03-08T15:00:00Z", "2030-03-11T13:00:00Z"],
  ["30 1 * * *", "America/New_York", "2030-11-03T05:30:00Z", "2030-11-04T06:30:00Z"],
  ["0 0/15 * * * ?", "UTC", "2030-01-01T00:00:00Z", "2030-01-01T00:15:00Z"],
  ["@daily", "UTC", "2030-01-01T00:00:00Z", "2030-01-02T00:00:00Z"],
])("%s in %s, after %s, is next at %s", (cron, timezone, after, next) => {
  expect(cronTicks(cron, timezone)(Date.parse(after))).toBe(Date.parse(next));
});

test("every fault is listed", () => {
  const list = [
    { cron: "61 * * * *", input: " " },
    { ...report, cron: "0 0 30 2 *", timezone: "Beijing" },
    { ...report, timeZone: "UTC" },
  ];
  expect(() => schedules(list)).toThrow(
    /\[0\]\.cron must be a cron.*\[0\]\.input.*\[1\]\.cron names a time that never.*\[1\]\.timezone.*did you mean timezone/s,
  );
});

test.each([
  ["a fixed session", "reports"],
  ["a session per tick", undefined],
])("two servers start one turn a tick, in %s", async (_, sessionId) => {
  const store = sqliteFile();
  const [a, b] = [await open(() => "Done.", { store }), await open(() => "Done.", { store })];
  const schedule = { ...report, name: "morning", sessionId };
  for (const day of [1, 2]) {
    await Promise.all([a, b].map(({ host }) => fire(host, schedule, tick(day))));
    await settled(a.agent, sessionId ?? `morning-2030-01-0${day}T09:00:00Z`);
    // A third whose clock is behind.
    await fire(b.host, schedule, tick(day));
  }
  expect(a.model.requests.length + b.model.requests.length).toBe(2);
  expect(await a.agent.sessions({ userId: "ana" })).toHaveLength(sessionId ? 1 : 2);
});

test("ticks do not pile up behind a slow turn, and go on after it, even if it failed", async () => {
  let finish;
  const slow = new Promise((resolve) => {
    finish = resolve;
  });
  const { agent, host, warnings } = await open([slow, "Second."]);
  for (const day of [1, 2, 3]) await fire(host, report, tick(day));
  expect(warnings.filter((warning) => /skipped/.test(warning))).toHaveLength(2);
  finish(new Error("refused"));
  await settled(agent);
  await fire(host, report, tick(3));
  await fire(host, report, tick(4));
  expect(await settled(agent)).toEqual([report.input, report.input, "Second."]);
});

test("a tick queues behind a person's turn in the same session", async () => {
  let finish;
  const { agent, host } = await open([
    new Promise((resolve) => {
      finish = resolve;
    }),
    "Report.",
  ]);
  await agent.session({ userId: "ana", sessionId: "reports" }).submit("Hello.");
  await fire(host, report, tick(1));
  finish("Hi.");
  expect(await settled(agent)).toEqual(["Hello.", "Hi.", report.input, "Report."]);
});

test("the clock starts turns by itself, where there is a worker", async () => {
  const plugins = () => [schedules([{ ...report, cron: "* * * * * *" }])];
  const watcher = await open([], { plugins: plugins(), worker: false });
  const { model } = await open(() => "Done.", { plugins: plugins() });
  await vi.waitUntil(() => model.requests.length >= 2, 60_000);
  expect(model.requests[0].messages).toMatchObject([{ content: report.input }]);
  expect(await watcher.agent.sessions({ userId: "ana" })).toEqual([]);
});

test("after a day asleep, one turn is started and not a day's worth", async () => {
  const { host } = await open([]);
  const submitted = [];
  const session = () => ({
    submit: async (_, { requestId }) => ({ turnId: `${submitted.push(requestId)}` }),
    peek: async () => ({ status: "completed" }),
  });
  vi.useFakeTimers({ now: tick(1) + 1000, toFake: ["Date", "setTimeout", "clearTimeout"] });
  onTestFinished(() => vi.useRealTimers());
  const plugin = schedules([{ ...report, cron: "0 * * * *", timezone: "UTC", name: "hourly" }]);
  plugin.start({ ...host, session });
  vi.setSystemTime(tick(2) + 1000);
  await vi.advanceTimersByTimeAsync(3_600_000);
  await plugin.stop();
  expect(submitted).toEqual(["hourly-2030-01-01T10:00:00Z", "hourly-2030-01-02T10:00:00Z"]);
});
