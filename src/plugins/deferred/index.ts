import {
  type Check,
  check,
  type Indexes,
  matchesWildcards,
  type Plugin,
  sameItems,
  type Tool,
  type Toolset,
} from "../../kit.ts";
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

/** What one list of tools gave. Most turns have the same list, which may be thousands long. */
interface Arranged {
  offered: Toolset["tools"];
  tools: Tool[];
  /** The first two users who had the list. */
  users: Set<string | undefined>;
  result?: { hide: string[]; add: Tool[] };
}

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
  // Counting the list's tokens is slow, and the names often stay the same when the tools do not.
  let cached = { key: "", list: "" };
  let last: Arranged | undefined;
  let indexes: Indexes;
  const owners = createToolOwners();

  function arrange({ tools: offered, describe }: Toolset): Arranged {
    const tools = offered.map(({ tool }) => tool);
    const hide = tools.filter(isHidden).map(({ name }) => name);
    const arranged = { offered, tools, users: new Set<string | undefined>() };
    if (!hide.length || tools.some(({ name }) => name === FIND_TOOLS || name === USE_TOOL)) return arranged;
    const key = hide.join();
    if (key !== cached.key) cached = { key, list: listNames(hide) };
    const find = findTools(tools, { names: hide, list: cached.list }, describe, { indexes, owners });
    return { ...arranged, result: { hide, add: [find, useTool(tools)] } };
  }

  return {
    name: "deferred",
    start(host) {
      indexes = host.indexes;
      last = undefined;
    },
    arrangeTools(toolset, { userId }) {
      if (!last || !sameItems(last.offered, toolset.tools)) last = arrange(toolset);
      const { tools, users, result } = last;
      if (!result || !toolset.allows(FIND_TOOLS) || !toolset.allows(USE_TOOL)) return undefined;
      // Once two users have had these tools, all of them are shared.
      if (users.size < 2 && !users.has(userId)) {
        users.add(userId);
        owners.note(tools, userId);
      }
      return result;
    },
  };
}
