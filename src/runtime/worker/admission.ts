import { LRUCache } from "lru-cache";
import { keyText, type SessionKey } from "../../core/store.ts";
import type { Runtime } from "../runtime.ts";
import type { LeasedSession } from "./leased-session.ts";

/** How soon a turn that has to run alone asks again. */
const ISOLATION_RETRY_MS = 100;
const MAX_TRACKED_ITEMS = 1000;

/** Decides which turns this process may run. */
export interface Admission {
  /** For `worker: "own"`: lets this process run the later turns of this session and its children. */
  own(key: SessionKey): void;
  owns(key: SessionKey): boolean;
  /** Returns `undefined` if the session's next turn may run here now. Otherwise, how soon the session is due again. */
  refusal(session: LeasedSession, claimed: boolean): { wakeInMs: number } | undefined;
  /** Lets another crashed session run, because this one has made progress or has been released. */
  endIsolation(id: string): void;
  /** The direct call that delivered this item has given up. */
  abandon(itemId: string): void;
  /** Whether a direct call has given up, or has left its item at the head of the queue for a whole lease. */
  isAbandoned(itemId: string): boolean;
}

export function createAdmission(runtime: Runtime): Admission {
  const owned = new Set<string>();
  /** When each direct call's item was first found at the head of its queue. */
  const firstSeenAt = new LRUCache<string, number>({ max: MAX_TRACKED_ITEMS });
  let isolatedId: string | undefined;

  function mayRun(session: LeasedSession, claimed: boolean): boolean {
    if (runtime.closed.aborted || (runtime.closing.aborted && !runtime.claims.isAwaited(session.id))) return false;
    const root = session.journal.control.heritage?.lineage.rootSessionId ?? session.key.sessionId;
    return claimed || runtime.worker === true || owned.has(keyText({ ...session.key, sessionId: root }));
  }

  return {
    own(key) {
      if (runtime.worker === "own") owned.add(keyText(key));
    },
    owns: (key) => owned.has(keyText(key)),
    refusal(session, claimed) {
      if (!mayRun(session, claimed)) return { wakeInMs: 0 };
      if (!session.crashes || !session.journal.control.attempts) return undefined;
      // Turns that have died twice run one at a time, so that a turn which kills the process does not fail the others.
      isolatedId ??= session.id;
      return isolatedId === session.id ? undefined : { wakeInMs: ISOLATION_RETRY_MS };
    },
    endIsolation(id) {
      if (isolatedId === id) isolatedId = undefined;
    },
    abandon(itemId) {
      firstSeenAt.set(itemId, -Infinity);
    },
    isAbandoned(itemId) {
      const now = runtime.services.world.now();
      if (!firstSeenAt.has(itemId)) firstSeenAt.set(itemId, now);
      return now - firstSeenAt.get(itemId)! >= runtime.leaseMs;
    },
  };
}
