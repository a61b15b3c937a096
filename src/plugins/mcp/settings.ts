import { type Check, check, isRecord, MAX_DELAY_MS } from "../../kit.ts";

type Scalar = string | number | boolean;

/** One entry of `mcpServers`. Its texts may hold `${VAR}` and `${VAR:-default}`. */
export interface McpServerSettings {
  command?: string;
  args?: Scalar[];
  env?: Record<string, Scalar>;
  /** By default the workspace, which a relative one starts from. */
  cwd?: string;
  url?: string;
  headers?: Record<string, Scalar>;
  queryParams?: Record<string, Scalar>;
  /** By default a `url` is tried as streamable HTTP, then as SSE. */
  transport?: "stdio" | "http" | "sse";
  type?: "stdio" | "http" | "sse";
  /** The server's own names of the tools to keep. Empty keeps all. */
  enableTools?: string[];
  /** For one call: seconds, or an ISO 8601 duration such as `"PT30S"`. Default 300. */
  timeout?: number | string;
  /** For starting and listing tools. Default 30. */
  initializationTimeout?: number | string;
  disabled?: boolean;
}

export interface McpSettings {
  /** Added to the servers of `tools.json`. If both have the same name, this one is used. */
  servers?: Record<string, McpServerSettings>;
}

export type Endpoint =
  | { kind: "stdio"; command: string; args: string[]; env: Record<string, string>; cwd: string | undefined }
  | { kind: "http" | "sse" | "either"; url: URL; headers: Record<string, string> };

/** A server's entry, checked and with its variables filled in. */
export interface ServerConfig {
  endpoint: Endpoint;
  enabled: string[];
  callTimeoutMs: number;
  startTimeoutMs: number;
  /** Takes this server's secrets out of a text. */
  redact(text: string): string;
}

function parseDuration(duration: unknown): number | undefined {
  if (typeof duration !== "number" && typeof duration !== "string") return undefined;
  if (typeof duration !== "number" && typeof duration !== "string") return undefined;
  const iso = /^PT(?:(\d+)H)?(?:(\d+)M)?(?:([\d.]+)S)?$/i.exec(String(duration));
  const seconds = iso ? Number(iso[1] ?? 0) * 3600 + Number(iso[2] ?? 0) * 60 + Number(iso[3] ?? 0) : Number(duration);
  return seconds > 0 ? Math.min(Math.ceil(seconds * 1000), MAX_DELAY_MS) : undefined;
}

const scalar = check.custom("text", (value) => ["string", "number", "boolean"].includes(typeof value));
const duration = check.custom('seconds, or a duration such as "PT30S"', (value) => parseDuration(value) !== undefined);
const normalizeTransport = (value: unknown) =>
  typeof value === "string" ? value.toLowerCase().replace(/^streamable[-_]?/, "") : value;
const transport: Check = (value, path) => check.oneOf("stdio", "http", "sse")(normalizeTransport(value), path);

const SERVER_FIELDS = {
  command: check.nonEmptyString,
  args: check.array(scalar),
  env: check.record(scalar),
  cwd: check.nonEmptyString,
  url: check.nonEmptyString,
  headers: check.record(scalar),
  queryParams: check.record(scalar),
  transport,
  type: transport,
  enableTools: check.array(check.string),
  timeout: duration,
  initializationTimeout: duration,
  disabled: check.boolean,
};

function serverCheck(open: boolean): Check {
  const shape = check.object(SERVER_FIELDS, { open });
  return (value, path) => {
    const problems = shape(value, path);
    if (!isRecord(value)) return problems;
    const hasCommand = value.command !== undefined;
    const hasUrl = value.url !== undefined;
    if (hasCommand !== hasUrl) return problems;
    return [...problems, { path, message: "needs either command or url" }];
  };
}

export const mcpSettings: Check = check.object({ servers: check.record(serverCheck(false)) });

/** `tools.json` may have been written for another program, so unknown keys are allowed there. */
const checkFileEntry = serverCheck(true);

export function isDisabled(entry: unknown): boolean {
  return isRecord(entry) && (entry.disabled === true || entry.enabled === false);
}

/**
 * Checks an entry and fills in its variables. Throws if it is wrong or a variable is not set. No error quotes a value.
 */
export function resolveServerConfig(
  name: string,
  entry: unknown,
  variables: Record<string, string | undefined>,
): ServerConfig {
  const given = isRecord(entry)
    ? Object.fromEntries(Object.entries(entry).filter(([, value]) => value !== null))
    : entry;
  const problems = checkFileEntry(given, [name]);
  if (problems.length)
    throw new Error(problems.map(({ path, message }) => `${check.formatPath(path)} ${message}`).join("; "));
  const settings = given as McpServerSettings;

  // Node's own error for this would quote the value.
  if (JSON.stringify(given).includes("\\u0000")) throw new Error("one of its values holds a NUL character");

  const secrets = new Set<string>();
  const expand = (value: Scalar) =>
    String(value).replace(/\$\{(?:env:)?([A-Za-z_]\w*)(?::-([^}]*))?\}/g, (_, variable: string, fallback?: string) => {
      const found = variables[variable] || (fallback ?? variables[variable]);
      if (found === undefined)
        throw new Error(`the variable ${variable} is not set; set it, or write \${${variable}:-}`);
      secrets.add(found);
      return found;
    });
  const expandAll = (values: Record<string, Scalar> = {}) => {
    const filled = Object.entries(values).map(([key, value]) => [key, expand(value)] as const);
    for (const [, value] of filled) secrets.add(value).add(value.replace(/^(Bearer|Basic|Token) /i, ""));
    return Object.fromEntries(filled);
  };

  let endpoint: Endpoint;
  if (settings.command !== undefined) {
    const { command, args = [], env, cwd } = settings;
    endpoint = {
      kind: "stdio",
      command: expand(command),
      args: args.map(expand),
      env: expandAll(env),
      cwd: cwd && expand(cwd),
    };
  } else {
    const address = expand(settings.url!).trim();
    if (!/^https?:/i.test(address) || !URL.canParse(address)) throw new Error("its url must be an http(s) address");
    const url = new URL(address);
    for (const [key, value] of Object.entries(expandAll(settings.queryParams))) url.searchParams.set(key, value);
    for (const value of [url.password, ...url.searchParams.values()]) secrets.add(value);
    const kind = normalizeTransport(settings.transport ?? settings.type);
    const headers = expandAll(settings.headers);
    endpoint = { kind: kind === "http" || kind === "sse" ? kind : "either", url, headers };
  }

  // Shorter values are settings such as "1" or "info", and hiding them would garble every message.
  const hidden = [...secrets]
    .map((secret) => secret.trim())
    .filter((secret) => secret.length >= 8)
    .flatMap((secret) => [secret, encodeURIComponent(secret.toWellFormed())])
    .sort((a, b) => b.length - a.length);
  return {
    endpoint,
    enabled: settings.enableTools ?? [],
    callTimeoutMs: parseDuration(settings.timeout) ?? 300_000,
    startTimeoutMs: parseDuration(settings.initializationTimeout) ?? 30_000,
    redact: (message) => hidden.reduce((rest, secret) => rest.replaceAll(secret, "[hidden]"), message),
  };
}
