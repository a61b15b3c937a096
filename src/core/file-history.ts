import type { Caller } from "./context.ts";
import type { FileChange, RewindResult } from "./session.ts";

/** A turn of a session and all that came after it. */
export interface TurnRange {
  /** The commit in which the first turn began. */
  from: number;
  /** Those turns, their children's, and the ones among them that have been rewound. */
  turnIds: string[];
  /** The ones that started a tool whose effect is not `read`. */
  ranTools: string[];
}

/** Knows what turns did to files. Both methods reject with `invalid_input` if it has no record of one of `ranTools`. */
export interface FileHistory {
  /** Without `range`, of all the turns that it knows. */
  changes(session: Caller & { sessionId: string }, range?: TurnRange): Promise<FileChange[]>;
  /** Gives `writes` without those that it undid. It is called before the rewind's commit, so it must be safe to repeat. */
  restore(
    session: Caller & { sessionId: string },
    range: TurnRange,
    options: { writes: RewindResult["writes"]; dryRun: boolean },
  ): Promise<RewindResult>;
}
