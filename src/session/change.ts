import type { Fact } from "./facts.ts";
import type { Item } from "./inbox.ts";

/** What a pure decision adds to the next commit. */
export interface Change {
  facts?: Fact[];
  /** Inbox ids. */
  consume?: string[];
  /** To sessions of the same agent and user. Only a turn's order makes a session that is missing. */
  send?: { sessionId: string; item: Item }[];
}
