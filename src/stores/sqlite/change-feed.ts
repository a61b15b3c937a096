import { FORMAT_VERSION, type SessionKey } from "../../core/store.ts";
import type { Watchers } from "../watchers.ts";
import type { Connection } from "./driver.ts";

const POLL_MS = 20;
/** A process that falls more than this many transactions behind gets a `missed` signal. */
const KEPT_TRANSACTIONS = 256;
const TRIM_EVERY = 64;

/** Tells the processes that share the file which sessions have changed, through the `changes` table. */
export interface ChangeFeed {
  /** Call it inside the transaction that made the changes. */
  record(keys: SessionKey[]): void;
  /** For erasure: removes all session keys from the table, those of the current transaction included. */
  eraseKeys(): void;
  /** Starts to pass other connections' changes to the watchers. */
  follow(): void;
  stop(): void;
}

export function createChangeFeed(db: Connection, watchers: Watchers): ChangeFeed {
  const writer = Math.floor(Math.random() * 2 ** 46);
  let timer: NodeJS.Timeout | undefined;
  let seenDataVersion: number | undefined;
  let lastSeenId: number | undefined;
  let isErasing = false;

  function poll(): void {
    const [dataVersion] = db.get<[number]>("PRAGMA data_version")!;
    if (dataVersion === seenDataVersion) return;
    const [firstId, newestId, othersJson] = db.get<[number | null, number | null, string]>(
      `SELECT min(id), max(id), json_group_array(json(keys)) FILTER (WHERE writer != ?) FROM changes
       WHERE id > coalesce(?, (SELECT max(id) - 1 FROM changes))`,
      writer,
      lastSeenId ?? null,
    )!;
    const previousId = lastSeenId;
    seenDataVersion = dataVersion;
    lastSeenId = newestId ?? lastSeenId ?? 0;
    if (previousId === undefined || firstId === null) return;
    const transactions: (string[][] | null)[] = JSON.parse(othersJson);
    const wereTrimmed = firstId > previousId + 1;
    if (wereTrimmed || transactions.includes(null)) watchers.emit({ type: "missed" });
    const keys = new Map(transactions.flatMap((each) => each ?? []).map((key) => [JSON.stringify(key), key]));
    for (const [agent = "", userId = "", sessionId = ""] of keys.values()) {
      watchers.emit({ type: "changed", key: { agent, userId, sessionId } });
    }
  }

  /** This connection may write faster than it polls. Trimming its own transactions must not count as missing them. */
  function skipOwnUpTo(id: number): void {
    if (lastSeenId === undefined || lastSeenId >= id) return;
    const sql = "SELECT count(*) FROM changes WHERE id > ? AND id <= ? AND writer = ?";
    const [own] = db.get<[number]>(sql, lastSeenId, id, writer)!;
    if (own === id - lastSeenId) lastSeenId = id;
  }

  function stop(): void {
    clearInterval(timer);
    timer = undefined;
    seenDataVersion = undefined;
    lastSeenId = undefined;
  }

  function tick(): void {
    try {
      if (watchers.hasListeners()) poll();
      else stop();
    } catch {
      // The next poll sees the same changes, and a permanent error is reported by the next operation on the store.
    }
  }

  return {
    record(keys) {
      const text = JSON.stringify(keys.map(({ agent, userId, sessionId }) => [agent, userId, sessionId]));
      const id = db.run(
        "INSERT INTO changes (format, writer, keys) VALUES (?, ?, ?)",
        FORMAT_VERSION,
        writer,
        isErasing ? null : text,
      ).lastInsertRowid;
      isErasing = false;
      if (id % TRIM_EVERY !== 0) return;
      skipOwnUpTo(id - KEPT_TRANSACTIONS);
      db.run("DELETE FROM changes WHERE id <= ?", id - KEPT_TRANSACTIONS);
      // This connection's writes do not change `data_version`. Force a poll, so that it passes them before another
      // connection trims them.
      seenDataVersion = undefined;
    },
    eraseKeys() {
      db.run("UPDATE changes SET keys = NULL");
      isErasing = true;
    },
    follow() {
      if (timer) return;
      timer = setInterval(tick, POLL_MS).unref();
      tick();
    },
    stop,
  };
}
