import { expect, test } from "vitest";
import { ana, call, collect, eventsUntil, gate, keptLog, react, said, tool } from "../../../test/agents.ts";
import { onEachStore } from "../../../test/each-store.ts";
import { defineWorkflow } from "../../core/workflow.ts";
import { retention } from "../../plugins/retention/index.ts";
import { createMemoryStore } from "../../stores/memory/index.ts";
import { scriptedModel } from "../../testing/scripted-model.ts";

const DAY = 86_400_000;
const okModel = () => scriptedModel(() => "ok");
const spoken = async (session) => said({ messages: await session.transcript() });

onEachStore((newStore) => {
  test("a timer that came due while nothing ran fires once, on one of two nodes", async () => {
    const [store, model] = [await newStore(), okModel()];
    const before = (await react({ store, model, worker: false })).session(ana);
    const options = { at: Date.now() + 100, requestId: "r1" };
    const { turnId } = await before.submit("Remind.", options);
    await before.submit("Renew.", { at: Date.now() + DAY });

    const [one] = await Promise.all([react({ store, model }), react({ store, model })]);
    const session = one.session(ana);
    await session.wait(turnId);
    expect(Date.now()).toBeGreaterThanOrEqual(options.at);
    expect(await session.submit("Remind.", options)).toEqual({ turnId });
    expect(await session.scheduled()).toMatchObject([{ input: "Renew." }]);
    expect([await spoken(session), model.requests.length]).toEqual([["Remind.", "ok"], 1]);
  });

  test("a scheduled turn holds up nothing, and only an interrupt that names it cancels it", async () => {
    const agent = await react({ store: await newStore(), model: okModel() });
    const session = agent.session(ana);
    const at = Date.now() + DAY;
    const later = await session.submit("Later.", { at: new Date(at + 1) });
    const sooner = await session.submit("Sooner.", { at });
    await session.interrupt();
    await agent.call("Now.", ana);
    await agent.maintain();
    expect(await session.status()).toMatchObject({ state: "idle", queued: 0 });
    expect(await session.scheduled()).toEqual([
      { ...sooner, at, input: "Sooner." },
      { ...later, at: at + 1, input: "Later." },
    ]);

    expect(await session.peek(sooner.turnId)).toBeUndefined();
    const waiting = expect(session.wait(sooner.turnId)).rejects.toMatchObject({ code: "not_found" });
    await session.interrupt(sooner.turnId);
    await waiting;
    expect([await session.scheduled(), await spoken(session)]).toMatchObject([[later], ["Now.", "ok"]]);

    const copies = [await session.fork({}), await agent.import(session.export(), { sessionId: "copy" })];
    await session.delete();
    for (const each of [...copies, session]) expect(await each.scheduled()).toEqual([]);
  });
});

test("timers that came due during a turn start after it, in the order of their times among queued turns", async () => {
  const [started, finish] = [gate(), gate()];
  const slow = tool("slow", () => {
    started.open();
    return finish.opened;
  });
  const session = (await react({ model: okModel(), tools: [slow] })).session(ana);
  await session.run("slow");
  await started.opened;
  const { turnId } = await session.submit("Queued.");
  await session.submit("Second.", { at: Date.now() - DAY });
  await session.submit("First.", { at: Date.now() - 2 * DAY });
  await session.interrupt((await session.submit("Cancelled.", { at: 0 })).turnId);
  finish.open();
  await session.wait(turnId);
  expect(said({ messages: await session.transcript() }, "user")).toEqual(["Run slow.", "First.", "Second.", "Queued."]);
});

test('a worker that is "own" fires the timers of its sessions', async () => {
  const session = (await react({ model: okModel(), worker: "own" })).session(ana);
  const { turnId } = await session.submit("Remind.", { at: Date.now() + 50 });
  expect((await session.wait(turnId)).text).toBe("ok");
});

test("retention keeps a session for as long as it has a timer", async () => {
  let now = Date.now();
  const store = createMemoryStore({ now: () => now });
  const agent = await react({ store, model: okModel(), worker: false, plugins: [retention({ days: 30 })] });
  await agent.call("Hello.", ana);
  const { turnId } = await agent.session(ana).submit("Renew.", { at: now + 400 * DAY });
  now += 100 * DAY;
  await agent.maintain();
  expect(await agent.sessions({ userId: "ana" })).toHaveLength(1);
  await agent.session(ana).interrupt(turnId);
  await agent.maintain();
  expect(await agent.sessions({ userId: "ana" })).toEqual([]);
});

test("retention keeps a session whose workflow sleeps", async () => {
  let now = Date.now();
  const store = createMemoryStore({ now: () => now });
  const nap = defineWorkflow({ ...tool("nap"), run: (_, flow) => flow.sleep(400 * DAY) });
  const agent = await react({ store, model: okModel(), tools: [nap], plugins: [retention({ days: 30 })] });
  await agent.session(ana).run("nap");
  await eventsUntil(agent.session(ana), ({ type }) => type === "step");
  now += 100 * DAY;
  await agent.maintain();
  expect(await agent.sessions({ userId: "ana" })).toMatchObject([{ state: "running" }]);
});

test("a session's timers are limited in number and in size, and a bad time stores nothing", async () => {
  const store = createMemoryStore();
  const agent = await react({ store, model: okModel(), worker: false });
  const session = agent.session(ana);
  const at = Date.now() + DAY;
  await expect(session.submit("Hi.", { at: "Thursday" })).rejects.toMatchObject({ code: "invalid_input" });
  await expect(session.submit("x".repeat(8_000_000), { at })).rejects.toThrow("8000000 characters");
  expect(await agent.sessions({ userId: "ana" })).toEqual([]);

  const data = JSON.stringify({ type: "timer", at, input: "Hi.", settings: {} });
  const items = Array.from({ length: 999 }, (_, index) => ({ id: `turn_${index}`, data }));
  await store.deliver({ key: { agent: agent.name, ...ana }, items, wakeInMs: 0 });
  const last = await session.submit("Hi.", { at, requestId: "last" });
  expect(await session.submit("Hi.", { at, requestId: "last" })).toEqual(last);
  await expect(session.submit("Hi.", { at })).rejects.toThrow("at most 1000 scheduled turns");
  expect(await collect(session.events({ follow: false }))).toEqual([]);
});

test("a job's delay must be a number, and a job that no plugin has is warned of", async () => {
  const logger = keptLog();
  const model = scriptedModel([call("order", { name: "remind" }), call("order", { name: "remnid", delayMs: 0 }), "ok"]);
  const order = tool("order", ({ name, delayMs = Number.NaN }, ctx) => ctx.schedule({ name, key: "k", delayMs }));
  const plugins = [{ name: "reminders", jobs: { remind: async () => undefined } }];
  await (await react({ model, logger, plugins, tools: [order] })).call("Remind me.", ana);
  expect(said(model.requests[1], "tool")[0]).toContain("must be a finite number, not NaN");
  expect(logger.lines).toEqual([expect.stringMatching(/No plugin has the job "remnid".*Did you mean "remind"/)]);
});

test("a job that was running when its session was deleted cannot bring it back with a timer", async () => {
  const [started, deleted, finished] = [gate(), gate(), gate()];
  let host;
  async function remind() {
    started.open();
    await deleted.opened;
    const submitting = host.session(ana).submit("Remind.", { at: Date.now() + DAY });
    finished.open(await submitting.catch(({ code }) => code));
  }
  const agent = await react({
    model: okModel(),
    plugins: [{ name: "reminders", start: (given) => (host = given), jobs: { remind } }],
  });
  await agent.call("Hello.", ana);
  await host.schedule({ name: "remind", userId: "ana", key: "s1", delayMs: 0 });
  await started.opened;
  await agent.session(ana).delete();
  deleted.open();
  expect([await finished.opened, await agent.sessions({ userId: "ana" })]).toEqual(["conflict", []]);
});
