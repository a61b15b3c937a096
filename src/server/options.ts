import type { ChannelSettings } from "../channels/settings.ts";
import type { Agent } from "../core/agent.ts";
import type { Actor } from "../core/auth.ts";
import type { Awaitable } from "../core/json.ts";
import type { Logger } from "../core/logger.ts";

export interface ApiKey {
  key: string;
  /** Whose key it is. A trusted key needs none. */
  user?: string;
  /** For your own back end, which names the user in `X-User-Id`, `X-User-Roles` and `X-Tenant`. */
  trusted?: boolean;
  roles?: string[];
  tenant?: string;
}

export interface JwtSettings {
  jwksUrl: string;
  issuer?: string | string[];
  audience?: string | string[];
  /** The claim that names the user. Default `sub`. */
  userClaim?: string;
  /** The claim that lists the roles, such as `groups` or `realm_access.roles`. Without it a token gives no roles. */
  rolesClaim?: string;
  /** The claim that names the tenant. If it is set, a token that lacks the claim is refused. */
  tenantClaim?: string;
}

export interface AuthSettings {
  apiKeys?: ApiKey[];
  jwt?: JwtSettings;
  /** Your app's own sign-in, asked when no key or JWT fits. `undefined` refuses. It must not read the body. */
  authenticate?(request: Request): Awaitable<(Actor & { claims?: object }) | undefined>;
}

/** What a caller without a trusted key may send. Each is `true` by default. */
export interface Callers {
  /** `instructions`, system messages, and AG-UI's `context` and `state`. */
  instructions?: boolean;
  /** Tools that the caller runs. */
  tools?: boolean;
  /** Writes to the files that define the agent, by the caller or by the caller's turns. */
  definition?: boolean;
}

/** Each is per user. The bytes are counted across nodes, and the rest per process. With no `auth`, only those that you set hold. */
export interface Limits {
  requestsPerMinute: number;
  /** Turns that are queued or running, and steering and observed input that no turn has read. */
  queuedTurns: number;
  /** Event streams and waits that are open at once. */
  streams: number;
  /** Input that is not read yet. Default 64 MB. */
  queuedBytes?: number;
  /** Sessions and files together. Default 2 GB. */
  storedBytes?: number;
}

export interface ServerSettings {
  /** Defaults for `listen()`. */
  host?: string;
  port?: number;
  maxBodyBytes?: number;
  /** The most list items and object fields in a JSON body. Default 100,000. */
  maxBodyValues?: number;
  /** Origins whose pages may call the API, such as `https://app.example.com`; `"*"` needs `auth`. */
  cors?: false | string | string[] | { origins: string | string[] };
  limits?: Partial<Limits>;
  callers?: Callers;
  /** How long `close()` lets requests finish. */
  drainMs?: number;
  /** How long an event stream may be silent before a comment keeps it open. */
  heartbeatMs?: number;
  /** How long a link to a file works. Without it, the server gives no links. */
  fileLinkMs?: number;
  /** Where clients reach the server, when a proxy stands in front of it. */
  publicUrl?: string;
  /** `false` serves no console. */
  console?: boolean;
  /** `false` serves no `/metrics`; with a `token`, it takes that bearer token. */
  metrics?: boolean | { token?: string };
  /** Put what users and models say in the logs. */
  logText?: boolean;
}

export interface ServerOptions extends ServerSettings {
  agents: Agent[];
  auth?: AuthSettings;
  server?: ServerSettings;
  /** Chat platforms, each under a name of your choice. They start with the server. */
  channels?: Record<string, ChannelSettings>;
  /** By default warnings and errors go to standard error as JSON lines. */
  logger?: Logger;
}
