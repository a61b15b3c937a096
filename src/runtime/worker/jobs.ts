import type { JobOrder } from "../../core/context.ts";
import { BelayError, messageOf } from "../../core/errors.ts";
import type { Plugin } from "../../core/plugin.ts";
import { type Delivery, keyText, type Lease, type SessionKey } from "../../core/store.ts";
import { linkedController, pause, unlessAborted } from "../../lib/abort.ts";
import type { Node } from "../runtime.ts";
import { type Finder, startFinder } from "./poller.ts";

// A job is stored as a session with no log, so the lease and wake-up that serve turns serve jobs too.

const AT_ONCE = 4;
const LOOK_EVERY_MS = 1000;
const AFTER_FAILURE_MS = 5 * 60_000;
/** A job that keeps killing its process is left alone for this long. */
const AFTER_CRASHES = { count: 3, ms: 60 * 60_000 };
const MOST_JOBS_MAINTAINED = 100_000;
const MOST_ROUNDS = 5;

export const jobsAgent = (name: string): string => `${name}/jobs`;

export function jobDelivery(agent: string, userId: string, { name, key, delayMs }: JobOrder): Delivery {
  return {
    key: { agent: jobsAgent(agent), userId, sessionId: `${name}:${key}` },
    items: [],
    wakeInMs: Math.max(0, Math.ceil(delayMs)),
  };
}

export interface Jobs {
  start(): Promise<void>;
  look(): void;
  maintain(): Promise<void>;
  stop(): Promise<void>;
}

export function createJobs(node: Node): Jobs {
  const { store, services, leaseMs } = node;
  const agent = jobsAgent(node.name);
  const handlers = new Map<string, NonNullable<Plugin["jobs"]>[string]>(
    node.definition.plugins.flatMap((plugin) => Object.entries(plugin.jobs ?? {})),
  );
  const running = new Set<Promise<unknown>>();
  const sparedOnce = new Set<string>();
  let finder: Finder | undefined;

  const nameOf = ({ sessionId }: SessionKey) => [...handlers.keys()].find((name) => sessionId.startsWith(`${name}:`));

  /** When the job is due again, if ever. */
  async function perform(lease: Lease, forced: boolean): Promise<number | undefined> {
    const { key } = lease;
    const name = nameOf(key);
    // Another process may have the plugin that this one lacks.
    if (!name) return AFTER_FAILURE_MS;
    if (lease.crashes >= AFTER_CRASHES.count && !forced && !sparedOnce.delete(keyText(key))) {
      sparedOnce.add(keyText(key));
      return AFTER_CRASHES.ms;
    }
    const { controller, unlink } = linkedController(node.closing);
    const stopRenewing = node.leases.keep(lease, { lost: () => controller.abort() });
    try {
      const job = {
        userId: key.userId || undefined,
        key: key.sessionId.slice(name.length + 1),
        signal: controller.signal,
        forced,
      };
      const again = await unlessAborted(controller.signal, handlers.get(name)!(job));
      if (lease.crashes) await store.commit(lease, { progress: true });
      return again && Math.max(0, Math.ceil(again.againInMs));
    } finally {
      stopRenewing();
      unlink();
    }
  }

  /** `false` if another holds the job. */
  async function run(key: SessionKey, forced: boolean): Promise<boolean> {
    const lease = await store.acquire(key, leaseMs);
    if (!lease) return false;
    let wakeInMs: number | undefined;
    try {
      wakeInMs = await perform(lease, forced);
      return true;
    } catch (error) {
      wakeInMs = node.closing.aborted ? 0 : AFTER_FAILURE_MS;
      throw error;
    } finally {
      await store.release(lease, { seen: lease.arrivals, wakeInMs, remove: wakeInMs === undefined });
    }
  }

  function tracked<T>(work: Promise<T>): Promise<T> {
    running.add(work);
    return work.finally(() => running.delete(work));
  }

  async function runDue(key: SessionKey): Promise<void> {
    if (node.closing.aborted) return;
    try {
      await tracked(run(key, false));
      finder?.look();
    } catch (error) {
      if (!node.closing.aborted)
        services.logger.warn(
          { job: nameOf(key) },
          `A background job failed, and will be tried again: ${messageOf(error)}`,
        );
    }
  }

  async function runNow(key: SessionKey): Promise<void> {
    while (!(await tracked(run(key, true))) && (await store.get(key))) await pause(50, node.closing);
  }

  return {
    look: () => finder?.look(),
    async start() {
      if (!handlers.size || !node.worker) return;
      const room = () => AT_ONCE - running.size;
      finder = await startFinder(node, { agent, concurrency: AT_ONCE, everyMs: LOOK_EVERY_MS, room, run: runDue });
    },
    async maintain() {
      const failures: unknown[] = [];
      const standing = new Set<string>();
      // A job may order another. One that is still there after it ran has failed or repeats, and is not run twice.
      for (let round = 0; round < MOST_ROUNDS; round++) {
        const due = await store.due(agent, { limit: MOST_JOBS_MAINTAINED, early: true });
        const keys = due.filter((key) => nameOf(key) && !standing.has(keyText(key)));
        if (!keys.length) break;
        for (const key of keys) {
          node.closing.throwIfAborted();
          await runNow(key).catch((error) => failures.push(error));
          if (await store.get(key)) standing.add(keyText(key));
        }
      }
      const [cause] = failures;
      if (!failures.length) return;
      throw cause instanceof BelayError
        ? cause
        : new BelayError("turn_failed", `Background work failed: ${messageOf(cause)}`, { cause });
    },
    async stop() {
      await finder?.stop();
      await Promise.allSettled(running);
    },
  };
}
