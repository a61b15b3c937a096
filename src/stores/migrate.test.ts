import { existsSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { ana, react } from "../../test/agents.ts";
import { folder } from "../../test/folder.ts";
import { lacksPostgres, sql, startPostgres } from "../../test/postgres.ts";
import { scriptedModel } from "../testing/scripted-model.ts";
import { entries, entry, HOUR, IDLE, ODD_TEXTS } from "../testing/store-conformance/fixture.ts";
import { agentsIn, migrateStore } from "./migrate.ts";
import { open } from "./store.fixture.ts";

const scope = { agent: "agent", userId: "ana\0", area: "room" };
const tally = (copied, unchanged, conflicts = []) => ({ copied, unchanged, conflicts });

async function contents({ store }) {
  const records = [
    ...(await store.list({ agent: "agent", limit: 1000 })),
    ...(await store.list({ agent: "agent/jobs", limit: 9 })),
  ];
  const session = async ({ key }) => [
    await store.read(key, { after: 0, limit: 1000 }),
    await store.inbox(key),
    await store.checkpoint(key),
  ];
  const file = async ({ path, modifiedAt }) => [path, modifiedAt, [...(await store.files.get(scope, path)).data]];
  return {
    records,
    sessions: await Promise.all(records.map(session)),
    files: await Promise.all((await store.files.list(scope, "")).map(file)),
    due: await store.due("agent", { limit: 1000 }),
    later: await store.due("agent/jobs", { limit: 9, early: true }),
  };
}

test("a store's agents are named once each, without their jobs", async () => {
  const path = join(folder(), "belay.db");
  const { deliver, key } = await open(path);
  for (const [at, agent] of ["客服🚢", "sales", "sales", "sales/jobs"].entries())
    await deliver({ ...key, agent, sessionId: `s${at}` });
  expect(await agentsIn(path)).toEqual(["sales", "客服🚢"]);
});

describe.skipIf(lacksPostgres)("a migration", () => {
  let server;
  beforeAll(async () => {
    server = await startPostgres();
    return server.stop;
  });

  async function stores() {
    const ends = { from: join(folder(), "belay.db"), to: await server.database() };
    return { ends, source: await open(ends.from), target: await open(ends.to) };
  }

  test("copies each record of usage once, however often it runs", async () => {
    const { ends, source, target } = await stores();
    const usage = { inputTokens: 9, outputTokens: 1, cachedTokens: 0, reasoningTokens: 0, costUsd: 0.5 };
    const call = (_, n) => ({
      id: `c${n}`,
      at: (n % 50) * HOUR,
      userId: "ana\0",
      tenant: "船",
      sessionId: "s1",
      model: "m",
      usage,
    });
    await source.store.usage.add("agent", Array.from({ length: 450 }, call));
    await migrateStore(ends);
    await migrateStore(ends);
    const totals = ({ store }) => store.usage.totals("agent", { by: ["user", "tenant", "day", "model"] });
    expect(await totals(target)).toEqual(await totals(source));
    expect(await totals(target)).toHaveLength(3);
    const ofSession = await target.store.usage.totals("agent", { userId: "ana\0", sessionId: "s1", by: [] });
    expect(ofSession).toMatchObject([{ calls: 450 }]);
  });

  test("copies each entry of the audit once, and keeps those that the target has", async () => {
    const { ends, source, target } = await stores();
    const look = (_, n) => ({
      id: `a${n}`,
      at: (n % 50) * HOUR,
      actor: "olga",
      action: "view_session",
      userId: ODD_TEXTS[n % ODD_TEXTS.length],
      ...(n % 3 > 0 && { tenant: "船\0" }),
    });
    await source.store.audit.add("agent", Array.from({ length: 450 }, look));
    await source.store.audit.add("sales", [look(null, 1)]);
    await target.store.audit.add("sales", [look(null, 2)]);
    await migrateStore(ends);
    await migrateStore(ends);
    const list = ({ store }, tenant) => store.audit.list("agent", { tenant, limit: 1000 });
    for (const [tenant, count] of [
      [undefined, 450],
      ["船\0", 300],
    ]) {
      expect(await list(target, tenant)).toEqual(await list(source, tenant));
      expect(await list(target, tenant)).toHaveLength(count);
    }
    expect(await target.store.audit.list("sales", { limit: 9 })).toEqual([look(null, 2), look(null, 1)]);
  });

  test("copies everything, and then nothing", async () => {
    const { ends, source, target } = await stores();
    const { store, key, keyOf } = source;
    await store.create(key, {
      entries: entries(450),
      summary: { title: "船\0", state: "suspended", pending: 1, parent: "p" },
    });
    await source.deliver(key, "z", "done", ...ODD_TEXTS);
    await store.commit(await source.hold(key, 0), { consume: ["done"], checkpoint: entry(400) });
    for (const text of ODD_TEXTS) {
      await store.create(keyOf(text, text), { entries: entries(2), summary: IDLE });
      await store.files.put(scope, text, Buffer.from(text.slice(1)));
    }
    await store.deliver({ key: { ...key, agent: "agent/jobs" }, items: [], wakeInMs: HOUR });
    const [sessions, files] = [ODD_TEXTS.length + 2, ODD_TEXTS.length];

    expect(await migrateStore(ends)).toEqual({ sessions: tally(sessions, 0), files: tally(files, 0) });
    expect(await migrateStore(ends)).toEqual({ sessions: tally(0, sessions), files: tally(0, files) });
    expect(await contents(target)).toEqual(await contents(source));
    expect(await sql(ends.to, "SELECT FROM belay_queue.jobs")).toHaveLength(2);
    expect([await target.deliver(key, "done"), await target.deliver(key, "z")]).toEqual([false, false]);
  });

  test("a session's images come with it", async () => {
    const ends = { from: join(folder(), "belay.db"), to: await server.database() };
    const jpeg = Buffer.concat([Buffer.from([255, 216, 255]), Buffer.alloc(5000), Buffer.from([255, 217])]);
    const photo = { type: "image", url: `data:image/jpeg;base64,${jpeg.toString("base64")}` };
    await (await react({ store: ends.from, model: scriptedModel(["Seen."]) })).call([photo], ana);
    expect(await migrateStore(ends)).toMatchObject({ sessions: tally(1, 0), files: tally(1, 0) });
    const model = scriptedModel(["Again."]);
    await (await react({ store: ends.to, model })).call("And now?", ana);
    expect(model.requests[0].messages[0].content).toEqual([photo]);
  });

  test("run again, brings over the source's changes and keeps the target's", async () => {
    const { ends, source, target } = await stores();
    const change = async (side, name, text) => {
      await side.deliver(side.keyOf(name), text);
      await side.store.files.put(scope, name, Buffer.from(text));
    };
    const names = ["source", "target", "both", "deleted"];
    for (const name of names) await change(source, name, "first");
    await migrateStore(ends);
    for (const name of ["source", "both", "clash"]) await change(source, name, "old home");
    for (const name of ["target", "both", "clash"]) await change(target, name, "new home");
    await target.store.delete(target.keyOf("deleted"));

    const { sessions, files } = await migrateStore(ends);
    expect(sessions).toEqual(tally(1, 2, ['"agent" "ana" "both"', '"agent" "ana" "clash"']));
    expect(files).toEqual(tally(1, 2, [expect.stringContaining("both"), expect.stringContaining("clash")]));
    const last = await Promise.all(names.map(async (name) => (await target.inboxIds(target.keyOf(name))).at(-1)));
    expect(last).toEqual(["old home", "new home", "new home", undefined]);
  });

  test("refuses a missing source, and ends of the wrong kind", async () => {
    const from = join(folder(), "missing.db");
    await expect(migrateStore({ from, to: server.url })).rejects.toMatchObject({ code: "not_found" });
    await expect(migrateStore({ from: server.url, to: from })).rejects.toMatchObject({ code: "invalid_config" });
    expect(existsSync(from)).toBe(false);
  });
});
