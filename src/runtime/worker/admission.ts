import { keyText, type SessionKey } from "../../core/store.ts";
import type { Node } from "../runtime.ts";
import type { Hold } from "./leased-session.ts";
import { remember } from "./state-cache.ts";

/** How soon a turn that has to run alone asks again. */
const SUSPECT_RETRY_MS = 100;

/** Decides which turns are this process's to run. */
export interface Admission {
  /** For `worker: "own"`: later turns of this session and its children are this process's business. */
  own(key: SessionKey): void;
  /** Nothing if the session's next turn may run here now; else how soon the session is due again. */
  refusal(hold: Hold, claimed: boolean): { wakeInMs: number } | undefined;
  /** The session has made progress, or has left this process. */
  acquit(id: string): void;
  /** The direct call that delivered this item has given up. */
  abandon(itemId: string): void;
  /** Whether a direct call has given up, or has left its item at the head of the queue for a whole lease. */
  isAbandoned(itemId: string): boolean;
}

export function createAdmission(node: Node): Admission {
  const owned = new Set<string>();
  const firstSeen = new Map<string, number>();
  let suspect: string | undefined;

  function mayRun(hold: Hold, claimed: boolean): boolean {
    if (node.closed.aborted || (node.closing.aborted && !node.claims.isAwaited(hold.id))) return false;
    const root = hold.journal.control.heritage?.lineage.rootSessionId ?? hold.key.sessionId;
    return claimed || node.worker === true || owned.has(keyText({ ...hold.key, sessionId: root }));
  }

  return {
    own(key) {
      if (node.worker === "own") owned.add(keyText(key));
    },
    refusal(hold, claimed) {
      if (!mayRun(hold, claimed)) return { wakeInMs: 0 };
      if (!hold.crashes || !hold.journal.control.attempts) return undefined;
      // Turns that have died twice run one at a time, so that a bad one does not get its neighbours failed.
      suspect ??= hold.id;
      return suspect === hold.id ? undefined : { wakeInMs: SUSPECT_RETRY_MS };
    },
    acquit(id) {
      if (suspect === id) suspect = undefined;
    },
    abandon: (itemId) => remember(firstSeen, itemId, -Infinity),
    isAbandoned(itemId) {
      const now = node.services.world.now();
      if (!firstSeen.has(itemId)) remember(firstSeen, itemId, now);
      return now - firstSeen.get(itemId)! >= node.leaseMs;
    },
  };
}
