import type { Agent } from "../core/agent.ts";
import type { Actor } from "../core/auth.ts";
import type { Problem } from "../core/errors.ts";
import { type Awaitable, isRecord } from "../core/json.ts";
import type { Logger } from "../core/logger.ts";
import { DEFAULT_MAX_BODY_BYTES, DEFAULT_MAX_BODY_VALUES } from "../http/body.ts";
import { DEFAULT_HEARTBEAT_MS } from "../http/sse.ts";
import {
  type Check,
  callable,
  expecting,
  fields,
  filledText,
  flag,
  httpUrl,
  id,
  isHttpUrl,
  listOf,
  MAX_DELAY_MS,
  refuse,
  switchable,
  whole,
} from "../lib/check.ts";
import { roleFields } from "../lib/check-auth.ts";
import { isLoopback } from "./origins.ts";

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
  /** By default warnings and errors go to standard error as JSON lines. */
  logger?: Logger;
}

export type Settings = Required<Omit<ServerSettings, "cors" | "limits" | "callers" | "publicUrl" | "fileLinkMs">> & {
  callers: Required<Callers>;
  /** Pages of the listed origins may send cookies, for `auth.authenticate` to read. */
  allowCookies: boolean;
  origins: string[];
  limits: Required<Limits>;
  publicUrl: string | undefined;
  fileLinkMs?: number;
};

const oneOrMany =
  (item: Check): Check =>
  (value, path) =>
    Array.isArray(value) ? listOf(item)(value, path) : item(value, path);

// The message never quotes the value, because a malformed key is still a secret.
const token: Check = (value, path) =>
  typeof value === "string" && /^[\x21-\x7e]+$/.test(value)
    ? []
    : [{ path, message: "must be text of ASCII letters, digits and signs, with no spaces" }];

const apiKey: Check = (value, path) => {
  const ownerless = isRecord(value) && value.trusted !== true;
  return fields(
    { key: token, user: id, trusted: flag, ...roleFields },
    { required: ownerless ? ["key", "user"] : ["key"] },
  )(value, path);
};

const apiKeys: Check = (value, path) => {
  const problems = listOf(apiKey)(value, path);
  if (!Array.isArray(value)) return problems;
  const seen = new Set<unknown>();
  for (const [index, entry] of value.entries()) {
    if (!isRecord(entry) || !entry.key) continue;
    if (seen.has(entry.key)) problems.push({ path: [...path, index, "key"], message: "repeats an earlier key" });
    seen.add(entry.key);
  }
  return problems;
};

const jwt = fields(
  {
    jwksUrl: httpUrl,
    issuer: oneOrMany(filledText),
    audience: oneOrMany(filledText),
    userClaim: filledText,
    rolesClaim: filledText,
    tenantClaim: filledText,
  },
  { required: ["jwksUrl"] },
);

const auth: Check = (value, path) => {
  const problems = fields({ apiKeys, jwt, authenticate: callable })(value, path);
  if (
    problems.length ||
    !isRecord(value) ||
    value.jwt ||
    value.authenticate ||
    (value.apiKeys as unknown[] | undefined)?.length
  ) {
    return problems;
  }
  return [{ path, message: "lets no one in: give it apiKeys or jwt or authenticate, or leave it out" }];
};

const origins = oneOrMany(
  expecting(
    'an origin such as https://app.example.com, or "*"',
    (value) => value === "*" || (isHttpUrl(value) && new URL(value).pathname === "/" && !value.includes("*")),
  ),
);

const cors: Check = (value, path) => {
  if (value === false) return [];
  return isRecord(value) ? fields({ origins }, { required: ["origins"] })(value, path) : origins(value, path);
};

const serverShape: Record<keyof ServerSettings, Check> = {
  host: filledText,
  port: whole(0, 65535),
  maxBodyBytes: whole(1, 500 * 1024 * 1024),
  maxBodyValues: whole(1),
  cors,
  limits: fields({
    requestsPerMinute: whole(1),
    queuedTurns: whole(1),
    streams: whole(1),
    queuedBytes: whole(1),
    storedBytes: whole(1),
  }),
  callers: fields({ instructions: flag, tools: flag, definition: flag }),
  drainMs: whole(0, MAX_DELAY_MS),
  heartbeatMs: whole(1, MAX_DELAY_MS),
  fileLinkMs: whole(1),
  publicUrl: httpUrl,
  console: flag,
  metrics: switchable(fields({ token })),
  logText: flag,
};

/** Exported so that the config file's loader can list these problems together with its own. */
export const serverChecks: { auth: Check; server: Check } = { auth, server: fields(serverShape) };

const isAgent = (value: unknown): value is Agent =>
  isRecord(value) && typeof value.name === "string" && typeof value.streamEvents === "function";

const agents: Check = (value, path) => {
  const problems = listOf(expecting("an agent (is an await missing?)", isAgent))(value, path);
  if (problems.length) return problems;
  const names = (value as Agent[]).map(({ name }) => name);
  if (!names.length) return [{ path, message: "must hold at least one agent" }];
  return names.flatMap((name, index) =>
    names.indexOf(name) < index
      ? [{ path: [...path, index], message: `is also named "${name}"; give each agent a name of its own` }]
      : [],
  );
};

const logger = fields(
  { debug: callable, info: callable, warn: callable, error: callable },
  { required: ["debug", "info", "warn", "error"], open: true },
);

const checkOptions = fields({ agents, ...serverChecks, logger, ...serverShape }, { required: ["agents"] });

const defined = <T extends object>(value: T | undefined): Partial<T> =>
  Object.fromEntries(Object.entries(value ?? {}).filter(([, each]) => each !== undefined)) as Partial<T>;

export const DEFAULT_HOST = "127.0.0.1";
export const DEFAULT_PORT = 4100;
export const DRAIN_MS = 25_000;
const DEFAULT_LIMITS: Required<Limits> = {
  requestsPerMinute: 12_000,
  queuedTurns: 1000,
  streams: 2000,
  queuedBytes: 64 * 1024 ** 2,
  storedBytes: 2 * 1024 ** 3,
};
// With no auth the only caller is the machine's own user.
const NO_LIMITS: Required<Limits> = {
  requestsPerMinute: Infinity,
  queuedTurns: Infinity,
  streams: Infinity,
  queuedBytes: Infinity,
  storedBytes: Infinity,
};

function originsIn(cors: unknown): string[] {
  if (!cors) return [];
  const listed = isRecord(cors) ? cors.origins : cors;
  return [listed].flat() as string[];
}

/** The settings that would open a server with no `auth` to strangers. */
export function needsAuth({ host, cors }: { host?: unknown; cors?: unknown }): Problem[] {
  const problems: Problem[] = [];
  if (typeof host === "string" && host && !isLoopback(host)) {
    const message = `is ${host}, but with no auth the server listens only on loopback; set auth.apiKeys or auth.jwt`;
    problems.push({ path: ["server", "host"], message });
  }
  if (originsIn(cors).includes("*")) {
    const message = 'is "*" with no auth, so any web page could run your agents; name the origins, or set auth';
    problems.push({ path: ["server", "cors"], message });
  }
  return problems;
}

/** Throws one `invalid_config` that lists every fault. */
export function readSettings(options: ServerOptions): Settings {
  refuse("invalid_config", "The server's options are wrong", checkOptions(options, []));
  const { agents: _agents, auth, logger: _logger, server, ...top } = options;
  const { cors, limits, callers, ...given } = { ...defined(top), ...defined(server) };
  if (!auth) refuse("invalid_config", "The server's options are wrong", needsAuth({ cors }));
  return {
    host: DEFAULT_HOST,
    port: DEFAULT_PORT,
    maxBodyBytes: DEFAULT_MAX_BODY_BYTES,
    maxBodyValues: DEFAULT_MAX_BODY_VALUES,
    drainMs: DRAIN_MS,
    heartbeatMs: DEFAULT_HEARTBEAT_MS,
    console: true,
    metrics: true,
    logText: false,
    ...given,
    callers: { instructions: true, tools: true, definition: true, ...defined(callers) },
    allowCookies: auth?.authenticate !== undefined,
    publicUrl: given.publicUrl?.replace(/\/+$/, ""),
    origins: originsIn(cors).map((origin) => (origin === "*" ? origin : new URL(origin).origin)),
    limits: { ...(auth ? DEFAULT_LIMITS : NO_LIMITS), ...defined(limits) },
  };
}
