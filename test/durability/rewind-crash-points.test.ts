import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { loadControl } from "../../src/runtime/log/read.ts";
import { said } from "../agents.ts";
import { away, createCluster, full, LEASE_MS, settled, sleep } from "./cluster.ts";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const refuse = (error) => () => {
  throw error();
};
const FAULTS = {
  "the process dies": (process) => process.kill(),
  "the store is away": refuse(away),
  "the disk is full": refuse(full),
};
/** The second turn has written, waits for an approval, or has a child that has written or that waits. */
const ORDERS = ["write", "approval", "child write", "child approval", "background approval"];

/** Rewinds the second turn in a process that the fault strikes at its `nth` point, and gives that point. */
async function rewindWithFault(order, strike, nth) {
  const cluster = createCluster();
  const { agent: worker } = await cluster.start();
  const session = worker.session({ sessionId: "s" });
  const turn = async (input) => settled(session.wait((await session.submit(input)).turnId));
  await turn("#1 read");
  const kept = await session.transcript();
  const { turnId: beforeTurn } = await turn(`#2 ${order}`);
  await settled(sleep(LEASE_MS));
  const effects = cluster.port.effects.length;

  let passed = 0;
  let struck;
  const { agent: faulty } = await cluster.start({
    worker: false,
    at(point, process) {
      if (!/acquire|commit|release|inbox|read/.test(point) || passed++ !== nth) return;
      struck = point;
      strike(process);
    },
  });
  let wasAcknowledged = false;
  faulty
    .session({ sessionId: "s" })
    .rewind({ beforeTurn })
    .then(() => (wasAcknowledged = true))
    .catch(({ code }) => expect(code).toMatch(/^store_/));
  await settled(sleep(4 * LEASE_MS));

  // It is all or nothing, and the same rewind again finishes it.
  const isRewound = (await session.snapshot()).turns.length === 1;
  if (wasAcknowledged) expect(isRewound).toBe(true);
  if (!isRewound) await settled(session.rewind({ beforeTurn }));
  await settled(sleep(4 * LEASE_MS));
  expect(await session.snapshot()).toMatchObject({ state: "idle", messages: kept, pending: [], queued: [] });
  for (const { key, state } of await cluster.store.list({ agent: "agent", limit: 100 })) {
    const fromLogAlone = await loadControl({ ...cluster.store, checkpoint: async () => undefined }, key);
    expect([state, await loadControl(cluster.store, key)]).toEqual(["idle", fromLogAlone]);
  }

  const again = await turn(`#2 ${order}`);
  if (order.includes("write")) expect(again.pending).toMatchObject([{ kind: "uncertain" }]);
  expect(said(await session.state(), "user").filter((text) => text.startsWith("#2"))).toHaveLength(1);
  expect(cluster.port.effects).toHaveLength(effects);
  return struck;
}

test.each([
  ...ORDERS.map((order) => [order, "the process dies"]),
  ["background approval", "the store is away"],
  ["child approval", "the disk is full"],
])("a rewind of %s is whole or absent, and repeats no write, wherever %s", async (order, fault) => {
  const struck = [];
  do {
    struck.push(
      await rewindWithFault(order, FAULTS[fault], struck.length).catch((error) => {
        error.message = `At point ${struck.length}: ${error.message}`;
        throw error;
      }),
    );
  } while (struck.at(-1));
  expect(struck).toEqual(expect.arrayContaining(["before commit", "after commit"]));
});
