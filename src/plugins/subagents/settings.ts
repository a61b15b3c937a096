import { type Agent, type Check, check, isAgent, isRecord, type ModelSpec, type Tool } from "../../kit.ts";

export interface Subagent {
  description: string;
  instructions?: string;
  /** Names of the parent's tools, with `*` wildcards, or tools of its own. With none, it has the parent's. */
  tools?: (string | Tool)[];
  model?: ModelSpec;
  /** Its `maxIters`. */
  steps?: number;
  /** Another agent that does the work. Belay cannot know what it does, so a call to it counts as a write. */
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

const tool = check.custom(
  "a tool or a tool's name",
  (value) => typeof value === "string" || (isRecord(value) && "input" in value),
);
const shape = {
  description: check.nonEmptyString,
  instructions: check.string,
  tools: check.array(tool),
  model: check.model,
  steps: check.integer(1),
  agent: check.custom("an Agent", isAgent),
};
const checkMapEntry: Check = (value, path) =>
  isAgent(value) ? [] : check.object(shape, { required: ["description"] })(value, path);
const checkListEntry: Check = (value, path) => {
  if (isAgent(value)) return [];
  const required = isRecord(value) && (value.name || value.agent) ? ["description"] : ["id", "description"];
  return check.object({ ...shape, id: check.nonEmptyString, name: check.any }, { required })(value, path);
};

export const subagentsSettings: Check = check.object({
  agents: (value, path) =>
    (Array.isArray(value) ? check.array(checkListEntry) : check.record(checkMapEntry))(value, path),
  maxDepth: check.integer(1, 16),
  maxConcurrent: check.integer(1, 1000),
});

export function declaredInCode(agents: SubagentsSettings["agents"] = {}): Map<string, Subagent> {
  const entries = Array.isArray(agents)
    ? agents.map((each) => [isAgent(each) ? each.name : (each.id ?? each.name ?? each.agent!.name), each] as const)
    : Object.entries(agents);
  return new Map(
    entries.map(([id, each]) => [id, isAgent(each) ? { description: `The agent ${each.name}.`, agent: each } : each]),
  );
}
