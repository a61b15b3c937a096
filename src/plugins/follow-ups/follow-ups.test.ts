import { createReActAgent } from "belay-harness";
import { expect, test } from "vitest";
import { ana, call, gate, keptLog, never, nextEvent, react, said, tool } from "../../../test/agents.ts";
import { onEachStore } from "../../../test/each-store.ts";
import { createMemoryStore } from "../../stores/memory/index.ts";
import { scriptedModel } from "../../testing/scripted-model.ts";
import { clock } from "../clock/index.ts";
import { followUps } from "./index.ts";

const DAY = 86_400_000;
const later = { input: "Renew.", at: "+60d" };
const start = (settings?, options?) =>
  react({
    model: scriptedModel(() => "ok"),
    plugins: [clock({ timeZone: "Asia/Shanghai" }), followUps(settings)],
    ...options,
  });

/** The tool's result, or its error's message. */
async function use(session, name, args?, options?) {
  const { turnId } = await session.run(name, args, options);
  return session.wait(turnId).then(
    ({ output }) => output,
    ({ message }) => message,
  );
}
const idIn = (text) => /followup_\w+/.exec(text)?.[0];

/** A store whose clock the test can put forward. */
function storeWithClock() {
  let aheadMs = 0;
  const store = createMemoryStore({ now: () => Date.now() + aheadMs });
  function skip(ms) {
    aheadMs += ms;
    // A worker that holds the lease during the jump would add its old delay to the new time.
    return store.deliver({ key: { agent: "agent", ...ana }, items: [], wakeInMs: 0 });
  }
  return { store, skip };
}
const followUpEnds = (agent) => nextEvent(agent, ({ type, turnId }) => type === "agent_end" && idIn(turnId));

onEachStore((newStore) => {
  test("max holds over a user's sessions on two nodes at once, and a place is freed in every way", async () => {
    const store = await newStore();
    const nodes = [await start({ max: 3 }, { store }), await start({ max: 3 }, { store })];
    const sessions = Array.from({ length: 8 }, (_, n) => nodes[n % 2].session({ userId: "ana", sessionId: `s${n}` }));
    const results = await Promise.all(sessions.map((session) => use(session, "follow_up", later)));
    expect(results.filter((text) => text.includes("limit of 3 follow-ups"))).toHaveLength(5);
    expect(idIn(await use(nodes[0].session({ userId: "bo" }), "follow_up", later))).toBeDefined();

    const [a, b, c] = results.flatMap((text, n) => (idIn(text) ? [{ id: idIn(text), session: sessions[n] }] : []));
    expect(await use(b.session, "follow_up_cancel", { id: a.id })).toContain("No follow-up");
    expect(await use(a.session, "follow_up_cancel", { id: a.id })).toBe("Cancelled.");
    await b.session.interrupt(b.id);
    await c.session.delete();
    for (let n = 0; n < 4; n++) await use(a.session, "follow_up", later);
    expect(await a.session.scheduled()).toHaveLength(3);
  });

  test("a cron is scheduled again when it fires, until it is cancelled", async () => {
    const agent = await start({ minIntervalMs: 1000 }, { store: await newStore() });
    const session = agent.session(ana);
    const fired = nextEvent(agent, ({ type, turnId }) => type === "agent_end" && turnId.includes("."));
    const id = idIn(await use(session, "follow_up", { input: "Check.", cron: "* * * * * *" }));
    await fired;
    expect(await use(session, "follow_up_cancel", { id })).toBe("Cancelled.");
    expect(await session.scheduled()).toEqual([]);
  });
});

test("times are in the clock's zone, and the ticks that a cron missed make one turn", async () => {
  const { store, skip } = storeWithClock();
  const model = scriptedModel(() => "ok");
  const agent = await start({}, { store, model });
  const session = agent.session(ana);
  await session.submit("The application's.", { at: Date.UTC(2990, 0) });
  const once = await use(session, "follow_up", { input: "Once.", at: "2900-01-31T09:00" });
  expect(once).toContain("2900-01-31 09:00:00 (Asia/Shanghai)");
  const id = idIn(await use(session, "follow_up", { input: "Report.", cron: "0 9 * * *" }));
  const [first, second] = await session.scheduled();
  expect([first.at % DAY, second.at]).toEqual([3_600_000, Date.UTC(2900, 0, 31, 1)]);

  const ended = followUpEnds(agent);
  await skip(first.at - Date.now() + 5.5 * DAY);
  await ended;
  expect(model.requests).toHaveLength(1);
  expect(said(model.requests[0]).slice(-2)).toEqual(["Report.", expect.stringContaining(`your follow-up ${id}`)]);
  expect((await session.scheduled())[0].at).toBe(first.at + 6 * DAY);
  expect((await use(session, "follow_up_list")).split("\n").map(idIn)).toEqual([id, idIn(once)]);
});

test("it runs with the extra, tenant and permissions of the turn that ordered it but no roles, and cannot chain too fast", async () => {
  const { store, skip } = storeWithClock();
  const model = scriptedModel([call("who"), call("purge"), call("follow_up", { input: "Again.", at: "+5s" }), "ok"]);
  const tools = [tool("who", (_, ctx) => [ctx.extra, ctx.auth]), tool("purge", () => "gone")];
  const agent = await start({}, { store, model, tools });
  await use(agent.with({ permissions: { deny: ["purge"] } }).session(ana), "follow_up", later, {
    extra: { desk: 7 },
    auth: { roles: ["manager"], tenant: "acme", claims: { admin: true } },
  });
  const ended = followUpEnds(agent);
  await skip(61 * DAY);
  await ended;
  expect(said(model.requests[3], "tool").slice(1)).toEqual([
    '[{"desk":7},{"roles":[],"tenant":"acme"}]',
    expect.stringContaining("denied"),
    expect.stringContaining("at least 60 s away"),
  ]);
});

test.each([
  [{}, "either at"],
  [{ at: "+1h", cron: "0 9 * * *" }, "either at"],
  [{ at: "Thursday" }, "ISO date and time"],
  [{ at: "2020-01-01T09:00" }, "has passed. It is now"],
  [{ cron: "every day" }, "must be a cron pattern"],
  [{ cron: "0 0 30 2 *" }, "never comes"],
  [{ cron: "0,30 0 9 * * *" }, "at least 60 s apart"],
  [{ at: "+1h", input: " " }, "input must be"],
])("%j is refused, with the cause", async (args, cause) => {
  const session = (await start()).session(ana);
  expect(await use(session, "follow_up", { input: "Chase.", ...args })).toContain(cause);
  expect(await session.scheduled()).toEqual([]);
});

/** A view of `store` for a process that freezes just after its `count`th write. */
function freezingAfter(store, count, onFrozen) {
  let left = count;
  const counted =
    (write) =>
    async (...args) => {
      if (left <= 0) return never;
      const isLast = --left === 0;
      const result = await write(...args);
      if (isLast) onFrozen();
      return isLast ? never : result;
    };
  const unlessFrozen =
    (method) =>
    (...args) =>
      left > 0 ? method(...args) : Promise.reject(new Error("frozen"));
  return {
    ...store,
    deliver: counted(store.deliver),
    commit: counted(store.commit),
    acquire: unlessFrozen(store.acquire),
    renew: unlessFrozen(store.renew),
    files: { ...store.files, put: counted(store.files.put) },
  };
}

test.each([1, 2, 3, 4, 5, 6, 7, 8])("a follow-up runs once if its process dies after write %i", async (count) => {
  const { store, skip } = storeWithClock();
  const frozen = gate();
  const session = (await start({ max: 1 }, { store, worker: false })).session(ana);
  const { turnId } = await session.run("follow_up", { input: "Chase.", at: "+0s" });
  // It is never closed, since its last write never ends.
  await createReActAgent({
    model: scriptedModel(() => "ok"),
    plugins: [followUps({ max: 1 })],
    store: freezingAfter(store, count, frozen.open),
    logger: keptLog(),
  });
  await frozen.opened;
  await skip(60_000);

  await start({ max: 1 }, { store });
  await session.wait(idIn((await session.wait(turnId)).output));
  const history = said({ messages: await session.transcript() });
  expect([history.slice(3), await session.scheduled()]).toEqual([["Chase.", "ok"], []]);
});

test("a node that stalls while its user is erased leaves no list of follow-ups", async () => {
  const [stalled, erased, ended] = [gate(), gate(), gate()];
  const store = createMemoryStore();
  async function put(...args) {
    stalled.open();
    await erased.opened;
    return store.files.put(...args);
  }
  const plugin = followUps();
  function prepare(ctx) {
    const [order] = plugin.prepare(ctx).tools;
    return { tools: [{ ...order, run: (...args) => order.run(...args).finally(ended.open) }] };
  }
  const slowStore = { ...store, files: { ...store.files, put } };
  const worker = await start({}, { store: slowStore, plugins: [{ ...plugin, prepare }] });
  await worker.session(ana).run("follow_up", later);
  await stalled.opened;
  await (await start({}, { store, worker: false })).eraseUser("ana");
  erased.open();
  await ended.opened;
  expect(await store.files.list({ agent: "agent", userId: "ana", area: "belay:followUps" }, "")).toEqual([]);
});
