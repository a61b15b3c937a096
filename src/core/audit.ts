/** One answer to an approval, or one look or act of an operator. It is stored as JSON, so its field names never change. */
export interface AuditEntry {
  /** An entry with the agent, `at` and `id` of a stored one is skipped. */
  id: string;
  /** Whole milliseconds since 1970. */
  at: number;
  /** The id of the user who did it; `""` for a caller with no id. */
  actor: string;
  action: AuditAction;
  /** Whose data it was; `""` for a list of many users, or a session with no user. */
  userId: string;
  sessionId?: string;
  tenant?: string;
  /** For an answer: the request, and the tool that it was about. */
  requestId?: string;
  tool?: string;
}

export type AuditAction =
  | "approve"
  | "approve_changed"
  | "deny"
  | "give_result"
  | "list_sessions"
  | "view_usage"
  | "view_undelivered"
  | "view_feedback"
  | "view_session"
  | "view_status"
  | "view_events"
  | "interrupt"
  | "take_over"
  | "hand_back"
  | "say"
  | "erase_user";

export interface AuditFilter {
  tenant?: string;
  /** Those after this one in the order: `at` falling, then `id` falling. */
  before?: { at: number; id?: string };
  limit: number;
}

/** Entries belong to no session: `delete` and `erase` leave them. */
export interface AuditStore {
  /** For entries that belong to no commit. It survives a power cut. */
  add(agent: string, entries: AuditEntry[]): Promise<void>;
  /** The newest first. */
  list(agent: string, filter: AuditFilter): Promise<AuditEntry[]>;
  /** Deletes the entries whose `at` is earlier than this. */
  prune(agent: string, before: number): Promise<void>;
}
