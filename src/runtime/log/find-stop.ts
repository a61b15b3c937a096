import { BelayError } from "../../core/errors.ts";
import type { SessionKey, Store } from "../../core/store.ts";
import type { StopFact } from "../../session/facts.ts";
import { yieldToOthers } from "./pages.ts";
import { readLog } from "./read.ts";

const PAGE_SIZE = 64;

/** Finds a turn's last stop and the `seq` of its entry, reading back from `head`. */
export async function findStop(
  store: Store,
  key: SessionKey,
  turnId: string,
  head: number,
): Promise<{ stop: StopFact; seq: number } | undefined> {
  for (let to = head; to > 0; to -= PAGE_SIZE) {
    if (to < head) await yieldToOthers(store, key);
    let found: { stop: StopFact; seq: number } | undefined;
    await readLog(store, key, { after: Math.max(0, to - PAGE_SIZE), to }, (entry) => {
      const stop = entry.turnId === turnId ? entry.facts.findLast((fact) => fact.type === "stop") : undefined;
      if (stop) found = { stop, seq: entry.seq };
    });
    if (found) return found;
  }
  return undefined;
}

export const noSuchTurnError = (turnId: string): BelayError =>
  new BelayError("not_found", `This session has no turn ${JSON.stringify(turnId)}.`);
