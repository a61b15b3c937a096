import { messageOf } from "../../core/errors.ts";
import type { CallRecord } from "../../core/spend.ts";
import type { Lease, SessionKey, Store } from "../../core/store.ts";
import type { Usage } from "../../core/usage.ts";
import type { Services } from "../../engine/run.ts";
import type { Control } from "../../session/control.ts";
import { retryStore } from "../retry-store.ts";
import { hasDeletionNote } from "./deletion-note.ts";

/** Closing ends the usual retries. These few more keep a dropped connection from losing a call's record. */
const RETRY_AT_CLOSE_MS = 300;

/** Whom a model call counts toward. */
export interface Payer {
  userId: string;
  tenant: string | undefined;
  /** The root session. Work such as merging a user's memory has none. */
  sessionId?: string;
}

/** Whom the calls of a session count toward. */
export function payerOf({ userId, sessionId }: SessionKey, { tenant, heritage }: Control): Payer {
  return { userId, tenant, sessionId: heritage?.lineage.rootSessionId ?? sessionId };
}

/** Every model call passes through here on its way to the store, so that all who count calls count the same ones. */
export interface Ledger {
  newRecord(payer: Payer, model: string, usage: Usage, at?: number): CallRecord;
  /** These calls were stored by a commit. */
  committed(calls: CallRecord[]): void;
  /**
   * Stores calls that belong to no commit. If the session or job of `lease` is gone, the user may have been erased, so
   * the calls are stored without their id, unless `noteDeletion`'s note shows that they were not. It logs a failure, and
   * never rejects.
   */
  add(calls: CallRecord[], lease?: Lease): Promise<void>;
  /** Tells `listener` of each call that this process stores. Returns a function that stops it. */
  onCall(listener: (call: CallRecord) => void): () => void;
  /** Waits for the calls of `add` that have started. */
  settled(): Promise<unknown>;
}

/** A user's own model may report anything, and a count that is not a number would fail the commit. */
function storable(usage: Usage): Usage {
  const isAmount = (value: number) => Number.isFinite(value) && value >= 0;
  if (Object.values(usage).every(isAmount)) return usage;
  const amounts = Object.entries(usage).map(([name, value]) => [name, isAmount(value) ? value : 0]);
  return Object.fromEntries(amounts);
}

export function createLedger(agent: string, store: Store, { world, logger }: Services, closed: AbortSignal): Ledger {
  const listeners = new Set<(call: CallRecord) => void>();
  const writes = new Set<Promise<void>>();

  function committed(calls: CallRecord[]): void {
    for (const listener of listeners) for (const call of calls) listener(call);
  }

  async function write(calls: CallRecord[], lease?: Lease): Promise<void> {
    // The store skips a call that it has already.
    async function add(): Promise<CallRecord[]> {
      if (!store.usage || (await store.usage.add(agent, calls, lease))) return calls;
      const { userId } = lease!.key;
      const keptUserId = (await hasDeletionNote(store, agent, userId)) ? userId : "";
      // A new session may take the id of the one that is gone.
      const stored = calls.map((call) => ({ ...call, userId: keptUserId, sessionId: "" }));
      await store.usage.add(agent, stored);
      return stored;
    }
    function addIfClosed(error: unknown): Promise<CallRecord[]> {
      if (!closed.aborted) throw error;
      const { signal } = new AbortController();
      return retryStore(add, { now: world.now, closed: signal, signal, forMs: RETRY_AT_CLOSE_MS });
    }
    try {
      committed(await retryStore(add, { now: world.now, closed, signal: closed }).catch(addIfClosed));
    } catch (error) {
      logger.warn({ calls: calls.length }, `The usage of model calls could not be stored: ${messageOf(error)}`);
    }
  }

  return {
    newRecord({ userId, tenant = "", sessionId }, model, usage, at = world.now()) {
      return { id: world.unique(), at: Math.floor(at), userId, tenant, sessionId, model, usage: storable(usage) };
    },
    committed,
    add(calls, lease) {
      const written = write(calls, lease).finally(() => writes.delete(written));
      writes.add(written);
      return written;
    },
    onCall(listener) {
      listeners.add(listener);
      return () => void listeners.delete(listener);
    },
    settled: () => Promise.all(writes),
  };
}
