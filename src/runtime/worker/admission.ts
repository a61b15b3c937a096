import { keyText, type SessionKey } from "../../core/store.ts";
import type { Runtime } from "../runtime.ts";
import type { LeasedSession } from "./leased-session.ts";
import { remember } from "./state-cache.ts";

/** How soon a turn that has to run alone asks again. */
const SUSPECT_RETRY_MS = 100;

/** Decides which turns are this process's to run. */
export interface Admission {
  /** For `worker: "own"`: later turns of this session and its children are this process's business. */
  own(key: SessionKey): void;
  /** Nothing if the session's next turn may run here now; else how soon the session is due again. */
  refusal(session: LeasedSession, claimed: boolean): { wakeInMs: number } | undefined;
  /** The session has made progress, or has left this process. */
  endIsolation(id: string): void;
  /** The direct call that delivered this item has given up. */
  abandon(itemId: string): void;
  /** Whether a direct call has given up, or has left its item at the head of the queue for a whole lease. */
  isAbandoned(itemId: string): boolean;
}

export function createAdmission(runtime: Runtime): Admission {
  const owned = new Set<string>();
  const firstSeen = new Map<string, number>();
  let suspect: string | undefined;

  function mayRun(session: LeasedSession, claimed: boolean): boolean {
    if (runtime.closed.aborted || (runtime.closing.aborted && !runtime.claims.isAwaited(session.id))) return false;
    const root = session.journal.control.heritage?.lineage.rootSessionId ?? session.key.sessionId;
    return claimed || runtime.worker === true || owned.has(keyText({ ...session.key, sessionId: root }));
  }

  return {
    own(key) {
      if (runtime.worker === "own") owned.add(keyText(key));
    },
    refusal(session, claimed) {
      if (!mayRun(session, claimed)) return { wakeInMs: 0 };
      if (!session.crashes || !session.journal.control.attempts) return undefined;
      // Turns that have died twice run one at a time, so that a bad one does not get its neighbours failed.
      suspect ??= session.id;
      return suspect === session.id ? undefined : { wakeInMs: SUSPECT_RETRY_MS };
    },
    endIsolation(id) {
      if (suspect === id) suspect = undefined;
    },
    abandon: (itemId) => remember(firstSeen, itemId, -Infinity),
    isAbandoned(itemId) {
      const now = runtime.services.world.now();
      if (!firstSeen.has(itemId)) remember(firstSeen, itemId, now);
      return now - firstSeen.get(itemId)! >= runtime.leaseMs;
    },
  };
}
