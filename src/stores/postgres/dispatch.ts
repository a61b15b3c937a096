import type { Logger } from "../../core/logger.ts";
import type { Dispatch } from "../../core/store.ts";
import { encode, keyOf } from "../columns.ts";
import { type Database, READ } from "./database.ts";
import { toStoreError } from "./errors.ts";
import { createQueueRunner } from "./queue.ts";
import { queueSchema } from "./schema.ts";
import type { Signals } from "./signals.ts";

/** The longest time between sweeps, and so the longest that a lost notification or an expired lease goes unnoticed. */
const SWEEP_MS = 500;

/**
 * Calls `run` for each of the agent's sessions that is due. It takes jobs from the queue when a notification or a sweep
 * says that there are some. `stop` takes no more, and does not wait for the calls of `run` that have started.
 */
export async function startDispatch(
  { db, signals, logger }: { db: Database; signals: Signals; logger?: Logger },
  { agent, concurrency, run }: Dispatch,
): Promise<{ stop(): Promise<void> }> {
  const encodedAgent = encode(agent);
  const [task] = (await db.query<[string]>(`SELECT ${db.schema}.task($1)`, [encodedAgent], READ))[0]!;
  let usedSlots = 0;
  let stopped = false;
  let hasWarned = false;
  let onSlotFree: (() => void) | undefined;
  let takingJobs: Promise<void> | undefined;
  let mayHaveJobs = false;
  let sweeping: Promise<void> | undefined;
  let sweepTimer: NodeJS.Timeout | undefined;
  let nextSweepAt = Infinity;

  function warnOnce(error: unknown): void {
    if (!hasWarned) logger?.warn({ agent }, `No work can be taken for now. ${toStoreError(db.address, error).message}`);
    hasWarned = true;
  }

  function freeSlot(): void {
    usedSlots--;
    onSlotFree?.();
  }

  const runQueue = createQueueRunner(db, queueSchema(db), {
    task,
    async waitForSlot() {
      if (usedSlots >= concurrency && !stopped) {
        await new Promise<void>((resolve) => {
          onSlotFree = resolve;
        });
      }
      return !stopped;
    },
    // The job is done as soon as `run` starts. From then on the lease says which worker has the session. If `run`
    // takes no lease, the next sweep adds a new job.
    onJob(key) {
      if (stopped) return;
      usedSlots++;
      run(keyOf(key)).then(freeSlot, freeSlot);
    },
  });

  async function runQueueUntilEmpty(): Promise<void> {
    while (mayHaveJobs && !stopped) {
      mayHaveJobs = false;
      await runQueue().catch(warnOnce);
    }
    takingJobs = undefined;
  }

  function takeJobs(): void {
    if (stopped) return;
    mayHaveJobs = true;
    takingJobs ??= runQueueUntilEmpty();
  }

  async function sweep(): Promise<void> {
    let nextInMs = SWEEP_MS;
    try {
      const [row] = await db.query<[number | null]>(`SELECT ${db.schema}.sweep($1)`, [encodedAgent], { urgent: true });
      const dueInMs = row?.[0] ?? Infinity;
      hasWarned = false;
      if (dueInMs <= 0) takeJobs();
      else nextInMs = Math.min(nextInMs, dueInMs + 1);
    } catch (error) {
      warnOnce(error);
    }
    sweeping = undefined;
    scheduleSweep(nextInMs);
  }

  /** Does nothing if a sweep is already scheduled for an earlier time. */
  function scheduleSweep(inMs: number): void {
    if (stopped || performance.now() + inMs >= nextSweepAt) return;
    clearTimeout(sweepTimer);
    nextSweepAt = performance.now() + inMs;
    sweepTimer = setTimeout(() => {
      nextSweepAt = Infinity;
      sweeping ??= sweep();
    }, inMs).unref();
  }

  const stopListening = signals.onWake(encodedAgent, (dueInMs) => {
    if (dueInMs > 0) scheduleSweep(Math.min(dueInMs + 1, SWEEP_MS));
    else takeJobs();
  });
  scheduleSweep(0);

  return {
    async stop() {
      stopped = true;
      stopListening();
      clearTimeout(sweepTimer);
      onSlotFree?.();
      await Promise.all([takingJobs, sweeping]);
    },
  };
}
