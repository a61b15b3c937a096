import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { away, createCluster, full } from "./cluster.ts";
import { KINDS } from "./port.ts";
import { comeToRest, expectPromisesKept } from "./promises.ts";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const refuse = (error) => () => {
  throw error();
};

/** "after commit" is a commit whose acknowledgement is lost. */
const FAULTS = {
  "the process dies": { points: /acquire|commit|release|model|effect/, strike: (process) => process.kill() },
  "the store is away": { points: /acquire|commit|release|inbox/, strike: refuse(away) },
  "the disk is full": { points: /acquire|commit|release|inbox/, strike: refuse(full) },
};
const ORDERS = [...KINDS, "child approval", "child child", "child steps", "background external"];

/** Runs the order with a second turn queued behind it, and gives the point that the fault struck, if it got there. */
async function runWithFault(order, { points, strike }, nth) {
  const cluster = createCluster();
  const { agent: client } = await cluster.start({ worker: false });
  const session = client.session({ sessionId: "s" });
  const turns = [await session.submit(`#1 ${order}`), await session.submit("#2 read")];
  let passed = 0;
  let struck;
  await cluster.start({
    concurrency: 1,
    at(point, process) {
      if (!points.test(point) || passed++ !== nth) return;
      struck = point;
      strike(process);
      if (process.dead) void cluster.start({ concurrency: 1 });
    },
  });
  await comeToRest(cluster, client, ["s"]);
  await expectPromisesKept(cluster, client);

  for (const { turnId } of turns) expect(await session.wait(turnId)).toMatchObject({ status: "completed" });
  const results = (await session.transcript()).filter(({ role }) => role === "tool");
  expect(results.map(({ name, isError }) => [name, isError])).toEqual([
    [order.split(" ")[0], undefined],
    ["read", undefined],
  ]);
  const runs = cluster.port.effects.filter(({ op }) => op !== "2").length;
  if (/read|idempotent/.test(order)) expect([1, 2]).toContain(runs);
  else expect(runs).toBe(order.includes("external") ? 0 : 1);
  if (order.includes("steps")) {
    expect([
      cluster.port.signalsHeard.size,
      await cluster.store.inbox({ agent: "agent", userId: "", sessionId: "s" }),
    ]).toEqual([1, []]);
  }
  if (order === "reconciled") expect(cluster.arrivals.filter(({ type }) => type === "answer")).toEqual([]);
  return struck;
}

test.each(ORDERS.flatMap((order) => Object.keys(FAULTS).map((fault) => [order, fault])))(
  "%s: nothing is lost or repeated wherever %s",
  async (order, fault) => {
    const struck = [];
    do {
      struck.push(
        await runWithFault(order, FAULTS[fault], struck.length).catch((error) => {
          error.message = `At point ${struck.length}: ${error.message}`;
          throw error;
        }),
      );
    } while (struck.at(-1));
    expect(struck.filter((point) => point === "after commit").length).toBeGreaterThan(5);
    if (fault === "the process dies") expect(struck).toEqual(expect.arrayContaining(["before effect", "after effect"]));
  },
);

test.each(["write", "idempotent"])("the start of a call of effect %s is synced before it runs", async (kind) => {
  const cluster = createCluster();
  let last;
  let seenByTool;
  const { agent } = await cluster.start({
    at(point, _, detail) {
      if (point === "after commit") last = detail[1];
      if (point === "before effect") seenByTool = last;
    },
  });
  await agent.call(`#1 ${kind}`);
  expect(seenByTool).toMatchObject({ sync: true, entry: { data: expect.stringContaining('"started"') } });
});
