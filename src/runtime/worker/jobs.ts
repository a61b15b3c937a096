import type { JobOrder } from "../../core/context.ts";
import { BelayError, messageOf } from "../../core/errors.ts";
import { BELAY_PREFIX } from "../../core/names.ts";
import type { Plugin } from "../../core/plugin.ts";
import { type Delivery, keyText, type Lease, type SessionKey } from "../../core/store.ts";
import { linkedController, pause, unlessAborted } from "../../lib/abort.ts";
import { closestName } from "../../lib/check.ts";
import type { Runtime } from "../runtime.ts";
import { currentFence, withFence } from "./fence.ts";
import { type Poller, startPoller } from "./poller.ts";
import { createSlots } from "./slots.ts";

// A job is stored as a session with no log, so that jobs use the same leases and wake-up times as turns.

const MAX_CONCURRENT_JOBS = 4;
const MAX_CONCURRENT_JOBS_PER_USER = 3;
const POLL_INTERVAL_MS = 1000;
const RETRY_AFTER_FAILURE_MS = 5 * 60_000;
/** A job that keeps killing its process is postponed: after `count` crashes, by `ms`. */
const CRASH_BACKOFF = { count: 3, ms: 60 * 60_000 };
const MAX_JOBS_PER_ROUND = 100_000;
const MAX_MAINTAIN_ROUNDS = 5;

/** The agent name under which an agent's jobs are stored. */
export const jobsAgent = (name: string): string => `${name}/jobs`;

/** Throws `invalid_input` for a delay that never ends. Warns of a job that no plugin here has: another process may have it. */
export function checkJobOrder({ definition, services }: Runtime, { name, delayMs }: JobOrder): void {
  if (!Number.isFinite(delayMs)) {
    throw new BelayError("invalid_input", `The delayMs of the job "${name}" must be a finite number, not ${delayMs}.`);
  }
  const names = definition.plugins.flatMap((plugin) => Object.keys(plugin.jobs ?? {}));
  if (names.includes(name)) return;
  const meant = closestName(String(name), names);
  const hint = meant ? ` Did you mean "${meant}"?` : "";
  services.logger.warn({ job: name }, `No plugin has the job "${name}", so it waits for a worker that has it.${hint}`);
}

/** The delivery that stores a job and sets the time when it is due. */
export function jobDelivery(agent: string, userId: string, { name, key, delayMs }: JobOrder): Delivery {
  return {
    key: { agent: jobsAgent(agent), userId, sessionId: `${name}:${key}` },
    items: [],
    wakeInMs: Math.max(0, Math.ceil(delayMs)),
  };
}

/** Deletes the jobs whose key is this session's id, which stops them in any process. Returns their stored ids. */
export async function deleteJobsOf(
  { store, definition }: Runtime,
  { agent, userId, sessionId }: SessionKey,
): Promise<string[]> {
  const deleted: string[] = [];
  for (const name of definition.plugins.flatMap((plugin) => Object.keys(plugin.jobs ?? {}))) {
    const { key } = jobDelivery(agent, userId, { name, key: sessionId, delayMs: 0 });
    // A job may delete its own session, and must then be left to finish.
    const isCaller = currentFence(userId)?.lease.key.sessionId === key.sessionId;
    if (isCaller || !(await store.get(key))) continue;
    await store.delete(key);
    deleted.push(key.sessionId);
  }
  return deleted;
}

export interface Jobs {
  start(): Promise<void>;
  /** Tells the poller that a job may have become due. */
  pollSoon(): void;
  /** Runs every stored job now, due or not. Rejects with the first failure, after trying them all. */
  maintain(): Promise<void>;
  stop(): Promise<void>;
}

export function createJobs(runtime: Runtime): Jobs {
  const { store, services, leaseMs } = runtime;
  const agent = jobsAgent(runtime.name);
  const handlers = new Map<string, NonNullable<Plugin["jobs"]>[string]>(
    runtime.definition.plugins.flatMap((plugin) => Object.entries(plugin.jobs ?? {})),
  );
  const running = new Set<Promise<unknown>>();
  const postponedForCrashes = new Set<string>();
  let poller: Poller | undefined;
  const perUser = Math.min(MAX_CONCURRENT_JOBS_PER_USER, runtime.concurrencyPerUser);
  const slots = createSlots(MAX_CONCURRENT_JOBS, perUser, () => {});

  // Longest first, since a name may hold a colon and start with another name.
  const names = [...handlers.keys()].sort((a, b) => b.length - a.length);

  /** Format 1 stored Belay's jobs with no prefix. Such a job is Belay's unless a user's plugin has its name. */
  function jobOf({ sessionId }: SessionKey): { name: string; key: string; unprefixed: boolean } | undefined {
    for (const id of [sessionId, BELAY_PREFIX + sessionId]) {
      const candidates = id === sessionId ? names : names.filter((each) => each.startsWith(BELAY_PREFIX));
      const name = candidates.find((each) => id.startsWith(`${each}:`));
      if (name) return { name, key: id.slice(name.length + 1), unprefixed: id !== sessionId };
    }
    return undefined;
  }

  /** A job that has crashed too often is postponed once before each new attempt. */
  function shouldPostpone({ key, crashes }: Lease): boolean {
    if (crashes < CRASH_BACKOFF.count) return false;
    const wasPostponed = postponedForCrashes.delete(keyText(key));
    if (!wasPostponed) postponedForCrashes.add(keyText(key));
    return !wasPostponed;
  }

  /** Returns the delay until the job is due again, or `undefined` if it is finished. */
  async function runHandler(lease: Lease, forced: boolean): Promise<number | undefined> {
    const { key } = lease;
    const stored = jobOf(key);
    // Another process may have the plugin that this one lacks.
    if (!stored) return RETRY_AFTER_FAILURE_MS;
    if (!forced && shouldPostpone(lease)) return CRASH_BACKOFF.ms;
    const lost = new AbortController();
    const { controller, unlink } = linkedController(runtime.closing);
    function lose(): void {
      lost.abort();
      controller.abort();
    }
    const fence = runtime.fences.create(lease, lost.signal, lose);
    const stopRenewing = runtime.leases.keep(lease, { lost: lose });
    const stopWatching = fence.watch();
    try {
      const job = {
        userId: key.userId || undefined,
        key: stored.key,
        signal: controller.signal,
        forced,
      };
      const handled = withFence(fence, () => handlers.get(stored.name)!(job));
      const repeat = await unlessAborted(controller.signal, handled);
      if (lease.crashes) await store.commit(lease, { progress: true });
      if (repeat && stored.unprefixed) {
        // It goes on under its full name, or it would repeat beside the job of that name for ever.
        const renamed = jobDelivery(runtime.name, key.userId, { ...stored, delayMs: repeat.againInMs });
        await store.commit(lease, { send: [renamed] });
        return undefined;
      }
      return repeat && Math.max(0, Math.ceil(repeat.againInMs));
    } catch (error) {
      // A job that was deleted or taken over has not failed, and there is no lease left to release.
      if (lost.signal.aborted) return undefined;
      throw error;
    } finally {
      fence.release();
      stopWatching();
      stopRenewing();
      unlink();
    }
  }

  /** Returns `false` if the job's lease could not be taken. */
  async function run(key: SessionKey, forced: boolean): Promise<boolean> {
    const lease = await store.acquire(key, leaseMs);
    if (!lease) return false;
    let wakeInMs: number | undefined;
    try {
      wakeInMs = await runHandler(lease, forced);
      return true;
    } catch (error) {
      wakeInMs = runtime.closing.aborted ? 0 : RETRY_AFTER_FAILURE_MS;
      throw error;
    } finally {
      await store.release(lease, { seen: lease.arrivals, wakeInMs, remove: wakeInMs === undefined });
    }
  }

  function track<T>(work: Promise<T>): Promise<T> {
    running.add(work);
    return work.finally(() => running.delete(work));
  }

  async function runDue(key: SessionKey): Promise<void> {
    if (runtime.closing.aborted) return;
    const slot = slots.createHandle(key.userId);
    if (!slot.tryTake()) {
      // The job stays due, and is found again. Kept here, it could run early after another worker has postponed it.
      // The wait stops a queue engine from handing out the user's other jobs meanwhile.
      await Promise.race(running).catch(() => {});
      return;
    }
    try {
      await track(run(key, false)).finally(slot.release);
      poller?.pollSoon();
    } catch (error) {
      if (!runtime.closing.aborted)
        services.logger.warn(
          { job: jobOf(key)?.name },
          `A background job failed, and will be tried again: ${messageOf(error)}`,
        );
    }
  }

  /** If another worker is running the job, waits until its lease is free or the job is gone. */
  async function runNow(key: SessionKey): Promise<void> {
    for (;;) {
      const ran = await track(run(key, true));
      if (ran || !(await store.get(key))) return;
      await pause(50, runtime.closing);
    }
  }

  return {
    pollSoon: () => poller?.pollSoon(),
    async start() {
      if (!handlers.size || !runtime.worker) return;
      poller = await startPoller(runtime, {
        agent,
        concurrency: MAX_CONCURRENT_JOBS,
        everyMs: POLL_INTERVAL_MS,
        slots,
        lookAhead: 0,
        run: runDue,
      });
    },
    async maintain() {
      const failures: unknown[] = [];
      const stillStored = new Set<string>();
      // A job may schedule another, so there are several rounds.
      // A job that is still stored after it ran has failed or repeats. It is not run twice.
      for (let round = 0; round < MAX_MAINTAIN_ROUNDS; round++) {
        const due = await store.due(agent, { limit: MAX_JOBS_PER_ROUND, early: true });
        const keys = due.filter((key) => jobOf(key) && !stillStored.has(keyText(key)));
        if (!keys.length) break;
        for (const key of keys) {
          runtime.closing.throwIfAborted();
          await runNow(key).catch((error) => failures.push(error));
          if (await store.get(key)) stillStored.add(keyText(key));
        }
      }
      const [cause] = failures;
      if (!failures.length) return;
      throw cause instanceof BelayError
        ? cause
        : new BelayError("turn_failed", `Background work failed: ${messageOf(cause)}`, { cause });
    },
    async stop() {
      await poller?.stop();
      await Promise.allSettled(running);
    },
  };
}
