import { AsyncLocalStorage } from "node:async_hooks";
import { BelayError } from "../../core/errors.ts";
import { keyText, type Lease, type SessionKey, type Store } from "../../core/store.ts";

/**
 * Stops the writes that a turn or a job makes outside its log, such as to files, once its session has been deleted.
 * An abort signal is not enough: code may ignore it, and another process learns of the deletion late.
 */
export interface Fence {
  readonly lease: Lease;
  /** Aborted once the lease is lost. Nothing passes the fence after that. */
  readonly signal: AbortSignal;
  /** Asks the store whether the session is still there, and only then runs `write`. */
  guard<T>(write: () => Promise<T>): Promise<T>;
  /** Until the returned function is called, a deletion in any process aborts `signal` without waiting for a renewal. */
  watch(): () => void;
  /** The lease is being given back. Code that outlives the turn can write for as long as the session exists. */
  release(): void;
}

export interface Fences {
  /** `lose` must abort `signal`. */
  create(lease: Lease, signal: AbortSignal, lose: () => void): Fence;
  /** Waits for the writes that have passed a fence in this process, for the sessions and jobs that `matches` picks. */
  writesSettled(matches: (key: SessionKey) => boolean): Promise<unknown>;
}

const fencedError = (): BelayError =>
  new BelayError(
    "conflict",
    "Nothing was written, because this work was deleted or another process has taken it over.",
  );

export function createFences(store: Store, leaseMs: number): Fences {
  const writes = new Map<Promise<unknown>, Lease>();

  function create(lease: Lease, signal: AbortSignal, lose: () => void): Fence {
    let isHeld = true;

    async function check(): Promise<void> {
      const [arrivals] = isHeld ? await store.renew([lease], leaseMs) : [];
      if (arrivals !== undefined) return;
      if (isHeld || !(await store.get(lease.key))) lose();
    }

    async function checkAndWrite<T>(write: () => Promise<T>): Promise<T> {
      if (!signal.aborted) await check();
      if (signal.aborted) throw fencedError();
      return write();
    }

    return {
      lease,
      signal,
      guard(write) {
        const written = checkAndWrite(write);
        writes.set(written, lease);
        return written.finally(() => writes.delete(written));
      },
      watch() {
        const id = keyText(lease.key);
        return store.watch((change) => {
          const mayBeDeleted = change.type === "missed" || (change.type === "changed" && keyText(change.key) === id);
          // If the check fails, the next renewal finds out.
          if (mayBeDeleted) check().catch(() => {});
        });
      },
      release() {
        isHeld = false;
      },
    };
  }

  return {
    create,
    writesSettled(matches) {
      return Promise.allSettled([...writes].flatMap(([write, { key }]) => (matches(key) ? [write] : [])));
    },
  };
}

// Plugins write through their host, which all jobs share. The async context says which job is writing.
const context = new AsyncLocalStorage<{ fence?: Fence }>();
let openContexts = 0;

/** Runs `work` so that `currentFence` returns `fence` in all that it calls, until it settles. */
export async function withFence<T>(fence: Fence, work: () => Promise<T>): Promise<T> {
  const current: { fence?: Fence } = { fence };
  openContexts++;
  try {
    return await context.run(current, work);
  } finally {
    current.fence = undefined;
    // While it is enabled, Node 20 makes every promise of the process slower.
    if (--openContexts === 0) context.disable();
  }
}

/** For work that a job may cause but does not own, such as the turn that it submits. */
export function withoutFence<T>(work: () => T): T {
  return context.getStore() ? context.run({}, work) : work();
}

/** The fence of the calling code, if that works for this user. */
export function currentFence(userId: string): Fence | undefined {
  const fence = context.getStore()?.fence;
  return fence?.lease.key.userId === userId ? fence : undefined;
}
