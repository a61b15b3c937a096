import { keyText, type SessionKey } from "../../core/store.ts";
import type { Runtime } from "../runtime.ts";
import type { SessionUpdate } from "./bus.ts";

/** A watcher that falls this far behind drops its queued updates, and catches up from the log. */
const MAX_QUEUED_UPDATES = 2048;
const MAX_QUEUED_BYTES = 512 * 1024;
/** Signals can be lost, so the log is read this often anyway. */
const RECHECK_MS = 2000;

/** About the bytes that a queued update keeps in memory. */
function sizeOf(update: SessionUpdate): number {
  if (update.type === "entry") return update.size;
  if (update.type === "changed") return 0;
  if (update.type === "live" && "delta" in update.event) return update.event.delta.length;
  return JSON.stringify(update).length;
}

export interface UpdateListener {
  /** The next update, or `undefined` once the listener has been stopped. */
  next(): Promise<SessionUpdate | undefined> | SessionUpdate | undefined;
  stop(): void;
}

/** Queues a session's updates for one reader. Keeps the process alive until it is stopped, by `signal` or by the agent's close. */
export function listenTo(
  runtime: Runtime,
  key: SessionKey,
  signal: AbortSignal | undefined,
  wanted?: (update: SessionUpdate) => boolean,
): UpdateListener {
  let queue: SessionUpdate[] = [];
  /** The size of what was queued behind other updates, since the queue was last empty. */
  let queuedBytes = 0;
  let wake: (() => void) | undefined;
  let stopped = false;

  function push(update: SessionUpdate): void {
    if (wanted && !wanted(update)) return;
    if (!queue.length) queuedBytes = 0;
    if (queue.length >= MAX_QUEUED_UPDATES || queuedBytes >= MAX_QUEUED_BYTES) {
      queue = [{ type: "changed" }];
      queuedBytes = 0;
    } else if (update.type !== "changed" || queue.at(-1)?.type !== "changed") {
      if (queue.length) queuedBytes += sizeOf(update);
      queue.push(update);
    }
    // Node handles a promise that is resolved twice on a slow path.
    wake?.();
    wake = undefined;
  }

  const unlisten = runtime.bus.listen(keyText(key), push);
  const timer = setInterval(push, RECHECK_MS, { type: "changed" });
  const stopSignals = signal ? [signal, runtime.closed] : [runtime.closed];
  function stop(): void {
    stopped = true;
    unlisten();
    clearInterval(timer);
    for (const stopSignal of stopSignals) stopSignal.removeEventListener("abort", stop);
    wake?.();
  }
  for (const stopSignal of stopSignals) stopSignal.addEventListener("abort", stop);
  if (stopSignals.some(({ aborted }) => aborted)) stop();

  function next(): ReturnType<UpdateListener["next"]> {
    if (stopped) return undefined;
    if (queue.length) return queue.shift();
    return new Promise<void>((resolve) => {
      wake = resolve;
    }).then(next);
  }
  return { next, stop };
}
