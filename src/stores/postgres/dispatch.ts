import type { Logger } from "../../core/logger.ts";
import type { Dispatch } from "../../core/store.ts";
import { encode, keyOf } from "../columns.ts";
import { type Database, READ } from "./database.ts";
import { explain } from "./errors.ts";
import { createDrain } from "./queue.ts";
import { queueSchema } from "./schema.ts";
import type { Signals } from "./signals.ts";

/** How soon a lost notification or a dead node is noticed. */
const SWEEP_MS = 500;

/** `stop` takes no more sessions, and leaves the calls of `run` that are under way to their caller. */
export async function startDispatch(
  { db, signals, logger }: { db: Database; signals: Signals; logger?: Logger },
  { agent, concurrency, run }: Dispatch,
): Promise<{ stop(): Promise<void> }> {
  const name = encode(agent);
  const [task] = (await db.query<[string]>(`SELECT ${db.schema}.task($1)`, [name], READ))[0]!;
  let running = 0;
  let stopped = false;
  let failing = false;
  let onRoom: (() => void) | undefined;
  let draining: Promise<void> | undefined;
  let sweeping: Promise<void> | undefined;
  let again = false;
  let timer: NodeJS.Timeout | undefined;
  let timerAt = Infinity;

  function report(error: unknown): void {
    if (!failing) logger?.warn({ agent }, `No work can be taken for now. ${explain(db.address, error).message}`);
    failing = true;
  }

  function finished(): void {
    running--;
    onRoom?.();
  }

  const drain = createDrain(db, queueSchema(db), {
    task,
    async room() {
      if (running >= concurrency && !stopped) {
        await new Promise<void>((resolve) => {
          onRoom = resolve;
        });
      }
      return !stopped;
    },
    // The job ends here: from now on the lease says who has the session. If none is taken, the sweep makes a new job.
    take(key) {
      if (stopped) return;
      running++;
      run(keyOf(key)).then(finished, finished);
    },
  });

  async function drainAll(): Promise<void> {
    while (again && !stopped) {
      again = false;
      await drain().catch(report);
    }
    draining = undefined;
  }

  function takeJobs(): void {
    if (stopped) return;
    again = true;
    draining ??= drainAll();
  }

  async function sweep(): Promise<void> {
    let nextInMs = SWEEP_MS;
    try {
      const [row] = await db.query<[number | null]>(`SELECT ${db.schema}.sweep($1)`, [name], { urgent: true });
      const dueInMs = row?.[0] ?? Infinity;
      failing = false;
      if (dueInMs <= 0) takeJobs();
      else nextInMs = Math.min(nextInMs, dueInMs + 1);
    } catch (error) {
      report(error);
    }
    sweeping = undefined;
    sweepIn(nextInMs);
  }

  function sweepIn(ms: number): void {
    if (stopped || performance.now() + ms >= timerAt) return;
    clearTimeout(timer);
    timerAt = performance.now() + ms;
    timer = setTimeout(() => {
      timerAt = Infinity;
      sweeping ??= sweep();
    }, ms).unref();
  }

  const unlisten = signals.onWake(name, (inMs) => (inMs > 0 ? sweepIn(Math.min(inMs + 1, SWEEP_MS)) : takeJobs()));
  sweepIn(0);

  return {
    async stop() {
      stopped = true;
      unlisten();
      clearTimeout(timer);
      onRoom?.();
      await Promise.all([draining, sweeping]);
    },
  };
}
