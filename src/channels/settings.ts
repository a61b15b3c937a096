import type { Problem } from "../core/errors.ts";
import { isRecord } from "../core/json.ts";
import { type Check, expecting, fields, filledText, id, listOf, mapOf, oneOf, type Path } from "../lib/check.ts";
import { roleFields } from "../lib/check-auth.ts";
import type { ChannelKind } from "./define.ts";
import { BUILT_IN_KINDS } from "./kinds.ts";

/** The platform's own id of a person or a chat. */
type PlatformId = string | number;

export interface ChannelSettings {
  kind: "dingtalk" | "feishu" | "wecom" | "slack" | "telegram" | "github" | "gitlab" | ChannelKind;
  /** An agent's name, or rules, of which the first that matches holds. */
  agent: string | readonly { chat?: PlatformId; user?: PlatformId; agent: string }[];
  /** Who may speak. */
  allow: "*" | readonly PlatformId[];
  /** By platform id. Anyone else is the user `<channel>:<their id>`, with no role. */
  users?: Record<string, { userId?: string; roles?: readonly string[]; tenant?: string }>;
  tenant?: string;
  /** The kind's own settings, such as `token`. */
  [setting: string]: unknown;
}

const NAME = /^[\p{L}\p{N}_-]{1,64}$/u;
/** Their ids may start with zeros, which a number has lost. */
const KINDS_WITH_PADDED_IDS: unknown[] = ["dingtalk", "wecom"];

const isKind = (value: unknown): value is ChannelKind => isRecord(value) && typeof value.create === "function";

/** The settings that the kind gets. */
export function ownSettings({ kind, agent, allow, users, tenant, ...own }: ChannelSettings): Record<string, unknown> {
  return own;
}

export const loadKind = async ({ kind }: ChannelSettings): Promise<ChannelKind> =>
  typeof kind === "string" ? BUILT_IN_KINDS[kind]!() : kind;

function commonChecks(kind: unknown, agents: readonly string[]): Check {
  const takesNumbers = !KINDS_WITH_PADDED_IDS.includes(kind);
  const platformId = expecting('an id in quotes, such as "1001"', (value) =>
    typeof value === "string" ? value !== "" && value !== "*" : takesNumbers && Number.isSafeInteger(value),
  );
  const agentName: Check = (value, path) => {
    if (typeof value !== "string") return filledText(value, path);
    if (agents.includes(value)) return [];
    return [{ path, message: `names "${value}", which is not one of the agents: ${agents.join(", ")}` }];
  };
  const rules = listOf(fields({ chat: platformId, user: platformId, agent: agentName }, { required: ["agent"] }));
  const agent: Check = (value, path) => (Array.isArray(value) && value.length ? rules : agentName)(value, path);
  const everyone = expecting('a list of the ids of those who may speak, or "*" for anyone', (value) => value === "*");
  const allow: Check = (value, path) => (Array.isArray(value) ? listOf(platformId) : everyone)(value, path);
  return fields(
    {
      kind: (value, path) => (isKind(value) ? [] : oneOf(...Object.keys(BUILT_IN_KINDS))(value, path)),
      agent,
      allow,
      users: mapOf(fields({ userId: id, ...roleFields })),
      tenant: id,
    },
    { required: ["kind", "agent", "allow"], open: true },
  );
}

/** Every problem of the option `channels`. It loads the kinds that are named, since each checks its own settings. */
export async function checkChannels(channels: unknown, agents: readonly string[], path: Path): Promise<Problem[]> {
  if (!isRecord(channels)) return [{ path, message: "must be an object that has each channel under its name" }];
  const problems: Problem[] = [];
  for (const [name, given] of Object.entries(channels)) {
    const at = [...path, name];
    if (!NAME.test(name)) problems.push({ path: at, message: "must be named with 1 to 64 letters, digits, _ or -" });
    const kind = isRecord(given) ? given.kind : undefined;
    problems.push(...commonChecks(kind, agents)(given, at));
    if (!isKind(kind) && !Object.hasOwn(BUILT_IN_KINDS, String(kind))) continue;
    const settings = given as ChannelSettings;
    problems.push(...((await loadKind(settings)).settings?.(ownSettings(settings), at) ?? []));
  }
  return problems;
}
