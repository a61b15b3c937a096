import { scriptedModel } from "belay-harness/testing";
import { expect, test } from "vitest";
import { ana, gate, harness, never, react, tool, workflow } from "../../../test/agents.ts";
import { onEachStore } from "../../../test/each-store.ts";
import { folder } from "../../../test/folder.ts";
import { BelayError } from "../../core/errors.ts";
import { meterOf } from "../../core/meter.ts";
import { ModelError } from "../../core/model.ts";
import { DAY_MS } from "../../core/spend.ts";
import { noUsage } from "../../core/usage.ts";
import { createMemoryStore } from "../../stores/memory/index.ts";

const acme = { tenant: "acme" };
const usage = { inputTokens: 100, outputTokens: 10 };
const look = tool("look", () => "seen", { effect: "read" });

/** Each of its calls is 110 tokens and 20 cents. */
function paidModel(answer, id = "main") {
  const model = {
    id,
    calls: 0,
    price: { input: 1000, output: 10_000 },
    generate: async (request) => ({ finishReason: "stop", usage, ...(await answer(request, ++model.calls)) }),
  };
  return model;
}

const call = (name, args) => ({ text: "", toolCalls: [{ name, arguments: JSON.stringify(args) }] });
const done = () => ({ text: "Done." });
const keepsLooking = (request, page) =>
  JSON.stringify(request.messages).includes("Keep looking") ? call("look", { page }) : done();

onEachStore((newStore) => {
  test("each call of a turn, a child, a summary and memory counts once, through a fork, a deletion and an erasure", async () => {
    const spawn = call("agent_spawn", { agent_id: "general", task: "Look." });
    const main = paidModel((_, count) => (count === 1 ? spawn : done()));
    const scribe = paidModel(() => ({ text: "- Ships from Ningbo." }), "scribe");
    const agent = await harness({
      store: await newStore(),
      workspace: folder(),
      model: main,
      memory: { model: scribe },
      compaction: { model: scribe },
    });
    const session = agent.session(ana);
    for (const input of ["Delegate.", "Boxes. ".repeat(500), "Thanks."])
      await agent.call(input, { ...ana, auth: acme });
    await session.compact();
    await agent.maintain();
    expect([main.calls, scribe.calls > 1]).toEqual([5, true]);
    const [total] = await agent.usage();
    expect((await session.status()).usage.inputTokens).toBe(total.inputTokens);
    const billed = (sessionId) => meterOf(agent).sessionUsage({ ...ana, sessionId });
    expect(total).toMatchObject({ ...(await billed("s1")), costUsd: expect.closeTo((await billed("s1")).costUsd) });

    await session.fork({ sessionId: "s2" });
    await session.delete();
    await agent.observe("A new session with the old id.", ana);
    expect([await billed("s1"), await billed("s2")]).toEqual([noUsage, noUsage]);
    const perModel = [main, scribe].map(({ id, calls }) => ({ model: id, calls, costUsd: calls / 5 }));
    expect(await agent.usage({ userId: "ana", tenant: "acme", by: ["model"] })).toMatchObject(perModel);
    await agent.eraseUser("ana");
    expect(await agent.usage({ by: ["user", "tenant"] })).toEqual([{ ...total, tenant: "acme" }]);
  });

  test("a tenant's quota holds across nodes: a running turn stops, new work is refused, and others go on", async () => {
    const model = paidModel(keepsLooking);
    const options = { store: await newStore(), model, tools: [look], quota: { tenant: { per: "month", tokens: 300 } } };
    const [one, two] = [await react(options), await react(options)];
    const session = one.session(ana);
    const first = await session.submit("Hello.", { auth: acme, requestId: "r1" });
    await session.wait(first.turnId);
    const { stopReason } = await two.call("Keep looking.", { userId: "li", auth: acme });
    expect([stopReason, model.calls]).toEqual(["budget", 3]);

    // The session keeps its tenant, though these give none.
    const refused = [() => one.call("More.", ana), () => session.submit("More."), () => session.steer("More.")];
    for (const start of [...refused, () => session.compact()]) {
      await expect(start()).rejects.toMatchObject({
        code: "quota_exceeded",
        message: expect.stringContaining("300 tokens a month"),
      });
    }
    expect(await session.submit("Hello.", { auth: acme, requestId: "r1" })).toEqual(first);
    expect((await two.call("Hello.", { userId: "bo", auth: { tenant: "zenith" } })).text).toBe("Done.");
  });
});

test("a discarded reply is a call of the model that gave it", async () => {
  const model = paidModel((_, count) => (count === 1 ? { text: "", empty: true } : done()));
  const agent = await react({ model });
  const reply = await agent.call("Hello.");
  expect(await agent.usage({ by: ["model"] })).toEqual([{ model: "main", calls: 2, ...reply.usage }]);
});

test("a call whose commit is refused still counts, without the user who was erased", async () => {
  const [answered, erased] = [gate(), gate()];
  async function onModelCall(request, _ctx, next) {
    const message = await next(request);
    answered.open();
    await erased.opened;
    return message;
  }
  const agent = await react({ model: paidModel(done), middleware: [{ onModelCall }] });
  const turn = agent.call("Hello.", { ...ana, auth: acme }).catch(() => {});
  await answered.opened;
  await agent.eraseUser("ana");
  erased.open();
  await turn;
  const rows = async () => (await agent.usage({ by: ["user", "tenant"] })).map((row) => [row.userId, row.tenant]);
  await expect.poll(rows).toEqual([[undefined, "acme"]]);
});

test("a call that is on its way to the store while another node erases its user is stored without them", async () => {
  const [store, adding, erased] = [createMemoryStore(), gate(), gate()];
  const { add } = store.usage;
  store.usage.add = (...args) => adding.open() ?? erased.opened.then(() => add(...args));
  const { commit } = store;
  store.commit = async (lease, change) => (change.calls ? undefined : commit(lease, change));
  const [agent, other] = [
    await react({ store, model: paidModel(done) }),
    await react({ store, model: paidModel(done), worker: false }),
  ];
  const counted = new Promise((resolve) => meterOf(agent).onCall(resolve));
  await agent.session({ ...ana, auth: acme }).submit("Hello.");
  await adding.opened;
  await other.eraseUser("ana");
  erased.open();
  await counted;
  const rows = await other.usage({ by: ["user", "tenant"] });
  expect(rows.map((row) => [row.userId, row.tenant])).toEqual([[undefined, "acme"]]);
});

test.each([
  ["counts toward the user's quota", false, "ana"],
  ["is stored without the user, if they are then erased", true, undefined],
])("a reply whose session is deleted in mid-turn %s", async (_, erases, payer) => {
  const [store, answered, deleted] = [createMemoryStore(), gate(), gate()];
  async function onModelCall(request, _ctx, next) {
    const message = await next(request);
    answered.open();
    await deleted.opened;
    return message;
  }
  const quota = { user: { per: "day", tokens: 1 } };
  const agent = await react({ store, model: paidModel(done), middleware: [{ onModelCall }], quota });
  const other = await react({ store, model: paidModel(done), worker: false });
  const [adding, erased, { add }] = [gate(), gate(), store.usage];
  store.usage.add = (...args) => adding.open() ?? erased.opened.then(() => add(...args));
  const counted = new Promise((resolve) => meterOf(agent).onCall(resolve));
  await agent.session(ana).submit("Hello.");
  await answered.opened;
  await other.session(ana).delete();
  deleted.open();
  await adding.opened;
  if (erases) await other.eraseUser("ana");
  erased.open();
  await counted;
  expect((await other.usage({ by: ["user"] })).map((row) => row.userId)).toEqual([payer]);
  // A new session may take the id, and must not get this call on its bill.
  expect(await store.usage.totals("agent", { ...ana, by: [] })).toEqual([]);
  if (!erases) await expect(agent.call("Again.", ana)).rejects.toMatchObject({ code: "quota_exceeded" });
});

/** Makes the `count`th call of a method fail. */
function failOnce(object, method, code, count = 1) {
  const original = object[method];
  object[method] = (...args) => (--count ? original(...args) : Promise.reject(new BelayError(code, "Not now.")));
}

test("a running session can be deleted from a store that is full", async () => {
  const [store, asked] = [createMemoryStore(), gate()];
  const agent = await react({ store, model: paidModel(() => asked.open() ?? never) });
  await agent.session(ana).submit("Hello.");
  await asked.opened;
  failOnce(store.files, "put", "store_error");
  await agent.session(ana).delete();
  expect(await agent.sessions({ userId: "ana" })).toEqual([]);
});

test.each(["store_unavailable", "store_error"])("a submitted turn outlasts a %s in its quota check", async (code) => {
  const store = createMemoryStore();
  // The first check is the submission's.
  failOnce(store.usage, "totals", code, 2);
  const agent = await react({ store, model: paidModel(done), quota: { user: { per: "day", tokens: 1000 } } });
  const session = agent.session(ana);
  expect((await session.wait((await session.submit("Hello.")).turnId)).text).toBe("Done.");
});

test("a call whose commit is refused still counts, though the store is away for a moment", async () => {
  const store = createMemoryStore();
  failOnce(store.usage, "add", "store_unavailable");
  const agent = await react({ store, model: paidModel(() => store.delete({ agent: "agent", ...ana }).then(done)) });
  const counted = new Promise((resolve) => meterOf(agent).onCall(resolve));
  await expect(agent.call("Hello.", ana)).rejects.toMatchObject({ code: "conflict" });
  await counted;
  expect(await agent.usage()).toMatchObject([{ calls: 1, ...usage }]);
});

test("a call whose commit is refused still counts, though the store is away as the agent closes", async () => {
  const [store, adding] = [createMemoryStore(), gate()];
  const agent = await react({ store, model: paidModel(() => store.delete({ agent: "agent", ...ana }).then(done)) });
  failOnce(store.usage, "add", "store_unavailable");
  const { add } = store.usage;
  store.usage.add = (...args) => adding.open() ?? add(...args);
  await agent.session(ana).submit("Hello.");
  await adding.opened;
  await agent.close({ drainMs: 0 });
  const reader = await react({ store, model: paidModel(done), worker: false });
  expect(await reader.usage()).toMatchObject([{ calls: 1 }]);
});

test("a tool's own model calls count toward the quota before the next step", async () => {
  const model = paidModel(({ tools }, page) => (tools.length ? call("think", { page }) : done()));
  const think = tool("think", (_, ctx) => ctx.generate({ system: "", prompt: "Think." }), { effect: "read" });
  const agent = await react({ model, tools: [think], quota: { user: { per: "day", costUsd: 0.4 } } });
  expect([(await agent.call("Go.", ana)).stopReason, model.calls]).toEqual(["budget", 2]);
});

test("a function gives each caller's quota, and one that fails refuses the turn", async () => {
  const plans = { free: { per: "day", tokens: 1 }, gold: undefined, typo: { per: "week", tokens: 1 } };
  const agent = await react({ model: paidModel(done), quota: { user: ({ auth }) => plans[auth.claims.plan] } });
  const ask = (plan) => agent.call("Hello.", { userId: "ana", auth: plan && { claims: { plan } } });
  await ask("free");
  await expect(ask("free")).rejects.toMatchObject({ code: "quota_exceeded" });
  expect((await ask("gold")).text).toBe("Done.");
  await expect(ask("typo")).rejects.toThrow(/quota\.user\.per must be one of/);
  await expect(ask(undefined)).rejects.toThrow(/The function quota\.user failed/);
});

test("times are read as UTC, and records go after 400 days", async () => {
  const store = createMemoryStore();
  const agent = await react({ model: paidModel(done), store });
  const midnight = Math.floor(Date.now() / DAY_MS) * DAY_MS;
  const record = (days) => ({ id: "a", at: midnight - days * DAY_MS, userId: "", tenant: "", model: "m", usage });
  await store.usage.add("agent", [402, 398, 1].map(record));
  const yesterday = new Date(midnight - DAY_MS);
  const day = yesterday.toISOString().slice(0, 10);
  for (const time of [yesterday, yesterday.getTime(), day, `${day} 00:00`, `${day}T08:00:00+08:00`]) {
    expect(await agent.usage({ from: time })).toMatchObject([{ calls: 1 }]);
    expect(await agent.usage({ to: time })).toMatchObject([{ calls: 2 }]);
  }
  for (const query of [{ from: "last week" }, { to: "2026-02-30" }, { by: ["users"] }]) {
    await expect(agent.usage(query)).rejects.toMatchObject({ code: "invalid_input" });
  }
  await agent.maintain();
  expect(await agent.usage()).toMatchObject([{ calls: 2 }]);
});

test("a quota that limits nothing, or whose store keeps no usage, is refused by name", async () => {
  const model = scriptedModel(["Done."]);
  await expect(react({ model, quota: { user: { per: "day" } } })).rejects.toThrow(/quota\.user limits nothing/);
  const store = { ...createMemoryStore(), usage: undefined };
  await expect(react({ model, store, quota: { user: { per: "day", tokens: 1 } } })).rejects.toThrow(/option quota/);
  const agent = await react({ model, store });
  expect((await agent.call("Hello.")).text).toBe("Done.");
  await expect(agent.usage()).rejects.toMatchObject({ code: "invalid_config" });
});

test("a user cannot get round a quota by interrupting each reply before its end", async () => {
  const written = gate();
  function generate(_, { emit }) {
    emit({ type: "text", text: "The whole answer. ".repeat(10) });
    written.open();
    return never;
  }
  const agent = await react({ model: { id: "main", generate }, quota: { user: { per: "month", tokens: 20 } } });
  const session = agent.session(ana);
  const { turnId } = await session.submit("Tell me.");
  await written.opened;
  await session.interrupt();
  const reply = await session.wait(turnId);
  expect([reply.status, reply.usage.inputTokens > 0, reply.usage.outputTokens > 20]).toEqual([
    "interrupted",
    true,
    true,
  ]);
  expect(await agent.usage()).toMatchObject([{ calls: 1, ...reply.usage }]);
  await expect(session.submit("Again.")).rejects.toMatchObject({ code: "quota_exceeded" });
});

test("a call that gives no token counts once with no tokens, unless a retry answers", async () => {
  const model = paidModel((_, count) => {
    if (count < 4) throw new ModelError("transient", "it is down", { retryAfterMs: 1 });
    return done();
  });
  const agent = await react({ model, retry: { attempts: 2 } });
  await expect(agent.call("Hello.")).rejects.toMatchObject({ code: "model_error" });
  expect(await agent.usage({ by: ["model"] })).toEqual([{ model: "main", calls: 1, ...noUsage }]);
  await agent.call("Hello.");
  expect([model.calls, await agent.usage()]).toMatchObject([4, [{ calls: 2, ...usage }]]);
});

test("a call that is interrupted before its first token counts with no tokens", async () => {
  const asked = gate();
  const agent = await react({ model: paidModel(() => asked.open() ?? never) });
  await agent.session(ana).submit("Tell me.");
  await asked.opened;
  await agent.session(ana).interrupt();
  await expect.poll(() => agent.usage({ userId: "ana" })).toEqual([{ calls: 1, ...noUsage }]);
});

test("a reply that breaks off is counted by an estimate", async () => {
  async function generate(_, { emit }) {
    emit({ type: "text", text: "The whole answer. ".repeat(10) });
    throw new ModelError("transient", "the connection broke");
  }
  const agent = await react({ model: { id: "main", generate }, retry: { attempts: 1 } });
  await expect(agent.call("Tell me.")).rejects.toMatchObject({ code: "model_error" });
  const [{ calls, inputTokens, outputTokens }] = await agent.usage();
  expect([calls, inputTokens > 0, outputTokens > 20]).toEqual([1, true, true]);
});

test("a workflow's children stop at the quota", async () => {
  const model = paidModel(done);
  const delegate = workflow("delegate", async (_, flow) => {
    for (let round = 0; round < 5; round++) await flow.agent("Look.").catch(() => {});
  });
  const agent = await react({ model, tools: [delegate], quota: { tenant: { per: "day", tokens: 200 } } });
  const session = agent.session(ana);
  await session.wait((await session.run("delegate", {}, { auth: acme })).turnId);
  expect(model.calls).toBe(2);
});
