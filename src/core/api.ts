import type { SearchHit, SessionInfo } from "./agent.ts";
import type { ErrorCode } from "./errors.ts";
import type { JsonSchema } from "./json.ts";
import type { InputRequest } from "./permissions.ts";

// What the session API sends beyond the library's own types. The server and the client both speak it.

export type ApiErrorCode =
  | ErrorCode
  | "unauthorized"
  | "method_not_allowed"
  | "too_large"
  | "rate_limited"
  /** The server could not fetch the keys that sign tokens. */
  | "auth_unavailable"
  | "internal";

export interface AgentInfo {
  name: string;
  /** The id of the model that the caller's next turn would use, when the agent can tell. */
  model?: string;
  /** Whether it serves the session routes, and not only the protocols. */
  sessions: boolean;
  workspace: boolean;
  /** Set if each session has a room of its own. */
  roomPerSession?: true;
  /** Whether its sessions can be put in plan mode. */
  planMode: boolean;
  /** Set if a rewind can restore files. */
  checkpoints?: true;
  /** Set if it keeps its users' credentials. */
  credentials?: true;
}

export interface ServerInfo {
  agents: AgentInfo[];
  /** Who the server takes the caller to be. */
  user: string | null;
  roles?: string[];
  tenant?: string;
  auth: boolean;
}

export interface SessionPage {
  /** In a search, each has the messages that matched. */
  sessions: (SessionInfo & { matches?: SearchHit[] })[];
  /** The `before` of the next page, when there may be one. */
  next?: string;
}

export interface PendingRequest extends InputRequest {
  sessionId: string;
  /** The session's title. */
  title: string;
}

export interface TurnRequest {
  requestId?: string;
  /** Your own id for the input. A snapshot gives it back with the turn. */
  messageId?: string;
  /** When the turn starts: a `Date`, ISO text, or milliseconds since 1970. It needs a trusted key. */
  at?: Date | string | number;
  extra?: unknown;
  output?: JsonSchema;
  instructions?: string;
  tools?: { name: string; description?: string; input?: JsonSchema }[];
}

/** A turn that is queued or running. */
export interface UnfinishedTurn {
  status: "running";
  sessionId: string;
  turnId: string;
}

export interface FileEntry {
  path: string;
  kind: "file" | "directory";
  size: number;
  modifiedAt: number;
}
