// The crash table for calls that run away from the turn: in a script's thread, or in a background task.
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { textOf } from "../../src/core/message.ts";
import { createCluster, settled } from "./cluster.ts";
import { comeToRest, expectPromisesKept } from "./promises.ts";
import { scriptOrders } from "./scripts.ts";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

/** Kills the worker at the nth point, and gives that point if the worker got there. */
async function runWithKill(order, nth) {
  const cluster = createCluster();
  const { agent: client } = await cluster.start({ worker: false });
  const session = client.session({ sessionId: "s" });
  await session.submit(`#1 ${order}`);
  const killed = new AbortController();
  let passed = 0;
  let struck;
  await cluster.start({
    plugins: [scriptOrders(killed.signal)],
    at(point, process) {
      if (!/after commit|effect/.test(point) || passed++ !== nth) return;
      struck = point;
      process.kill();
      killed.abort();
      void cluster.start({ plugins: [scriptOrders(new AbortController().signal)] });
    },
  });
  await comeToRest(cluster, client, ["s"]);
  await settled(expectPromisesKept(cluster, client));
  const texts = (await settled(session.transcript())).map(({ content }) => textOf(content));
  return { struck, ops: cluster.port.effects.map(({ op }) => op), text: texts.join("\n") };
}

test.each([
  ["script", ["1a", "1b"], "Did 1a. Did 1b."],
  ["later", ["1"], "Did 1."],
])(
  "%s: each write runs once wherever the process dies",
  async (order, ops, result) => {
    const struck = [];
    do {
      const outcome = await runWithKill(order, struck.length);
      expect(outcome, `point ${struck.length}`).toMatchObject({ ops, text: expect.stringContaining(result) });
      struck.push(outcome.struck);
    } while (struck.at(-1));
    expect(struck.filter((point) => point === "after commit").length).toBeGreaterThan(5);
    expect(struck).toEqual(expect.arrayContaining(["before effect", "after effect"]));
  },
  120_000,
);
