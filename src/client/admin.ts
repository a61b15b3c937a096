import type { AdminSessionInfo, FeedbackRecord } from "../core/admin.ts";
import type { AuditEntry } from "../core/audit.ts";
import type { UndeliveredMessage } from "../core/outbox.ts";
import type { UsageQuery, UsageRow } from "../core/spend.ts";
import { type RemoteSession, remoteSession } from "./session.ts";
import { segment, type Transport } from "./transport.ts";

/** `before` takes a page's `next`, or a time in milliseconds. */
type Paging = { limit?: number; before?: string | number };

/** Any user's session, as an operator reaches it. */
export interface AdminSession
  extends Pick<RemoteSession, "sessionId" | "snapshot" | "status" | "events" | "interrupt"> {
  /** Gives the conversation to a person, or back to the agent. */
  setHandoff(on: boolean): Promise<void>;
  /** Adds an answer, which reaches the user as the agent's would. */
  say(text: string): Promise<void>;
}

/** The admin routes. They need the role `operator`, and reach only the operator's tenant. Lists are newest first. */
export interface RemoteAdmin {
  /**
   * Every user's sessions, newest first.
   *
   * @example
   * const { sessions } = await admin.sessions({ failed: true });
   */
  sessions(
    query?: Paging & { userId?: string; failed?: boolean; waiting?: boolean; running?: boolean },
  ): Promise<{ sessions: AdminSessionInfo[]; next?: string }>;
  /**
   * What the tenant's users have spent.
   *
   * @example
   * const rows = await admin.usage({ by: ["user", "day"] });
   */
  usage(query?: Omit<UsageQuery, "tenant">): Promise<UsageRow[]>;
  /**
   * Who approved, read or did what, newest first.
   *
   * @example
   * const { audit, next } = await admin.audit({ limit: 100 });
   */
  audit(query?: Paging): Promise<{ audit: AuditEntry[]; next?: string }>;
  /**
   * The notices that the outbox gave up on.
   *
   * @example
   * const { undelivered } = await admin.undelivered();
   */
  undelivered(query?: Paging): Promise<{ undelivered: UndeliveredMessage[]; next?: string }>;
  /**
   * Users' ratings of turns, newest first.
   *
   * @example
   * const { feedback } = await admin.feedback({ score: -1 });
   */
  feedback(
    query?: Paging & { userId?: string; score?: 1 | -1 },
  ): Promise<{ feedback: FeedbackRecord[]; next?: string }>;
  /**
   * This sends no request.
   *
   * @example
   * await admin.session("ana", "s1").setHandoff(true);
   */
  session(userId: string, sessionId: string): AdminSession;
  /**
   * Deletes a user's sessions, files, memory and credentials for good.
   *
   * @example
   * await admin.eraseUser("ana");
   */
  eraseUser(userId: string): Promise<void>;
}

const queryTime = (time: UsageQuery["from"]) => (time instanceof Date ? time.getTime() : time);

export function remoteAdmin(transport: Transport, agentPath: string, idleMs: number): RemoteAdmin {
  const path = `${agentPath}/admin`;
  const userPath = (userId: string) => `${path}/users/${segment(userId)}`;
  return {
    sessions: (query) => transport.json(`${path}/sessions`, { query }),
    async usage({ by, from, to, userId } = {}) {
      const query = { by: by?.join(), from: queryTime(from), to: queryTime(to), userId };
      return (await transport.json<{ usage: UsageRow[] }>(`${path}/usage`, { query })).usage;
    },
    audit: (query) => transport.json(`${path}/audit`, { query }),
    undelivered: (query) => transport.json(`${path}/undelivered`, { query }),
    feedback: (query) => transport.json(`${path}/feedback`, { query }),
    session(userId, sessionId) {
      const { snapshot, status, events, interrupt } = remoteSession(transport, userPath(userId), sessionId, idleMs);
      async function post(action: string, json: object, repeat?: "safe"): Promise<void> {
        await transport.json(`${userPath(userId)}/sessions/${segment(sessionId)}/${action}`, {
          method: "POST",
          json,
          repeat,
        });
      }
      return {
        sessionId,
        snapshot,
        status,
        events,
        interrupt,
        setHandoff: (on) => post("handoff", { on }, "safe"),
        say: (text) => post("say", { text }),
      };
    },
    async eraseUser(userId) {
      await transport.json(userPath(userId), { method: "DELETE", repeat: "safe" });
    },
  };
}
