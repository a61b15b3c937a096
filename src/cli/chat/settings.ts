// The commands that show or change what the agent works with: /model, /mode, /skills and /mcp.
import type { Session } from "../../core/agent.ts";
import { isRecord } from "../../core/json.ts";
import type { ModelSettings, ModelSpec } from "../../core/model.ts";
import { PERMISSION_MODES, type PermissionMode } from "../../core/permissions.ts";
import { refuse } from "../../lib/check.ts";
import { usableName } from "../../lib/tool-name.ts";
import { checkModel } from "../../models/resolve.ts";
import { unknownNameMessage } from "../arguments.ts";
import { asSettings } from "../config/model.ts";
import { table } from "../tables.ts";
import { oneLine } from "../terminal-text.ts";
import type { Chat } from "./chat.ts";

type Place = { chat: Chat; session: Session };

const MODES: Record<PermissionMode, string> = {
  default: "asks before edits and commands",
  acceptEdits: "edits the project unasked, and asks before commands",
  explore: "only reads",
  dontAsk: "denies what it would ask about",
  bypass: "does everything that no rule denies, unasked",
};

const inspect = ({ chat, session: { userId, sessionId } }: Place) => chat.agent.inspect({ userId, sessionId });

/** A turn keeps the permissions that it began with. */
const fromWhen = async ({ session }: Place) =>
  (await session.status()).state === "idle" ? "" : " This holds from your next message.";

/**
 * The model that `name` means: one of the configured list, another on the current server, or another provider's. The
 * current address and key never go with another provider's model.
 */
export function modelNamed(name: string, configured: unknown): ModelSpec {
  const wanted = asSettings(name, true) as ModelSettings;
  const known = [configured]
    .flat()
    .map((each) => asSettings(each, false))
    .filter((each): each is ModelSettings => isRecord(each) && typeof each.model === "string");
  const fits = ({ provider }: ModelSettings) => wanted.provider === undefined || wanted.provider === provider;
  const listed = known.find((each) => fits(each) && each.model === wanted.model);
  if (listed) return listed;
  const server = known.find(fits);
  if (!server || server.provider === "fake") return name;
  const { provider, baseURL, apiKey, headers } = server;
  return { provider, baseURL, apiKey, headers, model: wanted.model };
}

export async function chooseModel(place: Place, name: string): Promise<string> {
  const { chat } = place;
  if (!name)
    return `The model is ${(await inspect(place)).model}.\nTo change it, type /model and a name, or provider:name.`;
  if (/\s/.test(name)) return "Type /model and one name, such as /model deepseek:deepseek-flash.";
  // The configured models stay known, so that the person can go back to one.
  const model = modelNamed(name, [chat.options.model, chat.configuredModel].flat());
  refuse("invalid_config", "The model is not changed", checkModel(process.env)(model, [name]));
  chat.change({ model });
  return `The model is ${(await inspect(place)).model}.${await fromWhen(place)}`;
}

export async function chooseMode(place: Place, name: string): Promise<string> {
  const { permissions } = place.chat.options;
  if (!name) {
    const current = permissions?.mode ?? "default";
    const rows = PERMISSION_MODES.map((mode) => [`${mode === current ? "*" : " "} ${mode}`, MODES[mode]]);
    return `${table(rows)}\nTo change it, type /mode and a name.`;
  }
  const mode = PERMISSION_MODES.find((each) => each.toLowerCase() === name.toLowerCase());
  if (!mode) return `${unknownNameMessage("mode", name, [...PERMISSION_MODES])} Type /mode for the list.`;
  place.chat.change({ permissions: { ...permissions, mode } });
  return `In ${mode} mode, the agent ${MODES[mode]}.${await fromWhen(place)}`;
}

export async function listSkills({ chat, session: { userId, sessionId } }: Place): Promise<string> {
  const skills = (await chat.plugins.skills?.allSkills(chat.agent.workspace({ userId, sessionId }))) ?? [];
  const lines = skills
    .map(({ name, description, unlisted }) => `- ${name}${unlisted ? " (only when you name it)" : ""}: ${description}`)
    .map((line) => oneLine(line, 200))
    .sort();
  return lines.join("\n") || "There are no skills. A project keeps them in .agents/skills/<name>/SKILL.md.";
}

/** It shows the servers as they run, and starts no second copy of one. */
export async function listMcpServers(place: Place): Promise<string> {
  await inspect(place);
  const { mcpTools, mcpWarnings } = place.chat.plugins;
  const servers = new Map<string, string[]>();
  for (const name of mcpTools) {
    const [, server, tool] = /^(.+?)__(.+)$/.exec(name) ?? [];
    if (server && tool) servers.set(server, [...(servers.get(server) ?? []), tool]);
  }
  const lines = [
    ...[...servers].map(([server, tools]) => `✓ ${server}: ${tools.join(", ")}`),
    ...[...mcpWarnings].flatMap(([server, warning]) =>
      servers.has(usableName(server)) ? [] : `✗ ${server}: ${warning}`,
    ),
  ];
  return lines.join("\n") || "There are no MCP servers. To use a project's .mcp.json, set mcp: { project: true }.";
}
