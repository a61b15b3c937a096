import type { Agent } from "../core/agent.ts";
import type { Tool } from "../core/tool.ts";
import { callAgent, isAgent } from "../lib/call-agent.ts";
import { expecting, fields, filledText, refuse } from "../lib/check.ts";
import { uniqueToolNameFor } from "../lib/tool-name.ts";

const input = { type: "object", properties: { task: { type: "string" } }, required: ["task"] };

export const checkAgent = expecting("an Agent", isAgent);

/**
 * Makes an agent into a tool. Each call is a new session of `agent`. The tool is a write, since the agent may do
 * anything.
 *
 * @example
 * const tools = [asTool(translator, { description: "Translates a text into Chinese." })];
 */
export function asTool(agent: Agent, options: { description: string; name?: string }): Tool<{ task: string }> {
  const checkOptions = fields({ description: filledText, name: filledText }, { required: ["description"] });
  refuse("invalid_config", "asTool cannot make a tool", [
    ...checkAgent(agent, ["agent"]),
    ...checkOptions(options ?? {}, []),
  ]);
  return {
    name: options.name ?? uniqueToolNameFor(agent.name),
    description: options.description,
    input,
    run: ({ task }, ctx) => callAgent(agent, agent.name, task, ctx, { extra: ctx.extra, locals: ctx.locals }),
  };
}
