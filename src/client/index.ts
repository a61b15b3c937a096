import type { PendingRequest, ServerInfo, SessionPage } from "../core/api.ts";
import type { Answer, PendingApproval } from "../core/permissions.ts";
import { type RemoteAdmin, remoteAdmin } from "./admin.ts";
import { ApiError } from "./api-error.ts";
import { type RemoteCredentials, remoteCredentials } from "./credentials.ts";
import { type FilePlace, type RemoteFiles, remoteFiles } from "./files.ts";
import { type RemoteSession, randomId, remoteSession } from "./session.ts";
import { type ClientOptions, createTransport, segment } from "./transport.ts";

export type {
  Bill,
  PastRequest,
  SearchHit,
  SessionInfo,
  SessionStatus,
} from "../core/agent.ts";
export type { AgentInfo, FileEntry, PendingRequest, ServerInfo, SessionPage } from "../core/api.ts";
export type { AgentEvent, Reply } from "../core/event.ts";
export type { FilePart, Input, InputWithFiles, Message, Part } from "../core/message.ts";
export type { Answer, InputRequest, PendingApproval } from "../core/permissions.ts";
export type { Usage } from "../core/usage.ts";
export type { SessionSnapshot } from "./session.ts";
export { ApiError, type ClientOptions, type RemoteAdmin, type RemoteCredentials, type RemoteFiles, type RemoteSession };

export interface RemoteAgent {
  readonly name: string;
  /**
   * The session with that id, or a new one if you give none. This sends no request.
   *
   * @example
   * const session = agent.session("s1");
   */
  session(sessionId?: string): RemoteSession;
  /**
   * Newest first; with `q`, those with a message that has every word, or with `order: "relevance"` the best matches.
   * `before` takes a page's `next`.
   *
   * @example
   * const { sessions, next } = await agent.sessions({ limit: 20 });
   */
  sessions(query?: {
    q?: string;
    order?: "newest" | "relevance";
    limit?: number;
    before?: string | number;
    waiting?: boolean;
  }): Promise<SessionPage>;
  /**
   * The requests that wait for this user's answer, across sessions.
   *
   * @example
   * const requests = await agent.pending();
   */
  pending(): Promise<PendingRequest[]>;
  /**
   * Other users' requests that wait for one of this user's roles.
   *
   * @example
   * const [approval] = await agent.approvals();
   */
  approvals(): Promise<PendingApproval[]>;
  /**
   * Answers one of `approvals()`.
   *
   * @example
   * await agent.answerApproval(approval, { decision: "approve" });
   */
  answerApproval(approval: PendingApproval, answer: Answer): Promise<void>;
  /**
   * The user's room, with the agent's shared files. This sends no request.
   *
   * @example
   * const { text } = await agent.files().read("MEMORY.md");
   */
  files(place?: FilePlace): RemoteFiles;
  readonly credentials: RemoteCredentials;
  /** What a caller with the role `operator` can see and do. */
  readonly admin: RemoteAdmin;
}

export interface Client {
  /**
   * The server's agents, and who it takes the caller to be.
   *
   * @example
   * const { agents } = await client.info();
   */
  info(): Promise<ServerInfo>;
  /**
   * The agent of that name. This sends no request.
   *
   * @example
   * const agent = client.agent("support");
   */
  agent(name: string): RemoteAgent;
}

/**
 * Creates a client of the session API, for browsers and for Node.
 *
 * @example
 * const client = createClient({ url: "http://127.0.0.1:4100", token });
 * const session = client.agent("support").session("s1");
 * const { turnId } = await session.submit("Where is my order?");
 * const reply = await session.wait(turnId);
 */
export function createClient(options: ClientOptions): Client {
  if (typeof options?.url !== "string") {
    throw new ApiError("invalid_config", 'createClient needs a url, as in { url: "http://127.0.0.1:4100" }.');
  }
  const transport = createTransport(options);
  const idleMs = options.idleTimeoutMs ?? 45_000;

  return {
    info: () => transport.json("/v1/agents"),
    agent(name) {
      const path = `/v1/agents/${segment(name)}`;
      return {
        name,
        session: (sessionId = randomId()) => remoteSession(transport, path, sessionId, idleMs),
        sessions: (query) => transport.json(`${path}/sessions`, { query }),
        pending: async () => (await transport.json<{ pending: PendingRequest[] }>(`${path}/pending`)).pending,
        approvals: async () => (await transport.json<{ approvals: PendingApproval[] }>(`${path}/approvals`)).approvals,
        async answerApproval({ userId, sessionId, request }, answer) {
          await transport.json(`${path}/approvals`, {
            method: "POST",
            json: { userId, sessionId, id: request.id, answer },
          });
        },
        files: (place = {}) => remoteFiles(transport, path, place),
        credentials: remoteCredentials(transport, path),
        admin: remoteAdmin(transport, path, idleMs),
      };
    },
  };
}
