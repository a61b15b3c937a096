import { chmodSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { folder } from "../../../test/folder.ts";
import { entries, entry, IDLE, until } from "../../testing/store-conformance/fixture.ts";
import { open, spawnWithStore } from "../store.fixture.ts";
import { connect } from "./driver.ts";
import { openSqliteStore } from "./index.ts";

const fresh = () => join(folder(), "belay.db");
const failure = (code, path, words) => ({ code, message: expect.stringMatching(new RegExp(`${path}.*${words}`)) });

async function filled() {
  const path = fresh();
  const { store, key } = await open(path);
  await store.create(key, { entries: entries(2000), summary: IDLE });
  await store.close();
  return path;
}

/** With `exec` alone the connection really closes, and leaves no WAL. */
function alter(path, sql) {
  const db = connect(path);
  db.exec(sql);
  db.close();
}

test.each([
  [
    "a newer format",
    "PRAGMA application_id = 0x424c4159; PRAGMA user_version = 99; CREATE TABLE t (a)",
    "format 99.*Upgrade",
  ],
  ["another program's database", "CREATE TABLE customers (name)", "another program's"],
  ["another program's database in WAL mode", "PRAGMA journal_mode = WAL; CREATE TABLE t (a)", "another program's"],
])("%s is refused untouched", async (_, sql, words) => {
  const path = fresh();
  alter(path, sql);
  const look = () => [readdirSync(join(path, "..")), readFileSync(path)];
  const before = look();
  await expect(openSqliteStore(path)).rejects.toMatchObject(failure("store_error", path, words));
  expect(look()).toEqual(before);
});

test("a newer format that is still in the WAL is refused, and the WAL kept", async () => {
  const path = await filled();
  alter(path, "PRAGMA user_version = 99");
  const look = () => [statSync(path).mtimeMs, statSync(`${path}-wal`, { throwIfNoEntry: false })?.size];
  const before = look();
  await expect(openSqliteStore(path)).rejects.toMatchObject(failure("store_error", path, "format 99"));
  expect(look()).toEqual(before);
});

test("a text file, a folder and a path under a file are refused by name", async () => {
  const path = fresh();
  const text = "not a database, though it is long enough to have a header\n".repeat(20);
  writeFileSync(path, text);
  await expect(openSqliteStore(path)).rejects.toMatchObject(failure("store_error", path, "not a SQLite database"));
  expect(readFileSync(path, "utf8")).toBe(text);
  for (const wrong of [folder(), join(path, "inner.db")]) {
    await expect(openSqliteStore(wrong)).rejects.toMatchObject(failure("store_error", wrong, "cannot be opened"));
  }
});

test("a corrupt page is reported, and the rest still reads", async () => {
  const bytes = readFileSync(await filled());
  const path = fresh();
  const page = bytes.indexOf('{"seq":1000}') & ~2047;
  writeFileSync(path, bytes.fill(0xff, page, page + 2048));
  const { store, key } = await open(path);
  await expect(store.read(key, { after: 0, limit: 2000 })).rejects.toMatchObject(
    failure("store_error", path, "corrupt.*backup"),
  );
  expect(await store.read(key, { after: 0, limit: 2 })).toEqual(entries(2));
});

test("a read-only store says so", async () => {
  const path = fresh();
  const bytes = readFileSync(await filled());
  // Root may write whatever the mode, but SQLite also takes a write version above 2 to mean read-only.
  if (process.getuid?.() === 0) bytes[18] = 3;
  writeFileSync(path, bytes);
  chmodSync(path, 0o444);
  const attempt = open(path).then(({ deliver, key }) => deliver(key, "a"));
  await expect(attempt).rejects.toMatchObject(failure("store_error", path, "read-only"));
  expect(readFileSync(path).equals(bytes)).toBe(true);
});

test("a write that the disk has no room for fails alone, and harms nothing", async () => {
  const path = await filled();
  const { ended } = await spawnWithStore(
    path,
    `const key = { agent: "agent", userId: "ana", sessionId: "s" };
     const deliver = (id, size) => store.deliver({ key, items: [{ id, data: "1".repeat(size) }], wakeInMs: 0 });
     const outcomes = await Promise.allSettled([deliver("a", 1), deliver("huge", 4e6), deliver("b", 1)]);
     console.log(JSON.stringify(outcomes.map(({ value, reason }) => value ?? { code: reason.code, message: reason.message })));`,
    "trap '' XFSZ; ulimit -f 1000",
  );
  expect(JSON.parse((await ended).stdout)).toEqual([true, failure("store_error", path, "full"), true]);
  const { store, key, inboxIds } = await open(path);
  expect([await inboxIds(key), await store.read(key, { after: 0, limit: 2000 })]).toEqual([["a", "b"], entries(2000)]);
});

test("a lock is waited for with the event loop free, and reported if it lasts", async () => {
  const path = await filled();
  const patient = await open(path, openSqliteStore, { lockWaitMs: 60_000 });
  const hasty = await open(path, openSqliteStore, { lockWaitMs: 20 });
  const { key } = patient;
  const holder = connect(path);
  holder.exec("BEGIN IMMEDIATE");
  const waiting = [patient.deliver(key, "a")];
  await expect(hasty.deliver(key, "never")).rejects.toMatchObject(failure("store_unavailable", path, "locked"));
  waiting.push(patient.deliver(key, "b"));
  expect((await patient.store.get(key)).head).toBe(2000);
  holder.exec("COMMIT");
  holder.close();
  await Promise.all(waiting);
  expect(await hasty.inboxIds(key)).toEqual(["a", "b"]);
});

test("the commits of one tick share a transaction", async () => {
  const path = fresh();
  const { store, hold, keyOf } = await open(path);
  const leases = await Promise.all(Array.from({ length: 50 }, (_, at) => hold(keyOf(`s${at}`))));
  const db = connect(path);
  const transactions = () => db.get("SELECT max(id) FROM changes")[0];
  const before = transactions();
  await Promise.all(leases.map((lease) => store.commit(lease, { entry: entry(1), sync: true })));
  expect(transactions() - before).toBe(1);
  db.close();
});

test("processes that boot at once share one file, and exit when idle", async () => {
  const path = fresh();
  const body = `store.watch(() => {});
    const key = { agent: "agent", userId: "ana", sessionId: "s" };
    for (let at = 0; at < 20; at++) await store.deliver({ key, items: [{ id: process.pid + "." + at, data: "1" }], wakeInMs: 0 });`;
  const nodes = await Promise.all(Array.from({ length: 5 }, () => spawnWithStore(path, body)));
  for (const { ended } of nodes) expect(await ended).toEqual({ code: 0, stdout: "", stderr: "" });
  const { inboxIds, key } = await open(path);
  expect(await inboxIds(key)).toHaveLength(100);
});

test("another connection's changes are named, however much this one has written", async () => {
  const path = fresh();
  const [mine, theirs] = [await open(path), await open(path)];
  const heard = [];
  const lease = await mine.hold(mine.key);
  // No poll runs until all is written, as on a fast disk.
  vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
  onTestFinished(() => void vi.useRealTimers());
  mine.store.watch((signal) => signal.key?.sessionId === "s" || heard.push(signal));
  for (const entry of entries(1000)) await mine.store.commit(lease, { entry });
  await theirs.deliver(theirs.keyOf("theirs"));
  vi.runOnlyPendingTimers();
  await until("a signal", () => heard.length);
  expect(heard).toEqual([{ type: "changed", key: theirs.keyOf("theirs") }]);
});

test.each([500, 1000, 2000, 3000, 4000])("a log of %i-byte results takes under twice its bytes", async (size) => {
  const path = fresh();
  const { store, hold, keyOf } = await open(path);
  const leases = [await hold(keyOf("a")), await hold(keyOf("b"))];
  let bytes = 0;
  for (let seq = 1; seq <= 300; seq++) {
    const data = "1".repeat(seq % 2 ? 350 : size + 150);
    bytes += 2 * data.length;
    await Promise.all(leases.map((lease) => store.commit(lease, { entry: { seq, data } })));
  }
  await store.close();
  expect(statSync(`${path}-wal`, { throwIfNoEntry: false })?.size ?? 0).toBe(0);
  expect(statSync(path).size).toBeLessThan(2 * bytes);
});

test("an erased user's text is gone from the file", async () => {
  const path = fresh();
  const { store, keyOf } = await open(path);
  const key = keyOf("s", "erased-user");
  await store.create(key, { entries: [{ seq: 1, data: `"${"erased-text ".repeat(500)}"` }], summary: IDLE });
  await store.erase("agent", "erased-user");
  await store.close();
  expect(readFileSync(path).includes("erased-")).toBe(false);
});

test("loading the driver leaves process reports as they were", async () => {
  const { ended } = await spawnWithStore(
    fresh(),
    "console.log(process.report.getReport().header.processId === process.pid)",
  );
  expect(await ended).toMatchObject({ code: 0, stdout: "true\n" });
});

test("close finishes the writes under way, and refuses later ones", async () => {
  const path = fresh();
  const { store, key, deliver } = await open(path);
  const [delivered] = await Promise.all([deliver(key, "a"), store.close()]);
  await expect(deliver(key, "b")).rejects.toMatchObject(failure("store_error", path, "closed"));
  await expect(store.get(key)).rejects.toMatchObject(failure("store_error", path, "closed"));
  expect([delivered, await (await open(path)).inboxIds(key)]).toEqual([true, ["a"]]);
});
