// What must hold once the nodes are at rest, whatever has happened to them.
import { expect } from "vitest";
import { textOf } from "../../src/core/message.ts";
import { eventsOf } from "../../src/session/events.ts";
import { decodeEntry } from "../../src/session/facts.ts";
import { sleep } from "../durability/cluster.ts";
import { MANAGERS, TENANTS, USERS } from "./desk.mjs";
import { opsIn, ownerOf } from "./outside.ts";

/** The names under which the store keeps the agent's sessions, jobs, outbox and chats. */
const QUEUES = ["agent", "agent/jobs", "agent/outbox/jobs", "agent/chats/jobs"];
const ALL = 100_000;
const HANG_MS = 180_000;

const uniqueBy = (list, keyOf) => [...new Map(list.map((each) => [keyOf(each), each])).values()];
const sum = (calls) => calls.reduce((total, { tokens }) => total + tokens, 0);
const squeeze = (text) => text.replace(/\s+/g, "");

/** Answers whatever is asked until nothing is left to do or to send. */
export async function comeToRest({ store, people }) {
  async function unfinished() {
    const work = people.underWay();
    for (const agent of QUEUES) work.push(...(await store.due(agent, { limit: 1, early: true })));
    return [...work, ...(await store.list({ agent: "agent", limit: ALL })).filter(({ state }) => state !== "idle")];
  }
  const giveUpAt = Date.now() + HANG_MS;
  // Twice in a row, because work may pass to a queue that has just been looked at.
  while ((await unfinished()).length || (await unfinished()).length) {
    if (Date.now() > giveUpAt) expect(await unfinished(), "what hangs").toEqual([]);
    await people.answerAll();
    await sleep(300);
  }
}

async function readSessions(store) {
  const records = await store.list({ agent: "agent", limit: ALL });
  const read = async ({ key, parent }) => {
    const entries = (await store.read(key, { after: 0, limit: ALL })).map(decodeEntry);
    const facts = entries.flatMap(({ facts, seq, turnId }) => facts.map((fact) => ({ ...fact, seq, turnId })));
    const events = entries.flatMap((entry) =>
      eventsOf(entry, key.sessionId).map((event) => ({ ...event, seq: entry.seq })),
    );
    return { ...key, isRoot: !parent, isChat: !parent && key.sessionId !== "main", facts, events };
  };
  return Promise.all(records.map(read));
}

const inputsOf = ({ facts }) =>
  facts.flatMap((fact) =>
    fact.type === "messages" && fact.as === "input" ? { ...fact, text: textOf(fact.messages[0].content) } : [],
  );

async function expectNothingLost({ outside, people }, sessions) {
  for (const userId of USERS.filter((each) => !people.erased.includes(each))) {
    const own = sessions.filter((session) => session.userId === userId && session.isRoot);
    const heard = own.flatMap(inputsOf).flatMap(({ text }) => (text.startsWith("Order") ? text : []));
    const missing = people.orders.flatMap((order) => (order.userId === userId ? order.text : []));
    for (const text of heard) {
      expect(missing, `${text} is in the log more often than it was accepted`).toContain(text);
      missing.splice(missing.indexOf(text), 1);
    }
    const refusals = outside.shown.filter(({ to, text }) => to === userId && text.includes("quota is used up"));
    expect(missing.length, `lost: ${missing}`).toBe(uniqueBy(refusals, ({ id }) => id).length);

    for (const session of own) {
      const { facts, sessionId } = session;
      const isKept = ({ seq }) => !facts.some((fact) => fact.type === "rewound" && fact.from <= seq && seq < fact.seq);
      const transcript = await outside.auditor.session({ userId, sessionId }).transcript();
      const isOrder = (text) => /^(Order|After) /.test(text);
      expect(transcript.map(({ content }) => textOf(content)).filter(isOrder), "the transcript").toEqual(
        inputsOf(session)
          .filter(isKept)
          .map(({ text }) => text)
          .filter(isOrder),
      );
      const ordered = facts.filter(({ type, message }) => type === "result" && /runs at/.test(message.content));
      for (const { message } of ordered.filter(isKept)) {
        const id = /followup_\w+/.exec(message.content)[0];
        expect(inputsOf(session).filter(({ turnId }) => turnId === id).length, `turns of ${id}`).toBe(1);
      }
    }
  }
  for (const { facts, isRoot } of sessions) {
    for (const { turnId } of facts.filter(({ type }) => type === "turn")) {
      const { status, error } = facts.findLast((fact) => fact.type === "stop" && fact.turnId === turnId) ?? {};
      // A background tool that is denied, or may have happened, fails its child's turn.
      if (!isRoot && error?.code === "turn_failed") continue;
      expect(error?.code ?? status, `the end of ${turnId}: ${error?.message}`).toMatch(
        /^(completed|interrupted|crash_loop)$/,
      );
    }
    for (const [, op] of JSON.stringify(facts).matchAll(/Did ([\w-]+)\./g))
      expect(outside.timesRun(op), op).toBeGreaterThan(0);
  }
}

function expectNoWriteUnasked({ outside, people }) {
  for (const { op, kind } of uniqueBy(outside.writes, ({ op }) => op)) {
    const approved = [...people.approvals.values()].filter(({ args }) => opsIn(JSON.stringify(args))[0] === op);
    const free = kind.startsWith("refund") ? 0 : 1;
    expect(outside.timesRun(op), `runs of ${op}`).toBeLessThanOrEqual(free + approved.length);
  }
}

/** A platform or a receiver may get a message again, but only under the same id. */
function expectAllDelivered({ outside }, sessions) {
  const [shown, notices] = [outside.shown, outside.notices].map((list) => uniqueBy(list, ({ id }) => id));
  for (const { userId, sessionId, events, isChat } of sessions.filter(({ isRoot }) => isRoot)) {
    const nameOf = ({ type, seq, request }) => request?.id ?? `${type} ${seq}`;
    const wanted = events.filter(({ type }) => type === "input_required" || type === "agent_end");
    const got = notices.filter((notice) => notice.userId === userId && notice.event.sessionId === sessionId);
    expect(
      got.map(({ event }) => nameOf(event)),
      `notices of ${userId}`,
    ).toEqual([...new Set(wanted.map(nameOf))]);
    if (!isChat) continue;

    const chat = squeeze(shown.flatMap(({ to, text }) => (to === userId ? text : [])).join(""));
    let position = 0;
    for (const { type, reply, request } of uniqueBy(events, (event) => event.request?.id ?? event)) {
      if (type === "agent_result" && reply.status === "completed" && reply.text.startsWith("Reply")) {
        expect(chat.split(squeeze(reply.text)).length - 1, `times shown: ${reply.text}`).toBe(1);
        expect(chat.indexOf(squeeze(reply.text)), `the place of ${reply.text}`).toBeGreaterThanOrEqual(position);
        position = chat.indexOf(squeeze(reply.text));
      }
      if (!request) continue;
      expect(chat).toContain(request.args.url ?? JSON.stringify(request.args));
    }
  }
}

/**
 * Usage is exactly what the model served, but for one call in each session of a node that was killed: the last, if
 * its reply is in no log.
 */
async function expectUsageAddsUp({ outside, people, killed }, sessions) {
  const rows = await outside.auditor.usage({ by: ["model", "user", "tenant"] });
  const served = outside.modelCalls.filter(({ callId }) => !outside.abandoned.has(callId));
  const replies = sessions.flatMap(({ facts }) => facts.filter(({ type }) => type === "reply"));
  for (const { model, node, userId } of uniqueBy(outside.modelCalls, ({ model }) => model)) {
    const calls = served.filter((call) => call.model === model);
    const own = rows.filter((row) => row.model === model);
    const payer = [people.erased.includes(userId) ? undefined : userId, TENANTS[userId]];
    for (const row of own) expect([row.userId, row.tenant], `the payer of ${model}`).toEqual(payer);
    const counted = sum(own.map(({ outputTokens }) => ({ tokens: outputTokens })));
    const logged = replies
      .filter((reply) => reply.model === model)
      .map(({ usage }) => ({ tokens: usage.outputTokens }));
    const allowed = killed.has(node) ? [sum(calls), sum(calls.slice(0, -1))] : [sum(calls)];
    expect(allowed, `tokens of ${model}`).toContain(counted);
    expect(counted, `tokens of ${model} beside its log`).toBeGreaterThanOrEqual(sum(logged));
    // A step that began under the quota may still make its summary and its reply.
    expect(calls.filter(({ isLate }) => isLate).length, `calls of ${model} past the quota`).toBeLessThanOrEqual(2);
  }
  expect(rows.filter(({ model }) => !outside.modelCalls.some((call) => call.model === model))).toEqual([]);
}

function expectNothingCrosses({ outside }, sessions) {
  function expectOwn(person, what, text) {
    const mayRead = (userId) => person === userId || person === MANAGERS[TENANTS[userId]];
    expect(
      opsIn(text).filter((op) => !mayRead(ownerOf(op))),
      `${what} of ${person}`,
    ).toEqual([]);
    expect(text.includes("crm-secret"), `a token in ${what} of ${person}`).toBe(false);
  }
  for (const userId of Object.keys(TENANTS)) {
    const all = (list, field = "userId") => JSON.stringify(list.filter((each) => each[field] === userId));
    expectOwn(userId, "the model requests", all(outside.modelCalls));
    expectOwn(userId, "the chat", all(outside.shown, "to"));
    expectOwn(userId, "the notices", all(outside.notices));
    expectOwn(userId, "the logs", all(sessions));
  }
  for (const { op, userId, account, tenant } of outside.writes) {
    expect([userId, account, tenant], `the writer of ${op}`).toEqual([ownerOf(op), ownerOf(op), TENANTS[ownerOf(op)]]);
  }
}

async function expectErased({ store, outside, people }) {
  for (const userId of people.erased) {
    expect(await outside.auditor.credentials({ userId }).list()).toEqual([]);
    expect((await store.userBytes("agent", userId)).storedBytes, `bytes of ${userId}`).toBe(0);
    for (const agent of QUEUES) {
      for (const { key } of await store.list({ agent, limit: ALL })) {
        const kept = JSON.stringify([key, await store.inbox(key), await store.checkpoint(key)]);
        expect(kept, `what is kept after ${userId} was erased`).not.toMatch(new RegExp(`"${userId}[\\\\"-]`));
      }
    }
  }
}

/** Returns the sessions, with their facts. */
export async function expectPromisesKept(run) {
  expect(run.people.surprises).toEqual([]);
  expect(await run.outside.auditor.undelivered()).toEqual([]);
  const sessions = await readSessions(run.store);
  await expectErased(run);
  await expectNothingLost(run, sessions);
  expectNoWriteUnasked(run);
  expectAllDelivered(run, sessions);
  await expectUsageAddsUp(run, sessions);
  expectNothingCrosses(run, sessions);
  return sessions;
}
