import type { BelayAgent, Feedback, SessionInfo } from "./agent.ts";
import type { AuditEntry, AuditFilter } from "./audit.ts";
import type { SessionFilter } from "./store.ts";

/** The role that may use the admin routes. */
export const OPERATOR = "operator";

export interface AdminSessionInfo extends SessionInfo {
  /** Absent for a session with no user. */
  userId?: string;
  tenant?: string;
}

export type AdminSessionFilter = Omit<SessionFilter, "agent" | "parent" | "awaitsRole">;

/** One rating of one turn. All but `at` is stored as JSON, so its field names never change. */
export interface FeedbackRecord extends Feedback {
  userId?: string;
  tenant?: string;
  sessionId: string;
  turnId: string;
  /** Milliseconds since 1970. */
  at: number;
}

export interface FeedbackFilter {
  tenant?: string;
  userId?: string;
  score?: Feedback["score"];
  /** Those after this one in the order: `at` falling, then `turnId` falling. */
  before?: { at: number; turnId?: string };
  limit: number;
}

/** What the admin routes need of an agent. It checks no role or tenant, and is not public. */
export interface Admin {
  /** Every user's sessions, newest first. Children's are left out. */
  sessions(filter: AdminSessionFilter): Promise<AdminSessionInfo[]>;
  /** `undefined` if there is no such session. */
  findSession(userId: string, sessionId: string): Promise<AdminSessionInfo | undefined>;
  /** The tenants in which a user has data. */
  tenantsOf(userId: string): Promise<string[]>;
  /** The newest first. */
  feedback(filter: FeedbackFilter): Promise<FeedbackRecord[]>;
  audit(filter: AuditFilter): Promise<AuditEntry[]>;
  addToAudit(entry: Omit<AuditEntry, "id" | "at">): Promise<void>;
}

export const ADMIN = Symbol.for("belay.admin");

/** `undefined` for an agent that was not made by Belay, or whose store keeps no audit. */
export const adminOf = (agent: BelayAgent): Admin | undefined => (agent as { [ADMIN]?: Admin })[ADMIN];
