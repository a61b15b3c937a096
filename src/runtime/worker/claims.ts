import type { AgentEvent } from "../../core/event.ts";
import type { Schema } from "../../core/schema.ts";
import { keyText, type SessionKey } from "../../core/store.ts";
import type { Definition } from "../../engine/run.ts";
import type { RunResult } from "../../engine/turn.ts";
import type { StopFact } from "../../session/facts.ts";

export type ClaimOutcome =
  | { stop: StopFact; result: RunResult }
  /** The run failed, and the turn's stop was not recorded. */
  | { error: unknown }
  /** Another process has ended the turn. Its stop is in the log. */
  | { elsewhere: true };

/** Reserves a turn for this process. It holds what cannot be stored, and the caller who waits. It ends at the turn's next stop. */
export interface Claim {
  key: SessionKey;
  turnId: string;
  definition: Definition;
  locals?: unknown;
  output?: Schema;
  /** A caller is waiting for this turn itself. */
  direct?: boolean;
  /** A direct call depends on it, so `close()` lets it finish. */
  awaited?: boolean;
  /** Its inbox item is stored, so if the item is missing from the inbox, it has been consumed. */
  delivered: boolean;
  onEvent?(event: AgentEvent): void;
  settle?(outcome: ClaimOutcome): void;
}

/** This process's claims. `id` is a session's `keyText`. */
export interface Claims {
  add(claim: Claim): void;
  get(id: string, turnId: string): Claim | undefined;
  of(id: string): Claim[];
  all(): Claim[];
  /** Whether a direct call depends on a turn of the session. */
  isAwaited(id: string): boolean;
  /** Does nothing if the claim has already ended. */
  end(claim: Claim, outcome?: ClaimOutcome): void;
}

export function createClaims(onEnd: () => void): Claims {
  const bySession = new Map<string, Map<string, Claim>>();
  const of = (id: string) => [...(bySession.get(id)?.values() ?? [])];
  return {
    add(claim) {
      const id = keyText(claim.key);
      const claims = bySession.get(id) ?? new Map<string, Claim>();
      bySession.set(id, claims.set(claim.turnId, claim));
    },
    get: (id, turnId) => bySession.get(id)?.get(turnId),
    of,
    isAwaited: (id) => of(id).some(({ awaited }) => awaited),
    all: () => [...bySession.values()].flatMap((claims) => [...claims.values()]),
    end(claim, outcome) {
      const id = keyText(claim.key);
      const claims = bySession.get(id);
      if (claims?.get(claim.turnId) !== claim) return;
      claims.delete(claim.turnId);
      if (!claims.size) bySession.delete(id);
      if (outcome) claim.settle?.(outcome);
      onEnd();
    },
  };
}
