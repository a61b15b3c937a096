import { check, fillVariables, isRecord, type OAuthSettings, type RemoteHeaders } from "../../kit.ts";
import {
  checkFileEntry,
  FILE_FIELDS,
  type McpServerSettings,
  normalizeTransport,
  parseDuration,
  type Scalar,
} from "./settings.ts";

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
