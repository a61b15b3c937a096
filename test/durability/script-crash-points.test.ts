// The crash table for calls that run away from the turn: in a script's thread, or in a background task.
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { textOf } from "../../src/core/message.ts";
import { codeMode } from "../../src/plugins/code-mode/index.ts";
import { createCluster, realWork, settled } from "./cluster.ts";
import { comeToRest, expectPromisesKept } from "./promises.ts";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const CODE = `
  const write = await tools.write({ op: "1a" }).catch(() => "skipped");
  return [write, await tools.reconciled({ op: "1b" }).catch(() => "skipped")].join(" ");`;

/** Adds two orders: "script" runs CODE, and "later" is the "approval" tool in the background. */
function orders(killed: AbortSignal) {
  function busy(flow, work) {
    realWork.add(work);
    return flow.busy(work).finally(() => realWork.delete(work));
  }
  return {
    name: "orders",
    async arrangeTools(toolset, ctx) {
      const [runCode] = (await codeMode().arrangeTools(toolset, ctx)).add;
      // A process that is killed takes its threads with it.
      const run = (_, flow) =>
        runCode.run(
          { code: CODE },
          { ...flow, signal: AbortSignal.any([flow.signal, killed]), busy: (work) => busy(flow, work) },
        );
      const approval = toolset.tools.find(({ tool }) => tool.name === "approval").tool;
      return {
        add: [
          { ...runCode, name: "script", input: { type: "object" }, strict: false, run },
          { ...approval, name: "later", background: true },
        ],
      };
    },
  };
}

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
    plugins: [orders(killed.signal)],
    at(point, process) {
      if (!/after commit|effect/.test(point) || passed++ !== nth) return;
      struck = point;
      process.kill();
      killed.abort();
      void cluster.start({ plugins: [orders(new AbortController().signal)] });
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
