import type { IndexName, Tool } from "../../kit.ts";

const INDEX = "tools";
const SHARED = null;

export interface ToolOwners {
  /** Notes that a turn of this user has these tools. */
  note(tools: readonly Tool[], userId: string | undefined): void;
  /** The index that keeps a tool's description and vector. */
  indexOf(tool: Tool): IndexName;
}

/**
 * A tool may be made for one user, and its description must then go when that user is erased. So it is kept in that
 * user's index until another user is given the same object. From then on it is shared, and is not embedded for each.
 */
export function createToolOwners(): ToolOwners {
  const owners = new WeakMap<Tool, string | typeof SHARED>();
  return {
    note(tools, userId) {
      for (const tool of tools) {
        const owner = owners.get(tool);
        if (owner === undefined) owners.set(tool, userId ?? SHARED);
        else if (owner !== userId && owner !== SHARED) owners.set(tool, SHARED);
      }
    },
    indexOf: (tool) => ({ name: INDEX, userId: owners.get(tool) ?? undefined }),
  };
}
