import type { Fact } from "./facts.ts";
import type { Item } from "./inbox.ts";

/** What a pure decision adds to the next commit. */
export interface Change {
  facts?: Fact[];
  /** Those of `facts` that hold an answer which a caller gave in this session. They are added to the audit. */
  audit?: Fact[];
  /** The ids of the inbox items to remove. */
  consume?: string[];
  /** Items for other sessions of the same agent and user. Only a `turn` item creates a session that does not exist. */
  send?: { sessionId: string; item: Item }[];
}
