import type { Agent, SessionIds } from "../core/agent.ts";
import type { Awaitable } from "../core/json.ts";
import type { Logger } from "../core/logger.ts";
import type { BodyLimits } from "../http/body.ts";
import type { TurnCommand } from "./turn-source.ts";

/** What the server knows about the caller of one request. Nothing in the body can change it. */
export interface CallerContext extends Pick<SessionIds, "auth" | "definitionLocked"> {
  userId: string | undefined;
  /** The caller is a remote user, who gets no shell on the host. */
  untrusted: boolean;
  /** Instructions and tools that the caller may not send are left out. An approval's changed `args` are refused. */
  maySend: { instructions: boolean; tools: boolean; args: boolean };
  /** Where clients reach the server, with no slash at the end: what comes before `/v1`. */
  baseUrl: string;
  /**
   * Called before a turn starts or continues. It throws to refuse, and may return a function to call when the turn
   * stops.
   */
  acquireTurn?(agent: Agent): Awaitable<(() => void) | undefined>;
  /** The URL at which the caller gets a file of a session's room. */
  fileUrl?(agent: Agent, sessionId: string, path: string): string | undefined;
  /** Runs `write`, which stores the command's input, or throws to refuse it. */
  admitInput?<T>(command: TurnCommand, write: () => Promise<T>): Promise<T>;
}

export interface ProtocolOptions {
  agents: readonly Agent[];
  /** Ends every open response with an error. Submitted turns go on elsewhere, so abort it after the agents have drained. */
  signal: AbortSignal;
  /** Whether callers need a bearer token, which the A2A card declares. */
  authenticated?: boolean;
  logger?: Logger;
  heartbeatMs: number;
  bodyLimits: BodyLimits;
}

export type Handler = (request: Request, caller: CallerContext) => Promise<Response>;
