// If this fails after a change, the stores and exports that users have would fail too. Never make the samples again.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { eventually } from "../../src/channels/serve.fixture.ts";
import { migrateStore } from "../../src/stores/migrate.ts";
import { open as openStore } from "../../src/stores/store.fixture.ts";
import { collect, keptLog, said, sqliteFile } from "../agents.ts";
import { folder } from "../folder.ts";
import { lacksPostgres, sql, startPostgres } from "../postgres.ts";
import { answerHttps, turnStoreClockBack } from "./format-2/outside.mjs";
import { IMAGE, ids, MANAGER, MINUTE, sampleAgent, sampleServer, signIn } from "./format-2/sample-agent.mjs";
import { MADE_AT, run, turnClockBack } from "./sample-kit.mjs";
import {
  connectTo,
  copyOfSample,
  factsIn,
  kinds,
  postgresSchema,
  sampleExport,
  sampleFile,
  sqliteSchema,
} from "./samples.ts";

/** The sleep has ended and two timers are due, but the sign-in has not lapsed. */
const OPENED_AT = MADE_AT + 30 * MINUTE;

const sqliteSample = (format = 2) => copyOfSample(sampleFile(format, "belay.db"));

async function open(store, options = {}) {
  const shift = Date.now() - OPENED_AT;
  onTestFinished(turnClockBack(shift));
  if (store.startsWith("postgres:")) {
    // An upgrade replaces the store's clock, so it comes first.
    await openStore(store);
    await turnStoreClockBack(store, shift);
  }
  const requests = [];
  const tokens = { access_token: "ana-token", token_type: "Bearer" };
  onTestFinished(await answerHttps((request) => requests.push(request) && { json: tokens }));

  const effects = [];
  const embedded = [];
  const logger = keptLog();
  const agent = await sampleAgent({
    store,
    folder: folder(),
    logger,
    effect: (name, what) => effects.push(`${name} ${what}`) && `${name} ${what}`,
    onEmbed: (texts) => embedded.push(...texts),
    ...options,
  });
  onTestFinished(() => agent.close({ drainMs: 0 }));
  return { agent, effects, embedded, requests, logger, session: (id) => agent.session(ids(id)) };
}

const hasSaid = (session, text) =>
  eventually(async () => expect(said(await session.snapshot())).toContainEqual(expect.stringMatching(text)));

const requestOf = (session, kind) =>
  eventually(async () => {
    const pending = await session.pending();
    expect(pending).toMatchObject([{ kind }]);
    return pending[0];
  });

/** The script gives its random number and time, and then the results of its calls. The first call had those as its argument. */
const scriptResult = (last) => new RegExp(`^Result: "?(0\\.\\d+ 17040672\\d{5}),book \\1,${last}"?$`);

async function expectWholeHistory(session) {
  const snapshot = await session.snapshot();
  expect(snapshot).toMatchObject({
    state: "suspended",
    values: { quoted: 1200 },
    pending: [{ tool: "pay", args: { what: "S2" } }],
  });
  expect(snapshot.messages[0].content).toMatchObject([
    { text: "The vessel is full." },
    { text: expect.stringContaining("\n40 boxes of tea\n"), attachment: { name: "货单.txt" } },
    { type: "image", url: IMAGE },
  ]);
  expect(said(snapshot, "assistant").filter(Boolean)).toEqual([
    "好的。",
    "Result: Quoted.",
    "Half a",
    expect.stringMatching(/changed the arguments.*refund R1$/s),
    "A person here.",
  ]);
  expect(snapshot.turns[0]).toMatchObject({ messageId: "m1", feedback: { score: 1, comment: "Quick." } });
  expect(await session.wait(snapshot.turns[1].turnId)).toMatchObject({
    sources: [{ path: "knowledge/tariff.pdf", page: 2 }],
    files: [{ name: "quote.csv", size: 11 }],
  });
  expect(kinds(await collect(session.events({ follow: false })))).toMatch(/file handoff .*rewound .*step/);
}

async function carryOnHistory(session) {
  await session.respond((await requestOf(session, "approval")).id, { decision: "approve" });
  await hasSaid(session, scriptResult("pay S2"));
  // The rewound turn made this write.
  expect((await run(session, '!book {"what":"B1"}')).pending).toMatchObject([{ kind: "uncertain" }]);
}

async function carryOnWorkflows({ agent, session }) {
  await hasSaid(session("sleeping"), /^release hold H1$/);

  const [, token] = /callbacks\/([\w-]+)/.exec((await collect(session("waiting").export())).join());
  await agent.callback(token, () => "late");
  await hasSaid(session("waiting"), /^T1 late$/);

  await session("background").signal("docked", "at berth 4");
  await hasSaid(session("background"), /at berth 4/);
}

async function carryOnTimers(session) {
  await hasSaid(session, /^book B2$/);
  await hasSaid(session, /^Any news\?$/);
  expect(await session.scheduled()).toMatchObject([
    { input: "Any news?", at: Date.parse("2024-01-02T08:20+08:00") },
    { input: "Renew?", at: Date.UTC(2025, 0, 1) },
  ]);
}

async function carryOnKilled(session) {
  const request = await requestOf(session, "uncertain");
  expect(request).toMatchObject({ tool: "book", args: { what: "S2" } });
  await session.respond(request.id, { result: "found S2" });
  await hasSaid(session, scriptResult("found S2"));
  await hasSaid(session, /^We are on it\.$/);
  await hasSaid(session, /by customs/);
  const snapshot = await session.snapshot();
  expect([snapshot.handedOff, snapshot.turns[0].feedback, snapshot.queued]).toEqual([true, { score: -1 }, []]);
  expect(said(snapshot)).not.toContain("Withdrawn.");
  // The signal came before any wait.
  const { turnId } = await session.run("watch", { what: "sailed" });
  await session.wait(turnId);
  await hasSaid(session, /early/);
}

async function carryOnSignIns({ agent, session, requests }) {
  const request = await requestOf(session("sign-in"), "authorization");
  expect(await signIn(agent, request)).toEqual({ server: "crm", userId: "ana" });
  const form = new URLSearchParams(requests.find(({ url }) => url === "https://id.invalid/token").body);
  expect(createHash("sha256").update(form.get("code_verifier")).digest("base64url")).toBe(
    new URL(request.args.url).searchParams.get("code_challenge"),
  );
  await hasSaid(session("sign-in"), /^leads .*\[hidden\]$/);

  const signedIn = agent.session({ userId: "bo", sessionId: "sign-in" });
  await signedIn.wait((await signedIn.run("leads", {})).turnId);
}

async function carryOnChats({ agent, logger }) {
  const shown = [];
  const send = async ({ id }, { text }) => void shown.push(`${id}: ${text}`);
  const { server, say } = await sampleServer(agent, { send }, logger);
  onTestFinished(() => server.close({ drainMs: 0 }));
  // The platform delivers an old message again.
  await say("5", "m1", '!pay {"what":"P1"}');
  await say("5", "m2", "yes");
  await say("2", "m1", "yes");
  const to = (person) => shown.filter((line) => line.startsWith(person));
  await eventually(() =>
    expect([to("1"), to("4"), to("5")]).toEqual([
      ["1: Result: refund R2"],
      ["4: 好的。", "4: Result: book B3"],
      ["5: Result: pay P1"],
    ]),
  );
}

async function expectNotices(requests) {
  const notices = () => requests.filter(({ url }) => url === "https://desk.invalid/notices");
  const handoffsOf = (id) =>
    notices()
      .map(({ body }) => JSON.parse(body).event)
      .flatMap(({ sessionId, on }) => (sessionId === id ? on : []));
  await eventually(() => expect([handoffsOf("history"), handoffsOf("failed")]).toEqual([[true, false], [true]]));
}

function testsOf(sample, { hasVectors = true } = {}) {
  test("opens with its history, files, credentials, lists, usage, audit and vectors", async () => {
    const location = await sample();
    const { agent, session, embedded, logger } = await open(location, { worker: false });
    const { store } = await openStore(location);
    await expectWholeHistory(session("history"));

    const room = agent.workspace({ userId: "ana" });
    const [, upload] = /path="(.*?)"/.exec(said(await session("history").snapshot())[0]);
    expect([await room.read(upload), await room.read("quote.csv")]).toEqual(["40 boxes of tea", "上海,1200"]);
    expect(await agent.credentials({ userId: "ana" }).get("wiki")).toBe("her-token 上海");

    const listed = async (filter) =>
      (await store.list({ agent: "agent", tenant: "acme", limit: 100, ...filter })).map(({ key }) => key.sessionId);
    expect(await listed({ failed: true })).toEqual(["failed"]);
    expect(await agent.sessions({ userId: "ana", waiting: true })).toMatchObject([
      { sessionId: "sign-in" },
      { sessionId: "failed", handedOff: true },
      { sessionId: "history", title: "Tea" },
    ]);
    expect(await agent.approvals(MANAGER)).toMatchObject([{ userId: "bo", request: { args: { what: "R2" } } }]);
    expect(await agent.undelivered()).toMatchObject([{ body: { text: "好的。" }, error: "The bot is blocked." }]);

    // The first comes from the day's totals, and the second from the calls.
    const usage = await agent.usage({ by: ["tenant", "model"] });
    expect(usage).toMatchObject([
      {
        tenant: "acme",
        model: "sample",
        calls: 21,
        inputTokens: 1757,
        outputTokens: 40,
        costUsd: expect.closeTo(1.957),
      },
      { tenant: "acme", model: "sample:meanings", calls: 2, inputTokens: 20 },
    ]);
    const calls = await agent.usage({ by: ["tenant", "model"], from: MADE_AT + 1, to: OPENED_AT });
    expect(calls.map(({ calls }) => calls)).toEqual(usage.map(({ calls }) => calls));
    expect(await store.audit.list("agent", { tenant: "acme", limit: 10 })).toMatchObject([
      { actor: "li", action: "approve_changed", userId: "ana", sessionId: "history", tool: "refund" },
    ]);

    const search = (words) => agent.search(words, { userId: "ana", order: "relevance" });
    expect((await search("boat"))[0].text).toMatch(/^The vessel is full\./);
    expect((await search("changed arguments"))[0].text).toMatch(/refund R1/);
    expect(await search("B1")).not.toContainEqual(expect.objectContaining({ text: expect.stringMatching(/B1/) }));
    expect(embedded.filter((text) => /vessel/.test(text))).toHaveLength(hasVectors ? 0 : 1);
    expect(logger.lines).toEqual([]);
  });

  test("carries on all that waited, and repeats no write", async () => {
    const opened = await open(await sample());
    const { session, effects, requests, logger } = opened;
    await Promise.all([
      carryOnHistory(session("history")),
      carryOnWorkflows(opened),
      carryOnTimers(session("timers")),
      carryOnKilled(session("killed")),
      carryOnSignIns(opened),
      carryOnChats(opened),
      expectNotices(requests),
    ]);
    expect(effects.sort()).toEqual([
      "book B2",
      "book B3",
      "leads Bearer ana-token",
      "leads Bearer bo-token",
      "pay P1",
      "pay S2",
      "refund R2",
      "release hold H1",
    ]);
    expect(logger.lines).toEqual([]);
  });
}

test("the samples hold every kind of fact and of inbox item", () => {
  const declaredIn = (file) => {
    const source = readFileSync(new URL(`../../src/session/${file}`, import.meta.url), "utf8");
    return kinds([...source.matchAll(/\btype: "(\w+)"/g)].map(([, type]) => ({ type })));
  };
  const ITEMS = "SELECT data FROM inbox JOIN sessions ON sessions.id = session WHERE agent = 'agent'";
  const itemsIn = (format) => connectTo(sqliteSample(format)).all(ITEMS);
  expect(kinds([1, 2].map(sampleExport).flatMap(factsIn))).toBe(declaredIn("facts.ts"));
  expect(kinds([1, 2].flatMap(itemsIn).map(([data]) => JSON.parse(data)))).toBe(declaredIn("inbox.ts"));
});

test("an export imports whole, and its script goes on", async () => {
  const { agent, effects } = await open("memory");
  const session = await agent.import(sampleExport(2));
  await expectWholeHistory(session);
  await carryOnHistory(session);
  expect(effects).toEqual(["pay S2"]);
});

// An existing store gets no change to a table, a trigger or a SQL function unless FORMAT_VERSION rises.
async function expectSchemaOfNewStore(schemaOf, location, empty) {
  await Promise.all([openStore(location), openStore(empty)]);
  expect(await schemaOf(location)).toEqual(await schemaOf(empty));
}

describe("a SQLite store", () => {
  testsOf(sqliteSample);
  test("has the schema of a new store", () => expectSchemaOfNewStore(sqliteSchema, sqliteSample(), sqliteFile()));
});

describe.skipIf(lacksPostgres)("PostgreSQL", () => {
  let server;
  beforeAll(async () => {
    server = await startPostgres();
    return server.stop;
  });

  describe("a restored dump", () => {
    async function restored() {
      const url = await server.database();
      await sql(url, readFileSync(sampleFile(2, "postgres.sql"), "utf8"));
      return url;
    }
    testsOf(restored);
    test("has the schema of a new store", async () =>
      expectSchemaOfNewStore(postgresSchema, await restored(), await server.database()));
  });

  describe("a migrated SQLite store", () => {
    async function migrated() {
      const to = await server.database();
      await migrateStore({ from: sqliteSample(), to });
      return to;
    }
    // A migration leaves out the search index, which is built again.
    testsOf(migrated, { hasVectors: false });
  });
});
