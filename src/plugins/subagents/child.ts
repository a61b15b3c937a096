import { type Context, type Contribution, isRecord, matchesWildcards } from "../../kit.ts";
import type { Profile } from "./profile.ts";
import type { Subagent } from "./settings.ts";

/** The profiles of a child's ancestors, and then its own. A child may use only the tools that all of them allow. */
export function profileChain({ parent }: Context): Profile[] {
  return isRecord(parent?.role) && Array.isArray(parent.role.subagent) ? (parent.role.subagent as Profile[]) : [];
}

/** A list of tools need not name these. They exist only where `execute` does. */
const COME_WITH_EXECUTE = ["process_output", "process_stop"];

const SUBAGENT_PROMPT =
  "You are a subagent. Do the task you are given; your last message is all that the agent who sent it will see.";

/** The instructions, model and tools that a child's turn gets from its profiles. */
export function childContribution(chain: Profile[], declared: Map<string, Subagent>): Contribution {
  const ownTools = ({ id }: Profile) => (declared.get(id)?.tools ?? []).filter((tool) => typeof tool !== "string");
  const modelOf = (profile: Profile) => declared.get(profile.id)?.model ?? profile.model;
  const matches = (patterns: string[], name: string) =>
    patterns.some((pattern) => matchesWildcards(pattern.toLowerCase(), name.toLowerCase()));
  const own = chain.at(-1)!;
  const isOwn = (name: string) => ownTools(own).some((tool) => tool.name === name);
  return {
    instructions: chain.findLast(({ instructions }) => instructions)?.instructions,
    model: chain.map(modelOf).findLast(Boolean),
    maxIters: own.steps,
    sections: [{ source: "subagents", text: SUBAGENT_PROMPT }],
    tools: chain.flatMap(ownTools),
    filterTools: (name) =>
      isOwn(name) ||
      chain.every(
        ({ tools, without = [] }) =>
          (!tools || matches(tools, name) || COME_WITH_EXECUTE.includes(name)) && !matches(without, name),
      ),
  };
}
