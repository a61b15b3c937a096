import { randomBytes } from "node:crypto";
import type { Json } from "../../core/json.ts";
import type { Logger } from "../../core/logger.ts";
import type { SessionKey, Signal } from "../../core/store.ts";
import { createWatchers } from "../watchers.ts";
import type { Database } from "./database.ts";
import type { Listener } from "./listener.ts";
import { createChunkJoiner, toChunks } from "./notify-chunks.ts";
import { signalChannel, wakeChannel } from "./schema.ts";

/** While the database is slow, up to this many characters wait to be sent. More are replaced by one `missed` signal. */
const MAX_UNSENT_CHARS = 64_000_000;
const MISSED = JSON.stringify({ type: "missed" });

export interface Signals {
  watch(listener: (signal: Signal) => void): () => void;
  changed(key: SessionKey): void;
  publish(key: SessionKey, data: Json): void;
  /** Calls `listener` when a job is added, with the milliseconds until it is due. `agent` is the encoded name. */
  onWake(agent: string, listener: (inMs: number) => void): () => void;
  close(): Promise<void>;
}

/**
 * Signals are sent in batches after their commit, and not inside it. A transaction that notifies holds a server-wide
 * lock until its fsync is done, so the commits of the whole cluster would run one at a time.
 */
export function openSignals(db: Database, listener: Listener, logger?: Logger): Signals {
  const channel = signalChannel(db);
  const senderId = randomBytes(8).toString("hex");
  const watchers = createWatchers(logger);
  const wakeListeners = new Set<{ agent: string; listener(inMs: number): void }>();
  const join = createChunkJoiner(senderId);
  let unsent: string[] = [];
  let unsentChars = 0;
  let sending: Promise<void> | undefined;
  let retryTimer: NodeJS.Timeout | undefined;
  let closed = false;

  function resetUnsent(signals: string[]): void {
    unsent = signals;
    unsentChars = 0;
  }

  async function flush(): Promise<void> {
    await new Promise(setImmediate);
    while (unsent.length) {
      const values = [channel, toChunks(senderId, `[${unsent.join()}]`)];
      resetUnsent([]);
      try {
        await db.query("SELECT pg_notify($1, chunk) FROM unnest($2::text[]) chunk", values, { urgent: true });
      } catch {
        resetUnsent([MISSED]);
        clearTimeout(retryTimer);
        retryTimer = setTimeout(() => send(MISSED), 500).unref();
        break;
      }
    }
    sending = undefined;
  }

  function send(text: string): void {
    if (closed) return;
    if (unsentChars > MAX_UNSENT_CHARS) resetUnsent([MISSED]);
    unsent.push(text);
    unsentChars += text.length;
    sending ??= flush();
  }

  function receive(chunk: string): void {
    const text = join(chunk);
    if (text === undefined || !watchers.hasListeners()) return;
    let signals: Signal[] = [{ type: "missed" }];
    try {
      signals = [...JSON.parse(text)];
    } catch {
      // The text is another program's, or a lost connection cut it short.
    }
    for (const signal of signals) watchers.emit(signal);
  }

  function wake(payload: string): void {
    const space = payload.indexOf(" ");
    const dueInMs = Number(payload.slice(0, space));
    const dueAgent = payload.slice(space + 1);
    for (const { agent, listener } of wakeListeners) {
      if (agent === dueAgent) listener(dueInMs);
    }
  }

  const unsubscribe = listener.subscribe({
    channels: { [channel]: receive, [wakeChannel(db)]: wake },
    onReconnect: () => watchers.emit({ type: "missed" }),
  });

  return {
    watch: watchers.add,
    changed(key) {
      const signal: Signal = { type: "changed", key };
      send(JSON.stringify(signal));
      watchers.emit(signal);
    },
    publish: (key, data) => send(JSON.stringify({ type: "published", key, data })),
    onWake(agent, listener) {
      const wakeListener = { agent, listener };
      wakeListeners.add(wakeListener);
      return () => void wakeListeners.delete(wakeListener);
    },
    async close() {
      closed = true;
      unsubscribe();
      await sending;
      clearTimeout(retryTimer);
    },
  };
}
