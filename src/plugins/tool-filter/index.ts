import { type Logger, type Plugin, type ToolsFile, toolsFileReader } from "../../kit.ts";
import { createFilter, findTypos } from "./filter.ts";

/**
 * Applies `allow` and `deny` of the shared `tools.json`, and of the room's, which can only narrow them.
 *
 * @example
 * const plugins = [workspace({ workspace: "./desk" }), toolFilter()];
 */
export function toolFilter(): Plugin {
  const readShared = toolsFileReader();
  const readOwn = toolsFileReader("tools.json in this user's room");
  const filters = new WeakMap<ToolsFile, { shared: ToolsFile | undefined; keeps: (name: string) => boolean }>();
  let logger: Logger | undefined;
  /**
   * The shared file that is checked for typos. `seen` collects the tool names, and is cleared once the check is done.
   */
  let typoCheck: { file: ToolsFile; seen?: Set<string> } | undefined;

  function filterFor(file: ToolsFile | undefined, shared: ToolsFile | undefined) {
    if (!file) return undefined;
    const known = filters.get(file);
    if (known && known.shared === shared) return known.keeps;
    const ignored =
      file !== shared && Object.keys(file.mcpServers).length ? ["mcpServers", ...file.ignored] : file.ignored;
    if (ignored.length) {
      logger?.warn({ keys: ignored }, `${file === shared ? "" : "A room's "}tools.json has keys that are ignored`);
    }
    const keeps = createFilter(file, Object.keys(shared?.mcpServers ?? {}));
    filters.set(file, { shared, keeps });
    return keeps;
  }

  return {
    name: "tools.json",
    start(host) {
      logger = host.logger;
    },
    async prepare({ workspace }) {
      const [shared, own] = await Promise.all([
        readShared(workspace.shared, ""),
        workspace.own && readOwn(workspace.own, workspace.id),
      ]);
      if (!shared && !own) return undefined;
      const activeFilters = [filterFor(shared, shared), filterFor(own, shared)];
      if (shared && typoCheck?.file !== shared) typoCheck = { file: shared, seen: new Set() };
      return {
        filterTools(name) {
          typoCheck?.seen?.add(name);
          return activeFilters.every((keeps) => keeps?.(name) ?? true);
        },
      };
    },
    arrangeTools() {
      if (!typoCheck?.seen?.size) return undefined;
      for (const { written, meant } of findTypos(typoCheck.file, [...typoCheck.seen])) {
        logger?.warn({ tool: written }, `tools.json names "${written}", which is no tool; did you mean ${meant}?`);
      }
      typoCheck.seen = undefined;
      return undefined;
    },
  };
}
