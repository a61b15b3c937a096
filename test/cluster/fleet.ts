import { fork } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createReActAgent } from "belay-harness";
import { expect, onTestFinished } from "vitest";
import { until } from "../../src/testing/store-conformance/fixture.ts";
import { folder } from "../folder.ts";
import { mockProvider, wireText } from "../mock-provider.ts";

const quiet = { debug() {}, info() {}, warn() {}, error() {} };

/** For "order X" it books X/0, then X/1, then answers "done X". */
export function takeOrder({ messages }) {
  const start = messages.findLastIndex(({ role, content }) => role === "user" && /^order /.test(wireText(content)));
  const order = wireText(messages[start].content).slice("order ".length);
  const step = messages.slice(start).filter(({ role }) => role === "assistant").length;
  return step < 2 ? { calls: [{ name: "book", args: { ref: `${order}/${step}` } }] } : `done ${order}`;
}

/** A model, a node in this process that only submits and watches, and a way to start workers. */
export async function createFleet(store, script = takeOrder) {
  const held = [];
  let holding = false;
  const mock = await mockProvider(async (request, index) => {
    if (holding) await new Promise((resolve) => held.push(resolve));
    return typeof script === "function" ? script(request) : script[index];
  });
  const ledger = join(folder(), "ledger");
  writeFileSync(ledger, "");
  const options = { store, model: mock.model, leaseMs: 1500 };
  const api = await createReActAgent({ ...options, worker: false, logger: quiet });
  onTestFinished(() => api.close({ drainMs: 0 }));
  const booked = () => readFileSync(ledger, "utf8").split("\n").filter(Boolean);
  const orders = [];

  return {
    api,
    mock,
    booked,

    async worker(settings = {}) {
      const argument = JSON.stringify({ ...options, ledger, ...settings });
      const child = fork(new URL("worker.mjs", import.meta.url), [argument], { execArgv: [], silent: true });
      onTestFinished(() => void child.kill("SIGKILL"));
      const node = { child, said: [], stderr: "", exited: once(child, "exit") };
      child.on("message", (message) => node.said.push(message));
      child.stderr.on("data", (text) => {
        node.stderr += text;
      });
      await Promise.race([once(child, "message"), node.exited]);
      expect(node.said[0], node.stderr).toBe("ready");
      return node;
    },

    /** Keeps the model from answering until `count` requests are waiting and `fault` is done. */
    async inMidTurn(count, fault) {
      holding = true;
      await until("requests to the model", () => held.length >= count);
      const answer = () => {
        holding = false;
        for (const resolve of held.splice(0)) resolve();
      };
      await fault(answer);
      answer();
    },

    async order({ sessions, turns }) {
      for (let turn = 0; turn < turns; turn++) {
        for (let at = 0; at < sessions; at++) {
          const session = api.session({ userId: `u${at % 2}`, sessionId: `s${at}` });
          const order = `${at}.${orders.length}`;
          orders.push({ session, order, ...(await session.submit(`order ${order}`)) });
        }
      }
    },

    /** Every order was booked once, and answered once, in its session's order. */
    async expectAllDone() {
      for (const { session, turnId, order } of orders) expect((await session.wait(turnId)).text).toBe(`done ${order}`);
      expect(booked().sort()).toEqual(orders.flatMap(({ order }) => [`${order}/0`, `${order}/1`]).sort());
      for (const { session } of new Map(orders.map((each) => [each.session.sessionId, each])).values()) {
        const spoken = (await session.transcript()).map(({ content }) => wireText(content));
        const own = orders.filter((each) => each.session.sessionId === session.sessionId);
        expect(spoken.filter((text) => /^(order|done) /.test(text))).toEqual(
          own.flatMap(({ order }) => [`order ${order}`, `done ${order}`]),
        );
      }
    },
  };
}
