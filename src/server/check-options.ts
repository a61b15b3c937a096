import type { Agent } from "../core/agent.ts";
import { isRecord } from "../core/json.ts";
import {
  anything,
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
  switchable,
  whole,
} from "../lib/check.ts";
import { roleFields } from "../lib/check-auth.ts";
import type { ServerSettings } from "./options.ts";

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

// `channels` are checked by their own code, which is loaded only if there are some.
export const checkOptions = fields(
  { agents, ...serverChecks, channels: anything, logger, ...serverShape },
  { required: ["agents"] },
);
