import type { SessionKey } from "./session-key.ts";
import type { Usage } from "./usage.ts";

export const USAGE_KEYS = ["user", "tenant", "day", "model"] as const;

export type UsageKey = (typeof USAGE_KEYS)[number];

export interface UsageQuery {
  /** A Date, ISO text or milliseconds. Text with no zone is read as UTC. */
  from?: Date | string | number;
  /** Exclusive. */
  to?: Date | string | number;
  userId?: string;
  tenant?: string;
  /** What to group by. With none, there is one row for all calls. */
  by?: readonly UsageKey[];
}

/** The sum of some model calls. It has the keys that `by` names, except a user or a tenant that the calls lack. */
export interface UsageRow extends Usage {
  calls: number;
  userId?: string;
  tenant?: string;
  /** As `2026-09-14`, in UTC. */
  day?: string;
  model?: string;
}

/** One model call. `userId` and `tenant` are `""` where there is none. */
export interface CallRecord {
  /** A record with the agent, `at` and `id` of a stored one is skipped. */
  id: string;
  /** Whole milliseconds. */
  at: number;
  userId: string;
  tenant: string;
  /** The session whose bill shows the call. For a child's call, that is its root session. */
  sessionId?: string;
  model: string;
  usage: Usage;
}

export interface UsageFilter extends Pick<UsageQuery, "userId" | "tenant"> {
  from?: number;
  to?: number;
  /** Only with `userId`. Its cost must not grow with the calls of other sessions. */
  sessionId?: string;
  by: readonly UsageKey[];
}

/** The records of model calls. `delete` leaves them, and `erase` blanks their `userId` and `sessionId`. */
export interface UsageStore {
  /**
   * For calls that belong to no commit. `false`, with nothing stored, if the session `ifSession` has been deleted, even
   * if another has taken its key.
   */
  add(agent: string, calls: CallRecord[], ifSession?: { key: SessionKey; incarnation: string }): Promise<boolean>;
  /**
   * One row for each group that has a call, sorted by the keys in `by`. Quotas ask before each model call, so over
   * whole days its cost must not grow with the number of calls.
   */
  totals(agent: string, filter: UsageFilter): Promise<UsageRow[]>;
  /** Deletes the records of the UTC days that end at or before this time. */
  prune(agent: string, before: number): Promise<void>;
}

export const DAY_MS = 86_400_000;

/** The number of UTC days from 1970 to this time. */
export const dayNumber = (at: number): number => Math.floor(at / DAY_MS);
