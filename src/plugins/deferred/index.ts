import { type Check, check, type Indexes, matchesWildcards, type Plugin, type Tool } from "../../kit.ts";
import { FIND_TOOLS, findTools } from "./find.ts";
import { listNames } from "./names.ts";
import { createToolOwners } from "./tool-owners.ts";
import { USE_TOOL, useTool } from "./use.ts";

/** Tool names, with `*` wildcards. A tool that is on both lists is pinned. */
export interface DeferredSettings {
  /** Always shown in full. */
  pin?: string[];
  /** Shown by name alone. */
  defer?: string[];
}

export const deferredSettings: Check = check.object({
  pin: check.array(check.nonEmptyString),
  defer: check.array(check.nonEmptyString),
});

const matchesAny = (patterns: string[]) => (name: string) => patterns.some((each) => matchesWildcards(each, name));

/**
 * Leaves rarely used tools out of the request, and gives the model two tools that reach them.
 *
 * @example
 * const plugins = [deferred({ defer: ["port__*"] })];
 */
export function deferred(settings: DeferredSettings = {}): Plugin {
  check.settings("deferred", settings, deferredSettings);
  const { pin = [], defer = [] } = settings;
  // `final_answer` is never deferred: the model needs its schema to give a structured answer.
  const isPinned = matchesAny([...pin, "final_answer"]);
  const isListed = matchesAny(defer);
  const isHidden = ({ name, deferred }: Tool) => (deferred || isListed(name)) && !isPinned(name);
  // The list is the same for most turns, and counting its tokens is slow.
  let cached = { key: "", list: "" };
  let indexes: Indexes;
  const owners = createToolOwners();

  return {
    name: "deferred",
    start(host) {
      indexes = host.indexes;
    },
    arrangeTools(toolset, ctx) {
      const tools = toolset.tools.map(({ tool }) => tool);
      const hide = tools.filter(isHidden).map(({ name }) => name);
      const canAdd = (toolName: string) => toolset.allows(toolName) && !tools.some(({ name }) => name === toolName);
      if (!hide.length || !canAdd(FIND_TOOLS) || !canAdd(USE_TOOL)) return undefined;
      owners.note(tools, ctx.userId);
      const key = hide.join();
      if (key !== cached.key) cached = { key, list: listNames(hide) };
      return {
        hide,
        add: [
          findTools(tools, { names: hide, list: cached.list }, (tool) => toolset.describe(tool), { indexes, owners }),
          useTool(tools),
        ],
      };
    },
  };
}
