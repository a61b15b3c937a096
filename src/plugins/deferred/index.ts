import { type Check, check, matchesWildcards, type Plugin, type Tool } from "../../kit.ts";
import { FIND_TOOLS, findTools } from "./find.ts";
import { listNames } from "./names.ts";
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

const anyOf = (patterns: string[]) => (name: string) => patterns.some((each) => matchesWildcards(each, name));

/** Leaves rarely used tools out of the request, and gives the model two tools that reach them. */
export function deferred(settings: DeferredSettings = {}): Plugin {
  check.settings("deferred", settings, deferredSettings);
  const { pin = [], defer = [] } = settings;
  // A turn that needs a structured answer cannot end without that answer's schema.
  const isPinned = anyOf([...pin, "final_answer"]);
  const isListed = anyOf(defer);
  const isHidden = ({ name, deferred }: Tool) => (deferred || isListed(name)) && !isPinned(name);
  let last = { key: "", list: "" };

  return {
    name: "deferred",
    arrangeTools(toolset) {
      const tools = toolset.tools.map(({ tool }) => tool);
      const hide = tools.filter(isHidden).map(({ name }) => name);
      const isFree = (door: string) => toolset.allows(door) && !tools.some(({ name }) => name === door);
      if (!hide.length || !isFree(FIND_TOOLS) || !isFree(USE_TOOL)) return undefined;
      const key = hide.join();
      if (key !== last.key) last = { key, list: listNames(hide) };
      return { hide, add: [findTools(tools, last.list, (tool) => toolset.describe(tool)), useTool(tools)] };
    },
  };
}
