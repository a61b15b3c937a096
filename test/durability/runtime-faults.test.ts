import { scriptedModel } from "belay-harness/testing";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { ana, call, calls, collect, gate, never, nextEvent, said, tool } from "../agents.ts";
import { away, createCluster, full, LEASE_MS, settled, sleep } from "./cluster.ts";
import { comeToRest } from "./promises.ts";

let cluster;
beforeEach(() => {
  vi.useFakeTimers();
  cluster = createCluster();
});
afterEach(() => void vi.useRealTimers());

const MINUTE = 60_000;
const key = { agent: "agent", ...ana };
const start = async (options = {}) => (await cluster.start(options)).agent;
const pass = (ms) => vi.advanceTimersByTimeAsync(ms);
const spoken = async (session) => said({ messages: await session.transcript() });
const codeOf = (work) =>
  work.then(
    () => "no error",
    ({ code }) => code,
  );
const asking = (agent) => nextEvent(agent, ({ type }) => type === "model_call_start");
/** Answers all but "Hang.". */
const stubborn = () => scriptedModel((request) => (said(request).at(-1) === "Hang." ? never : "ok"));

function counting(point) {
  const counter = {
    times: 0,
    at(each) {
      if (each === point) counter.times++;
    },
  };
  return counter;
}

/** Stops the process at the first `point` until it is let go. */
function stopAt(point) {
  const [reached, goOn] = [gate(), gate()];
  const at = (each) => each === point && (reached.open() ?? goOn.opened);
  return { at, reached: reached.opened, goOn: goOn.open };
}

describe("a store that fails", () => {
  test.each([true, "own"])("does not get the model called again and again (worker: %s)", async (worker) => {
    const model = scriptedModel(() => "ok");
    let mended = false;
    const at = (point, _, args) => {
      if (!mended && point === "before commit" && args[1].progress) throw full();
    };
    const session = (await start({ model, at, worker })).session(ana);
    const { turnId } = await session.submit("Go.");
    await pass(2 * MINUTE);
    expect(model.requests.length).toBeLessThan(9);
    mended = true;
    expect((await settled(session.wait(turnId))).text).toBe("ok");
  });

  test.each([1, 2])("at commit %i fails a direct call, keeps its input, and does not hold up the next", async (nth) => {
    let commits = 0;
    const at = (point) => {
      if (point === "before commit" && ++commits === nth) throw full();
    };
    const agent = await start({ model: stubborn(), at });
    expect(await codeOf(agent.call("One.", ana))).toBe("store_error");
    await agent.call("Two.", ana);
    expect(await spoken(agent.session(ana))).toEqual(["One.", "Two.", "ok"]);
  });

  test("on a damaged session is tried rarely, and the session can be deleted", async () => {
    await cluster.store.create(key, {
      entries: [{ seq: 1, data: "{torn" }],
      summary: { title: "", state: "idle", pending: 0 },
    });
    const acquires = counting("before acquire");
    const session = (await start(acquires)).session(ana);
    const { turnId } = await session.submit("Go.");
    await pass(MINUTE);
    expect(acquires.times).toBeLessThan(9);
    await expect(session.wait(turnId)).rejects.toThrow(/Entry 1 of session "s1"/);
    await session.delete();
    expect(await cluster.store.get(key)).toBeUndefined();
  });

  test("to renew a lease keeps a write from starting under it", async () => {
    const late = gate();
    const at = (point, _, args) => {
      if (point === "before renew") throw away();
      if (point === "before model") return sleep(LEASE_MS - 50);
      if (point === "after commit" && args[1].sync) return sleep(LEASE_MS / 3).then(late.open);
    };
    await (await start({ at, worker: "own" })).session({ sessionId: "s" }).submit("#1 reconciled");
    const other = await start();
    await settled(late.opened);
    await comeToRest(cluster, other, ["s"]);
    expect(cluster.port.timesRun("1")).toBe(1);
  });
});

describe("an interrupt", () => {
  test("of a queued turn shows at once, and that turn never runs", async () => {
    const model = stubborn();
    const agent = await start({ model });
    const session = agent.session(ana);
    await Promise.all([asking(agent), session.submit("Hang.")]);
    const { turnId } = await session.submit("Never mind.");
    const waiting = session.wait(turnId);
    await pass(0);
    await session.interrupt(turnId);
    expect([await waiting, await session.status()]).toMatchObject([{ status: "interrupted" }, { queued: 0 }]);
    await session.interrupt();
    expect([await session.peek(turnId), model.requests.length]).toEqual([await waiting, 1]);
  });

  test.each(["this", "another"])("can be followed at once by resume, in %s process", async (where) => {
    const agent = await start({ model: scriptedModel([never, "ok"]) });
    const session = (where === "this" ? agent : await start({ worker: false })).session(ana);
    await settled(Promise.all([asking(agent), session.submit("Go.")]));
    await session.interrupt();
    const { turnId } = await session.resume();
    expect(await settled(session.wait(turnId))).toMatchObject({ status: "completed", text: "ok" });
  });

  test("reaches a direct call that waits for a slot", async () => {
    const agent = await start({ model: stubborn(), concurrency: 1 });
    await Promise.all([asking(agent), agent.session().submit("Hang.")]);
    const controller = new AbortController();
    const waiting = codeOf(agent.call("Go.", { ...ana, signal: controller.signal }));
    await pass(0);
    await agent.observe("Noted.", ana);
    controller.abort({ code: "mine" });
    expect(await waiting).toBe("mine");
  });
});

test("steering that comes while a turn's stop is being committed starts the next", async () => {
  const [reached, goOn] = [gate(), gate()];
  const at = (point, _, args) => point === "before commit" && args[1].progress && (reached.open() ?? goOn.opened);
  const agent = await start({ model: stubborn(), at });
  const session = agent.session(ana);
  await session.submit("One.");
  await reached.opened;
  await session.steer("Two.");
  goOn.open();
  await pass(0);
  expect(await spoken(session)).toEqual(["One.", "ok", "Two.", "ok"]);
});

test("a turn that failed after its answer is resumed with a request that ends in a user's message", async () => {
  const model = scriptedModel(["rude", "polite"]);
  const onAgent = async (input, _, next) => {
    const reply = await next(input);
    if (reply.text === "rude") throw new Error("Not that.");
    return reply;
  };
  const agent = await start({ model, middleware: [{ onAgent }] });
  expect(await codeOf(agent.call("Go.", ana))).toBe("turn_failed");
  const session = agent.session(ana);
  expect((await session.wait((await session.resume()).turnId)).text).toBe("polite");
  expect(model.requests[1].messages.at(-1).role).toBe("user");
});

test("a turn that is queued behind a long wait costs the store little", async () => {
  const acquires = counting("before acquire");
  const session = (await start({ ...acquires, worker: "own", leaseMs: 10_000 })).session(ana);
  await session.submit("#1 approval");
  await session.submit("#2 read");
  await pass(MINUTE);
  expect(acquires.times).toBeLessThan(70);
});

test("an errand behind a turn that has no slot waits for one quietly", async () => {
  const acquires = counting("before acquire");
  const at = (point) => acquires.at(point) ?? sleep(1);
  const agent = await start({ model: stubborn(), at, concurrency: 1 });
  const [session, hog] = [agent.session(ana), agent.session()];
  const first = await cluster.start({ model: stubborn(), worker: "own" });
  await settled(Promise.all([asking(agent), hog.submit("Hang.")]));
  await Promise.all([asking(first.agent), first.agent.session(ana).submit("Hang.")]);
  await settled(first.agent.close({ drainMs: 0 }));
  const compacting = codeOf(session.compact());
  await pass(5000);
  expect(acquires.times).toBeLessThan(5);
  await settled(agent.close({ drainMs: 0 }));
  expect(await compacting).toBe("closed");
});

test('worker: "own" takes up a request that it repeats for a process that is gone', async () => {
  const submit = (agent) => agent.session(ana).submit("#1 read", { requestId: "r" });
  await submit(await start({ worker: false }));
  const agent = await start({ worker: "own" });
  expect((await agent.session(ana).wait((await submit(agent)).turnId)).status).toBe("completed");
});

test("a child's report that crosses an answer does not ask for it again", async () => {
  const spawn = tool("spawn", (_, { children }) =>
    children.start({ input: "Pay.", child: { label: "c", role: null } }),
  );
  const first = { "Go.": call("spawn"), "Pay.": calls(call("pay", { n: 1 }), call("pay", { n: 2 })) };
  const [reached, goOn] = [gate(), gate()];
  let reports = 0;
  const agent = await start({
    tools: [spawn, tool("pay", () => "paid", { approval: true })],
    model: scriptedModel((request) => first[said(request).at(-1)] ?? "ok"),
    at(point, _, args) {
      const reporting = point === "before commit" && args[1].send?.[0].items[0].id.startsWith("report");
      if (reporting && ++reports === 2) return reached.open() ?? goOn.opened;
    },
  });
  const session = agent.session(ana);
  const { turnId, pending } = await session.wait((await session.submit("Go.")).turnId);
  await session.respond(pending[0].id, { decision: "approve" });
  await reached.opened;
  await session.respond(pending[1].id, { decision: "approve" });
  await pass(0);
  goOn.open();
  await pass(0);
  const ends = (await collect(session.events({ follow: false }))).filter(({ type }) => type === "agent_end");
  expect(ends).toMatchObject([
    { turnId, status: "suspended" },
    { turnId, status: "completed" },
  ]);
});

describe("deleting a session", () => {
  test("ends its call, its waits and its watchers, and leaves its id free", async () => {
    const agent = await start({ model: stubborn() });
    const session = agent.session(ana);
    const direct = codeOf(agent.call("Hang.", ana));
    await asking(agent);
    const waiting = codeOf(session.wait((await session.submit("Queued.")).turnId));
    const watching = collect(session.events());
    await pass(0);
    await session.delete();
    await agent.call("Again.", ana);
    expect(await settled(Promise.all([direct, waiting]))).toEqual(["conflict", "not_found"]);
    await settled(watching);
    expect(await spoken(session)).toEqual(["Again.", "ok"]);
  });

  test("takes a child with it that has not begun", async () => {
    const at = (point, process, args) => point === "after commit" && args[1].send && process.kill();
    await (await start({ at })).session(ana).submit("#1 child");
    await pass(0);
    await (await start({ worker: false })).session(ana).delete();
    await start();
    await pass(5 * LEASE_MS);
    expect([cluster.port.effects, await cluster.store.list({ agent: "agent", limit: 9 })]).toEqual([[], []]);
  });
});

describe("close", () => {
  test("lets a direct call's children finish", async () => {
    const agent = await start({ worker: false, concurrency: 1 });
    const [reply] = await settled(Promise.all([agent.call("#1 child child", ana), agent.close()]));
    expect([reply.status, cluster.port.timesRun("1cc")]).toEqual(["completed", 1]);
  });

  test("hands over a parent, its child and its queue, and refuses the errand that waits behind them", async () => {
    const stop = stopAt("after effect");
    const agent = await start(stop);
    const session = agent.session({ sessionId: "s" });
    await session.submit("#1 child");
    await session.submit("#2 write");
    await stop.reached;
    const compacting = codeOf(session.compact());
    const closing = agent.close();
    stop.goOn();
    await settled(closing);
    expect([await compacting, cluster.port.effects.length, vi.getTimerCount()]).toEqual(["closed", 1, 0]);
    await comeToRest(cluster, await start(), ["s"]);
    expect(cluster.port.effects.map(({ op }) => op)).toEqual(["1c", "2"]);
    expect(cluster.arrivals.filter(({ type }) => type === "answer")).toEqual([]);
  });

  test("ends soon after drainMs though the store is away, and leaves no timer", async () => {
    let gone = false;
    const at = (point) => {
      gone ||= point === "after effect";
      if (gone && !/effect|model/.test(point)) throw away();
    };
    const agent = await start({ at });
    const direct = codeOf(agent.call("#1 write", ana));
    await pass(0);
    const before = Date.now();
    await settled(agent.close({ drainMs: 500 }));
    expect([await direct, Date.now() - before < 2000, vi.getTimerCount()]).toEqual(["store_unavailable", true, 0]);
  });
});

test("a direct call whose process died in the queue is recorded, and the queue goes on", async () => {
  const agent = await start({ model: stubborn() });
  const session = agent.session(ana);
  await Promise.all([asking(agent), session.submit("Hang.")]);
  const caller = await cluster.start({ worker: false });
  void caller.agent.call("Orphan.", ana);
  await pass(0);
  caller.kill();
  const { turnId } = await session.submit("Next.");
  await session.interrupt();
  await settled(session.wait(turnId));
  expect(await spoken(session)).toEqual(["Hang.", "Orphan.", "Next.", "ok"]);
});
