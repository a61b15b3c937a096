import type { Agent } from "../../core/agent.ts";
import { isRecord } from "../../core/json.ts";
import type { ModelSpec } from "../../core/model.ts";
import type { Tool } from "../../core/tool.ts";
import { anything, type Check, expecting, fields, filledText, listOf, mapOf, text, whole } from "../../lib/check.ts";
import { isAgent } from "../../lib/consult.ts";

export interface Subagent {
  description: string;
  instructions?: string;
  /** Names of the parent's tools, with `*` wildcards, or tools of its own. With none, it has the parent's. */
  tools?: (string | Tool)[];
  model?: ModelSpec;
  /** Its `maxIters`. */
  steps?: number;
  /** Any agent, which does the work instead. Nothing can be promised of it, so it counts as a write. */
  agent?: Agent;
}

export interface SubagentsSettings {
  /** By id, or as a list in which each has its `id` or `name`. */
  agents?: Record<string, Subagent | Agent> | ((Subagent & { id?: string; name?: string }) | Agent)[];
  /** Default 2: children, and their children. */
  maxDepth?: number;
  /** Children of one session that run at once. Default 8. */
  maxConcurrent?: number;
}

export function subagentsSettings(model: Check): Check {
  const tool = expecting(
    "a tool or a tool's name",
    (value) => typeof value === "string" || (isRecord(value) && "input" in value),
  );
  const shape = {
    description: filledText,
    instructions: text,
    tools: listOf(tool),
    model,
    steps: whole(1),
    agent: expecting("an Agent", isAgent),
  };
  const one: Check = (value, path) => (isAgent(value) ? [] : fields(shape, { required: ["description"] })(value, path));
  const listed: Check = (value, path) => {
    if (isAgent(value)) return [];
    const required = isRecord(value) && (value.name || value.agent) ? ["description"] : ["id", "description"];
    return fields({ ...shape, id: filledText, name: anything }, { required })(value, path);
  };
  return fields({
    agents: (value, path) => (Array.isArray(value) ? listOf(listed) : mapOf(one))(value, path),
    maxDepth: whole(1, 16),
    maxConcurrent: whole(1, 1000),
  });
}

export function declaredInCode(agents: SubagentsSettings["agents"] = {}): Map<string, Subagent> {
  const entries = Array.isArray(agents)
    ? agents.map((each) => [isAgent(each) ? each.name : (each.id ?? each.name ?? each.agent!.name), each] as const)
    : Object.entries(agents);
  return new Map(
    entries.map(([id, each]) => [id, isAgent(each) ? { description: `The agent ${each.name}.`, agent: each } : each]),
  );
}
