// What must hold of a cluster once it is at rest, whatever has happened to it.

import { expect } from "vitest";
import { textOf } from "../../src/core/message.ts";
import { loadControl } from "../../src/runtime/log/read.ts";
import { collect } from "../agents.ts";
import { settled, sleep } from "./cluster.ts";
import { opOf } from "./port.ts";

const everySession = (store) => store.list({ agent: "agent", limit: 10_000 });

/** Answers whatever is asked until no session has anything left to do. */
export function comeToRest({ store, port }, agent, sessionIds) {
  const busy = async () =>
    (await store.due("agent", { limit: 1, early: true })).length > 0 ||
    (await everySession(store)).some(({ state }) => state !== "idle");
  async function attend() {
    do {
      await sleep(50);
      for (const session of sessionIds.map((sessionId) => agent.session({ sessionId }))) {
        await port.sendSignals(session);
        for (const request of await session.pending()) {
          await session.respond(request.id, port.answerTo(request)).catch(({ code }) => expect(code).toBe("not_found"));
        }
      }
    } while (await busy());
  }
  return settled(attend(), "Coming to rest");
}

function expectNoWriteUnasked({ effects, approvals }) {
  for (const op of new Set(effects.map((effect) => effect.op))) {
    const runs = effects.filter((effect) => effect.op === op);
    // To approve a script's repeat is to approve its first write, whose op ends in "a", once more.
    const isAbout = (request) => opOf(request) === op || (request.tool === "script" && `${opOf(request)}a` === op);
    const approved = (kind?) =>
      [...approvals.values()].filter((request) => isAbout(request) && (!kind || request.kind === kind)).length;
    const { kind } = runs[0];
    if (kind === "idempotent") expect(new Set(runs.map((run) => run.idempotencyKey)).size, `keys of ${op}`).toBe(1);
    else if (kind !== "read") expect(runs.length, `runs of ${op}`).toBeLessThanOrEqual(1 + approved("uncertain"));
    if (kind === "approval") expect(approved(), `approvals of ${op}`).toBeGreaterThan(0);
  }
}

async function expectInputKept({ arrivals, cancelledTimers }, session, texts) {
  const inputOf = (item) => item.input ?? item.messages?.[0].content;
  const accepted = arrivals.filter((item) => item.sessionId === session.sessionId && inputOf(item));
  for (const item of accepted) {
    const times = texts.filter((text) => text === inputOf(item)).length;
    expect(cancelledTimers.has(item.id) ? [0, 1] : [1], inputOf(item)).toContain(times);
  }
  const unscheduled = accepted.filter(({ type }) => type !== "timer");
  // Steering may overtake queued turns, but not other steering.
  for (const steering of [true, false]) {
    const inputs = unscheduled.filter(({ type }) => (type === "steer") === steering).map(inputOf);
    expect(texts.filter((text) => inputs.includes(text))).toEqual(inputs);
  }
  for (const { id, type } of accepted) {
    const stop = type === "turn" && (await session.peek(id).catch(({ code }) => ({ status: code })));
    if (stop !== false) expect(stop?.status).toMatch(/^(completed|interrupted|crash_loop)$/);
  }
}

/** Each child was started once, and each of its turns' results reached its parent once, unless its call was cut short. */
async function expectChildrenOnce(agent, children, events, texts) {
  const started = events.filter(({ type, event }) => type === "subagent" && event.type === "agent_start");
  expect(started.map(({ event }) => event.sessionId).sort()).toEqual(children.map(({ key }) => key.sessionId).sort());
  expect(new Set(started.map(({ label }) => label)).size).toBe(started.length);
  for (const { event, toolCallId } of started) {
    const cut = events.some(({ id, content }) => id === toolCallId && /did not finish/.test(content));
    const reports = texts.join().match(new RegExp(`${event.sessionId}\\) (answered|failed|was interrupted)`, "g"));
    const own = await collect(agent.session({ sessionId: event.sessionId }).events({ follow: false }));
    const turns = new Set(own.map(({ turnId }) => turnId)).size;
    expect(reports?.length ?? 0, `reports of ${event.sessionId}`).toBe(turns - (cut ? 1 : 0));
  }
}

export async function expectPromisesKept(cluster, agent) {
  const { store, port } = cluster;
  expect(port.flaws).toEqual([]);
  expectNoWriteUnasked(port);
  const records = await everySession(store);
  for (const { key } of records) {
    const session = agent.session({ sessionId: key.sessionId });
    const texts = (await session.transcript()).map(({ content }) => textOf(content));
    // A signal is kept if its wait was interrupted or timed out first.
    const unread = (await store.inbox(key)).map(({ data }) => JSON.parse(data));
    expect(unread.filter(({ type }) => type !== "signal")).toEqual([]);
    expect(await session.pending()).toEqual([]);
    await expectInputKept(cluster, session, texts);
    for (const [, op] of texts.join("\n").matchAll(/^Did (\S+)\.$/gm)) expect(port.timesRun(op), op).toBeGreaterThan(0);
    const children = records.filter(({ parent }) => parent === key.sessionId);
    await expectChildrenOnce(agent, children, await collect(session.events({ follow: false })), texts);
    const fromLogAlone = await loadControl({ ...store, checkpoint: async () => undefined }, key);
    expect(await loadControl(store, key)).toEqual(fromLogAlone);
  }
}
