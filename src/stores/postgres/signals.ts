import { randomBytes } from "node:crypto";
import type { Json } from "../../core/json.ts";
import type { Logger } from "../../core/logger.ts";
import type { SessionKey, Signal } from "../../core/store.ts";
import { createWatchers } from "../watchers.ts";
import type { Database } from "./database.ts";
import type { Listener } from "./listener.ts";
import { createJoiner, toChunks } from "./notify-chunks.ts";
import { signalChannel, wakeChannel } from "./schema.ts";

/** While the database is slow, this many characters wait to be sent. Past that they become one `missed`. */
const MOST_WAITING = 64_000_000;
const MISSED = JSON.stringify({ type: "missed" });

export interface Signals {
  watch(listener: (signal: Signal) => void): () => void;
  changed(key: SessionKey): void;
  publish(key: SessionKey, data: Json): void;
  /** Told how many milliseconds remain until a session of this agent, as encoded, is due. */
  onWake(agent: string, listener: (inMs: number) => void): () => void;
  close(): Promise<void>;
}

/**
 * Signals are sent after their commit, in batches, and not inside it: a transaction that notifies holds a lock on the
 * whole server until its fsync is done, which would put every commit of the cluster in one line.
 */
export function openSignals(db: Database, listener: Listener, logger?: Logger): Signals {
  const channel = signalChannel(db);
  const self = randomBytes(8).toString("hex");
  const watchers = createWatchers(logger);
  const sleepers = new Set<{ agent: string; listener(inMs: number): void }>();
  const join = createJoiner(self);
  let outbox: string[] = [];
  let waiting = 0;
  let sending: Promise<void> | undefined;
  let retry: NodeJS.Timeout | undefined;
  let closed = false;

  async function flush(): Promise<void> {
    await new Promise(setImmediate);
    while (outbox.length) {
      const values = [channel, toChunks(self, `[${outbox.join()}]`)];
      [outbox, waiting] = [[], 0];
      try {
        await db.query("SELECT pg_notify($1, chunk) FROM unnest($2::text[]) chunk", values, { urgent: true });
      } catch {
        [outbox, waiting] = [[MISSED], 0];
        clearTimeout(retry);
        retry = setTimeout(() => send(MISSED), 500).unref();
        break;
      }
    }
    sending = undefined;
  }

  function send(text: string): void {
    if (closed) return;
    if (waiting > MOST_WAITING) [outbox, waiting] = [[MISSED], 0];
    outbox.push(text);
    waiting += text.length;
    sending ??= flush();
  }

  function receive(chunk: string): void {
    const text = join(chunk);
    if (text === undefined || !watchers.any()) return;
    let signals: Signal[] = [{ type: "missed" }];
    try {
      signals = [...JSON.parse(text)];
    } catch {
      // Not Belay's, or cut by a lost connection.
    }
    for (const signal of signals) watchers.tell(signal);
  }

  function wake(payload: string): void {
    const space = payload.indexOf(" ");
    for (const { agent, listener } of sleepers) {
      if (agent === payload.slice(space + 1)) listener(Number(payload.slice(0, space)));
    }
  }

  const unlisten = listener.add({
    channels: { [channel]: receive, [wakeChannel(db)]: wake },
    onReturn: () => watchers.tell({ type: "missed" }),
  });

  return {
    watch: watchers.add,
    changed(key) {
      const signal: Signal = { type: "changed", key };
      send(JSON.stringify(signal));
      watchers.tell(signal);
    },
    publish: (key, data) => send(JSON.stringify({ type: "published", key, data })),
    onWake(agent, listener) {
      const sleeper = { agent, listener };
      sleepers.add(sleeper);
      return () => void sleepers.delete(sleeper);
    },
    async close() {
      closed = true;
      unlisten();
      await sending;
      clearTimeout(retry);
    },
  };
}
