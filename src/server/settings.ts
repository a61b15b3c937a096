import type { Problem } from "../core/errors.ts";
import { isRecord } from "../core/json.ts";
import { DEFAULT_MAX_BODY_BYTES, DEFAULT_MAX_BODY_VALUES } from "../http/body.ts";
import { DEFAULT_HEARTBEAT_MS } from "../http/sse.ts";
import { refuse } from "../lib/check.ts";
import { withoutUndefined } from "../lib/without-undefined.ts";
import { checkOptions } from "./check-options.ts";
import type { Callers, Limits, ServerOptions, ServerSettings } from "./options.ts";
import { isLoopback } from "./origins.ts";

export type Settings = Required<Omit<ServerSettings, "cors" | "limits" | "callers" | "publicUrl" | "fileLinkMs">> & {
  callers: Required<Callers>;
  /** Pages of the listed origins may send cookies, for `auth.authenticate` to read. */
  allowCookies: boolean;
  origins: string[];
  limits: Required<Limits>;
  publicUrl: string | undefined;
  fileLinkMs?: number;
};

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
  const { agents: _agents, auth, logger: _logger, channels: _channels, server, ...top } = options;
  const { cors, limits, callers, ...given } = { ...withoutUndefined(top), ...withoutUndefined(server) };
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
    callers: { instructions: true, tools: true, definition: true, ...withoutUndefined(callers) },
    allowCookies: auth?.authenticate !== undefined,
    publicUrl: given.publicUrl?.replace(/\/+$/, ""),
    origins: originsIn(cors).map((origin) => (origin === "*" ? origin : new URL(origin).origin)),
    limits: { ...(auth ? DEFAULT_LIMITS : NO_LIMITS), ...withoutUndefined(limits) },
  };
}
