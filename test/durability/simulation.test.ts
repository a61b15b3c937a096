// BELAY_SEEDS=5000 runs more seeds, and BELAY_FIRST_SEED starts from another.
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { collect } from "../agents.ts";
import { away, createCluster, full, LEASE_MS, realWork, settled, sleep } from "./cluster.ts";
import { KINDS } from "./port.ts";
import { comeToRest, expectPromisesKept } from "./promises.ts";
import { scriptOrders } from "./scripts.ts";

const FIRST = Number(process.env.BELAY_FIRST_SEED ?? 0);
const SEEDS = Array.from({ length: Number(process.env.BELAY_SEEDS ?? 40) }, (_, index) => FIRST + index);
const SESSIONS = ["a", "b", "c"];
const ACTIONS = 80;
/** What a caller may be told while things go wrong. */
const REFUSALS = ["store_unavailable", "store_error", "closed", "not_found", "conflict", "crash_loop"];

// `setImmediate` stays real: long reads yield with it, also while the clock stands still.
const toFake = ["setTimeout", "clearTimeout", "setInterval", "clearInterval", "Date", "performance"];
beforeEach(() => void vi.useFakeTimers({ toFake }));
afterEach(() => void vi.useRealTimers());

/** A script runs in a real thread, so a run with scripts is slower, and may differ from one time to the next. */
async function simulate(seed, { scripts = false } = {}) {
  const cluster = createCluster(seed);
  const { random, pick, port } = cluster;
  const [faultRate, slowestMs] = [pick([0, 0.003, 0.02]), pick([0, 3, 20])];
  const calls = [];
  let calm = false;
  let serial = 0;
  const pluginsOf = (killed) => (scripts ? [scriptOrders(killed)] : []);

  async function at(point, process, kind) {
    // Nothing can tell what a write will do that is on its way while its process has lost the lease.
    if (point === "before effect" && kind === "reconciled") return;
    const ofStore = !/model|effect/.test(point);
    if (random() < 0.5 && (slowestMs || !ofStore)) await sleep(random() * (ofStore ? slowestMs : 150));
    if (!calm && /commit|effect/.test(point) && random() < faultRate) pause(process);
    if (process.pausedUntil > Date.now()) await sleep(process.pausedUntil - Date.now());
    if (calm || random() >= faultRate) return;
    if (/commit|effect/.test(point) && random() < 0.3) replace(process).kill();
    else if (ofStore) throw random() < 0.7 ? away() : full();
  }

  async function start() {
    const killed = new AbortController();
    const settings = { at, concurrency: pick([1, 2, 8]), worker: pick([true, true, true, false, "own"]) };
    const process = await cluster.start({ ...settings, plugins: pluginsOf(killed.signal) });
    const { kill } = process;
    return Object.assign(process, {
      kill() {
        kill();
        killed.abort();
      },
    });
  }
  const processes = [await start(), await start(), await start()];
  const pause = (process) => Object.assign(process, { pausedUntil: Date.now() + random() * 3 * LEASE_MS });
  function replace(process) {
    const place = processes.indexOf(process);
    if (place >= 0) void start().then((next) => processes.splice(place, 1, next));
    return process;
  }

  const order = () => `#${++serial} ${scripts && random() < 0.15 ? "script" : pick(KINDS)} ${pick(KINDS)}`;
  const actions = {
    submit: (session) => session.submit(order()),
    async submitTwice(session) {
      const [input, requestId] = [order(), `r${serial}`];
      const other = pick(processes).agent.session({ sessionId: session.sessionId });
      // The other process may die before it answers.
      other.submit(input, { requestId }).catch(() => {});
      await session.submit(input, { requestId });
    },
    async submitAndWait(session) {
      await session.wait((await session.submit(order())).turnId);
    },
    async submitAndCancel(session) {
      await session.interrupt((await session.submit(order())).turnId);
    },
    schedule: (session) => session.submit(order(), { at: Date.now() + Math.ceil(random() * 3000) }),
    async cancelScheduled(session) {
      const turn = pick(await session.scheduled());
      if (!turn) return;
      cluster.cancelledTimers.add(turn.turnId);
      await session.interrupt(turn.turnId);
    },
    steer: (session) => session.steer(order()),
    observe: ({ sessionId }, { agent }) => agent.observe(`Note ${++serial}.`, { sessionId }),
    call: ({ sessionId }, { agent }) => agent.call(order(), { sessionId }),
    async callAndAbort({ sessionId }, { agent }) {
      const controller = new AbortController();
      setTimeout(() => controller.abort({ code: "closed" }), random() * 400);
      await agent.call(order(), { sessionId, signal: controller.signal });
    },
    async answer(session) {
      for (const request of await session.pending()) {
        await session.respond(
          request.id,
          random() < 0.2 ? { decision: "deny" } : port.answerTo(request, random() < 0.3),
        );
      }
    },
    async answerDirectly(session, { agent }) {
      const answers = (await session.pending()).map((request) => [request.id, port.answerTo(request)]);
      if (answers.length) await agent.call([], { sessionId: session.sessionId, answers: Object.fromEntries(answers) });
    },
    signal: (session) => port.sendSignals(session),
    interrupt: (session) => session.interrupt(),
    resume: (session) => session.resume(),
    compact: (session) => session.compact(),
    kill: async (_, process) => replace(process).kill(),
    pause: async (_, process) => void pause(process),
    close: (_, process) => replace(process).agent.close({ drainMs: pick([0, 100, 5000]) }),
  };
  const names = [...Object.keys(actions), "submit", "answer", "answer", "answer", "signal"];

  const { agent: auditor } = await cluster.start({ worker: false });
  const watched = auditor.session({ sessionId: SESSIONS[0] });
  const watching = new AbortController();
  const live = collect(watched.events({ signal: watching.signal }));

  for (let done = 0; done < ACTIONS; done++) {
    const [name, process] = [pick(names), pick(processes)];
    const call = { name, process, over: false, error: undefined };
    calls.push(call);
    actions[name](process.agent.session({ sessionId: pick(SESSIONS) }), process)
      .catch((error) => Object.assign(call, { error }))
      .then(() => Object.assign(call, { over: true }));
    await Promise.all(realWork);
    await vi.advanceTimersByTimeAsync(pick([0, 0, 5, 50, 200, 600]));
  }

  calm = true;
  await cluster.start({ plugins: pluginsOf(new AbortController().signal) });
  const unfinished = () => calls.filter(({ over, process }) => !over && !process.dead).map(({ name }) => name);
  for (let round = 0; round === 0 || (round < 20 && unfinished().length); round++) {
    await vi.advanceTimersByTimeAsync(3 * LEASE_MS);
    await comeToRest(cluster, auditor, SESSIONS);
  }
  expect(unfinished()).toEqual([]);
  expect(calls.filter(({ error }) => error && !REFUSALS.includes(error.code)).map(({ error }) => error)).toEqual([]);
  await expectPromisesKept(cluster, auditor);
  watching.abort();
  expect(await settled(live)).toEqual(await collect(watched.events({ follow: false })));
  return cluster;
}

test.each(SEEDS)("seed %i: every promise holds among dying, paused and failing processes", async (seed) => {
  expect((await simulate(seed)).arrivals.length).toBeGreaterThan(10);
});

test.each(SEEDS.filter((seed) => seed % 20 === 0))("seed %i: and with scripts", async (seed) => {
  // In a few runs no script gets as far as a write, so the next seed is run too.
  let writes = [];
  for (let next = seed; next < seed + 20 && !writes.length; next++) {
    const { port } = await simulate(next, { scripts: true });
    writes = port.effects.filter(({ op }) => /^\d+a$/.test(op));
  }
  expect(writes).not.toEqual([]);
});

test("a seed gives the same run each time", async () => {
  const [first, second] = [await simulate(FIRST), await simulate(FIRST)];
  expect([second.arrivals, second.port.effects]).toEqual([first.arrivals, first.port.effects]);
});
