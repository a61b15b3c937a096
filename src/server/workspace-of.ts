import type { BelayAgent } from "../core/agent.ts";
import type { Caller } from "../core/context.ts";
import { hasCode } from "../core/errors.ts";
import type { Workspace } from "../core/workspace.ts";

/** `undefined` if the agent has no workspace. */
export function workspaceOf(agent: BelayAgent, caller: Caller): Workspace | undefined {
  try {
    return agent.workspace(caller);
  } catch (error) {
    if (hasCode(error, "invalid_config")) return undefined;
    throw error;
  }
}
