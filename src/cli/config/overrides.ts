import { isRecord } from "../../core/json.ts";
import type { Path } from "../../lib/check.ts";
import type { Invocation } from "../arguments.ts";
import { changeValues } from "./change.ts";
import { configSchema } from "./schema.ts";
import { alternatives, type SchemaNode } from "./schema-nodes.ts";

/** One setting from outside the file. A path that starts with an agent option applies to every agent. */
export interface Override {
  path: Path;
  value: unknown;
  /** The variable or flag. */
  source: string;
}

const spelling = (name: string) =>
  name
    .replace(/([a-z\d])([A-Z])/g, "$1_$2")
    .replace(/[^\p{L}\p{N}]/gu, "_")
    .toUpperCase();

/** The setting that `words`, such as SERVER_MAX_BODY_BYTES, spell. */
function settingAt(words: string, node: SchemaNode, agents: string[]): { path: Path; node: SchemaNode } | undefined {
  const children =
    node === configSchema.properties!.agents
      ? agents.map((name): [string, SchemaNode] => [name, node.additionalProperties as SchemaNode])
      : alternatives(node).flatMap(({ properties = {} }) => Object.entries(properties));
  for (const [name, child] of children) {
    const start = spelling(name);
    if (words === start) return { path: [name], node: child };
    const inner = words.startsWith(`${start}_`) && settingAt(words.slice(start.length + 1), child, agents);
    if (inner) return { path: [name, ...inner.path], node: inner.node };
  }
  return undefined;
}

/** Converts text to the setting's type. Text that does not parse as that type is returned unchanged. */
function typed(text: string, node: SchemaNode): unknown {
  const takes = (...types: string[]) => alternatives(node).some(({ type = "" }) => types.includes(type));
  const word = text.trim().toLowerCase();
  if (takes("boolean") && /^(true|false|1|0)$/.test(word)) return word === "true" || word === "1";
  if (takes("integer", "number") && /^-?\d+(\.\d+)?$/.test(word)) return Number(word);
  try {
    if (takes("array", "object") && /^[[{]/.test(word)) return JSON.parse(text);
  } catch {
    // Not JSON. The setting's own check reports the error later.
  }
  return text;
}

/** Reads a quoted number or switch, as templates write them, wherever the setting takes no text. */
export function parseQuotedValues(value: unknown, node: SchemaNode = configSchema): unknown {
  const shapes = alternatives(node);
  if (typeof value === "string")
    return shapes.every(({ type }) => type && type !== "string") ? typed(value, node) : value;
  const nodeOf = (key: string) =>
    shapes.map(({ properties, additionalProperties }) => properties?.[key] ?? additionalProperties).find(isRecord) ??
    {};
  return changeValues(value, (inner, key) => parseQuotedValues(inner, nodeOf(key) as SchemaNode));
}

/** The settings in BELAY_* variables, and the variables that look like settings but match none. */
export function fromVariables(
  env: NodeJS.ProcessEnv,
  agents: string[],
): { overrides: Override[]; unknownVariables: string[] } {
  const overrides: Override[] = [];
  const unknownVariables: string[] = [];
  for (const [source, text] of Object.entries(env)) {
    // Kubernetes sets BELAY_SERVER_PORT=tcp://… and its like for a service named belay-server.
    if (!source.startsWith("BELAY_") || !text || /^tcp:|_SERVICE_|_PORT_\d/.test(`${text} ${source}`)) continue;
    const found = settingAt(source.slice("BELAY_".length), configSchema, agents);
    if (found) overrides.push({ path: found.path, value: typed(text, found.node), source });
    else if (/^BELAY_(SERVER|AUTH|AGENTS|LOG|MODEL)_/.test(source)) unknownVariables.push(source);
  }
  return { overrides, unknownVariables };
}

const FLAG_PATHS: Record<string, Path> = {
  model: ["model"],
  "base-url": ["model", "baseURL"],
  workspace: ["workspace"],
  project: ["project"],
  sandbox: ["sandbox", "kind"],
  mode: ["permissions", "mode"],
  store: ["store"],
  host: ["server", "host"],
  port: ["server", "port"],
};

export function fromFlags(values: Invocation["values"]): Override[] {
  return Object.entries(FLAG_PATHS).flatMap(([flag, path]): Override[] => {
    const text = values[flag];
    if (text === undefined) return [];
    if (flag === "sandbox" && text === "off") return [{ path: ["sandbox"], value: false, source: "--sandbox" }];
    return [{ path, value: flag === "port" ? typed(text, { type: "integer" }) : text, source: `--${flag}` }];
  });
}
