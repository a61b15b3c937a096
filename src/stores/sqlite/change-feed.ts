import type { SessionKey } from "../../core/store.ts";
import type { Watchers } from "../watchers.ts";
import type { Connection } from "./driver.ts";

const POLL_MS = 20;
/** A process that falls further behind than this many transactions is told `missed`. */
const KEPT = 256;

export interface ChangeFeed {
  /** Inside the transaction that made the changes. */
  record(keys: SessionKey[]): void;
  /** Inside a transaction: keeps no trace of whose sessions have changed. */
  blank(): void;
  /** Starts to pass other connections' changes to the watchers. */
  follow(): void;
  stop(): void;
}

export function createChangeFeed(db: Connection, watchers: Watchers): ChangeFeed {
  const writer = Math.floor(Math.random() * 2 ** 46);
  let timer: NodeJS.Timeout | undefined;
  let version: number | undefined;
  let last: number | undefined;
  let blanked = false;

  function poll(): void {
    const [current] = db.get<[number]>("PRAGMA data_version")!;
    if (current === version) return;
    const [first, newest, others] = db.get<[number | null, number | null, string]>(
      `SELECT min(id), max(id), json_group_array(json(keys)) FILTER (WHERE writer != ?) FROM changes
       WHERE id > coalesce(?, (SELECT max(id) - 1 FROM changes))`,
      writer,
      last ?? null,
    )!;
    const before = last;
    version = current;
    last = newest ?? last ?? 0;
    if (before === undefined || first === null) return;
    const transactions: (string[][] | null)[] = JSON.parse(others);
    if (first > before + 1 || transactions.includes(null)) watchers.tell({ type: "missed" });
    const keys = new Map(transactions.flatMap((each) => each ?? []).map((key) => [JSON.stringify(key), key]));
    for (const [agent = "", userId = "", sessionId = ""] of keys.values()) {
      watchers.tell({ type: "changed", key: { agent, userId, sessionId } });
    }
  }

  function stop(): void {
    clearInterval(timer);
    timer = version = last = undefined;
  }

  function tick(): void {
    try {
      if (watchers.any()) poll();
      else stop();
    } catch {
      // The next poll sees the same changes, and a lasting fault is reported by whatever uses the store next.
    }
  }

  return {
    record(keys) {
      const text = JSON.stringify(keys.map(({ agent, userId, sessionId }) => [agent, userId, sessionId]));
      const id = db.run(
        "INSERT INTO changes (writer, keys) VALUES (?, ?)",
        writer,
        blanked ? null : text,
      ).lastInsertRowid;
      blanked = false;
      if (id % 64 !== 0) return;
      db.run("DELETE FROM changes WHERE id <= ?", id - KEPT);
      // One's own writes do not move `data_version`, and the poll must pass them before they are trimmed.
      version = undefined;
    },
    blank() {
      db.run("UPDATE changes SET keys = NULL");
      blanked = true;
    },
    follow() {
      if (timer) return;
      timer = setInterval(tick, POLL_MS).unref();
      tick();
    },
    stop,
  };
}
