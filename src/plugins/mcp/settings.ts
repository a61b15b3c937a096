import {
  type Check,
  check,
  fillVariables,
  isRecord,
  MAX_DELAY_MS,
  type OAuthSettings,
  type RemoteHeaders,
  usesCredential,
} from "../../kit.ts";

export const RESOURCE_TOOL = "mcp_resource";

type Scalar = string | number | boolean;

/** One entry of `mcpServers`. Its texts may hold `${VAR}` and `${VAR:-default}`. */
export interface McpServerSettings {
  command?: string;
  args?: Scalar[];
  env?: Record<string, Scalar>;
  /** By default the workspace, which a relative one starts from. */
  cwd?: string;
  url?: string;
  /** A value may hold `${credential:name}`. With that or a function, each user has a connection and tools of their own. */
  headers?: RemoteHeaders;
  /** Signs each user in. `true` finds the provider by discovery. */
  oauth?: boolean | OAuthSettings;
  queryParams?: Record<string, Scalar>;
  /** By default a `url` is tried as streamable HTTP, then as SSE. */
  transport?: "stdio" | "http" | "sse";
  type?: "stdio" | "http" | "sse";
  /** The server's own names of the tools to keep. Empty keeps all. */
  enableTools?: string[];
  /** The server's own names of the tools to leave out. */
  disabledTools?: string[];
  /** For one call: seconds, or an ISO 8601 duration such as `"PT30S"`. Default 300. */
  timeout?: number | string;
  /** For starting and listing tools. Default 30. */
  initializationTimeout?: number | string;
  disabled?: boolean;
}

export interface McpSettings {
  /** Added to the servers of `tools.json`. If both have the same name, this one is used. */
  servers?: Record<string, McpServerSettings>;
  /** Also start the servers of the project's `.mcp.json`, which is read once, at boot. It can name any program. */
  project?: boolean;
}

export type Endpoint =
  | { kind: "stdio"; command: string; args: string[]; env: Record<string, string>; cwd: string | undefined }
  | { kind: "http" | "sse" | "either"; url: URL; headers: Record<string, string> };

/** A server's entry, checked and with its variables filled in. */
export interface ServerConfig {
  endpoint: Endpoint;
  /** What `remoteAuth` needs to give each user's headers. */
  auth: { headers?: RemoteHeaders; oauth?: true | OAuthSettings };
  enabled: string[];
  disabled: string[];
  /** Keys of the entry that mean nothing here. */
  ignoredKeys: string[];
  callTimeoutMs: number;
  startTimeoutMs: number;
  /** Takes this server's secrets out of a text. */
  redact(text: string): string;
}

function parseDuration(duration: unknown): number | undefined {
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

const SERVER_FIELDS: Record<string, Check> = {
  command: check.nonEmptyString,
  args: check.array(scalar),
  env: check.record(scalar),
  cwd: check.nonEmptyString,
  url: check.nonEmptyString,
  headers: check.headers,
  oauth: check.oauth,
  queryParams: check.record(scalar),
  transport,
  type: transport,
  enableTools: check.array(check.string),
  disabledTools: check.array(check.string),
  timeout: duration,
  initializationTimeout: duration,
  disabled: check.boolean,
};

/** What other programs write in their files. */
const FILE_FIELDS: Record<string, Check> = {
  ...SERVER_FIELDS,
  includeTools: check.array(check.string),
  excludeTools: check.array(check.string),
  enabled: check.any,
  isActive: check.any,
  name: check.any,
  description: check.any,
};

/** One program serves all users, and an address is often logged, so a user's secret may go only in a header. */
function misplacedSecrets(entry: Record<string, unknown>, path: Parameters<Check>[1]): ReturnType<Check> {
  const isProgram = entry.command !== undefined;
  const isPersonal = (key: string) =>
    key === "oauth"
      ? entry.oauth
      : typeof entry[key] === "function" || usesCredential(JSON.stringify(entry[key]) ?? "");
  const message = isProgram
    ? "cannot hold a user's credential, because one program serves all users; use a server with a url"
    : "cannot hold a user's credential; put it in headers";
  return Object.keys(entry)
    .filter((key) => (isProgram || (key !== "headers" && key !== "oauth")) && isPersonal(key))
    .map((key) => ({ path: [...path, key], message }));
}

function serverCheck(open: boolean): Check {
  const shape = check.object(open ? FILE_FIELDS : SERVER_FIELDS, { open });
  return (value, path) => {
    const problems = shape(value, path);
    if (!isRecord(value)) return problems;
    const hasCommand = value.command !== undefined;
    const hasUrl = value.url !== undefined;
    if (hasCommand !== hasUrl) return [...problems, ...misplacedSecrets(value, path)];
    return [...problems, { path, message: "needs either command or url" }];
  };
}

export const mcpSettings: Check = check.object({ servers: check.record(serverCheck(false)), project: check.boolean });

/** `tools.json` may have been written for another program, so unknown keys are allowed there. */
const checkFileEntry = serverCheck(true);

export function isDisabled(entry: unknown): boolean {
  return isRecord(entry) && (entry.disabled === true || entry.enabled === false || entry.isActive === false);
}

function redactorOf(secrets: Iterable<string>): ServerConfig["redact"] {
  // Shorter values are settings such as "1" or "info", and hiding them would garble every message.
  const hidden = [...secrets]
    .map((secret) => secret.trim())
    .filter((secret) => secret.length >= 8)
    .flatMap((secret) => [secret, encodeURIComponent(secret.toWellFormed())])
    .sort((a, b) => b.length - a.length);
  return (message) => hidden.reduce((rest, secret) => rest.replaceAll(secret, "[hidden]"), message);
}

/** A remote server's config for one user, whose headers are secrets too. */
export function withHeaders(config: ServerConfig, headers: Record<string, string>): ServerConfig {
  const redactHeaders = redactorOf(Object.values(headers).flatMap((value) => [value, ...value.split(/[\s=;,]/)]));
  const endpoint = { ...config.endpoint, headers } as Endpoint;
  return { ...config, endpoint, redact: (text) => config.redact(redactHeaders(text)) };
}

/**
 * Editors fill these in by asking. They alone are refused for a program, whose arguments may be a script with
 * `${...}` of its own, such as `${process.pid}`.
 */
const EDITOR_PLACEHOLDER = /\$\{(?:(?:input|command|config|localEnv):|(?:user_config|secrets)\.)[\w.-]+\}/;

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
  const settings = given as McpServerSettings & { includeTools?: string[]; excludeTools?: string[] };

  // Node's own error for this would quote the value.
  if (JSON.stringify(given).includes("\\u0000")) throw new Error("one of its values holds a NUL character");

  const secrets = new Set<string>();
  const refused = settings.command === undefined ? undefined : EDITOR_PLACEHOLDER;
  const expand = (value: Scalar) =>
    fillVariables(String(value), { variables, refused, onValue: (secret) => secrets.add(secret) });
  const expandAll = (values: Record<string, Scalar | null | undefined> = {}) => {
    const filled = Object.entries(values).map(([key, value]) => [key, expand(value ?? "")] as const);
    for (const [, value] of filled) secrets.add(value).add(value.replace(/^(Bearer|Basic|Token) /i, ""));
    return Object.fromEntries(filled);
  };

  function expandOAuth(oauth: OAuthSettings): OAuthSettings {
    const filled = Object.entries(oauth).map(([key, value]) => [
      key,
      typeof value === "string" ? expand(value) : value,
    ]);
    return Object.fromEntries(filled);
  }

  let endpoint: Endpoint;
  let auth: ServerConfig["auth"] = {};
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
    const { headers: written, oauth } = settings;
    const headers = typeof written === "function" ? {} : expandAll(written);
    auth = {
      headers: typeof written === "function" ? written : headers,
      oauth: typeof oauth === "object" ? expandOAuth(oauth) : oauth || undefined,
    };
    endpoint = { kind: kind === "http" || kind === "sse" ? kind : "either", url, headers };
  }

  return {
    endpoint,
    auth,
    enabled: [...(settings.enableTools ?? []), ...(settings.includeTools ?? [])],
    disabled: [...(settings.disabledTools ?? []), ...(settings.excludeTools ?? [])],
    ignoredKeys: Object.keys(settings).filter((key) => !Object.hasOwn(FILE_FIELDS, key)),
    callTimeoutMs: parseDuration(settings.timeout) ?? 300_000,
    startTimeoutMs: parseDuration(settings.initializationTimeout) ?? 30_000,
    redact: redactorOf(secrets),
  };
}
