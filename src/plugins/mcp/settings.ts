import {
  type Check,
  check,
  isRecord,
  MAX_DELAY_MS,
  type OAuthSettings,
  type RemoteHeaders,
  usesCredential,
} from "../../kit.ts";

export const RESOURCE_TOOL = "mcp_resource";

export type Scalar = string | number | boolean;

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

export function parseDuration(duration: unknown): number | undefined {
  if (typeof duration !== "number" && typeof duration !== "string") return undefined;
  const iso = /^PT(?:(\d+)H)?(?:(\d+)M)?(?:([\d.]+)S)?$/i.exec(String(duration));
  const seconds = iso ? Number(iso[1] ?? 0) * 3600 + Number(iso[2] ?? 0) * 60 + Number(iso[3] ?? 0) : Number(duration);
  return seconds > 0 ? Math.min(Math.ceil(seconds * 1000), MAX_DELAY_MS) : undefined;
}

const scalar = check.custom("text", (value) => ["string", "number", "boolean"].includes(typeof value));
const duration = check.custom('seconds, or a duration such as "PT30S"', (value) => parseDuration(value) !== undefined);
export const normalizeTransport = (value: unknown) =>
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
export const FILE_FIELDS: Record<string, Check> = {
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
export const checkFileEntry = serverCheck(true);

export function isDisabled(entry: unknown): boolean {
  return isRecord(entry) && (entry.disabled === true || entry.enabled === false || entry.isActive === false);
}
