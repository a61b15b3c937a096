import { type Logger, type Plugin, type ToolsFile, toolsFileReader } from "../../kit.ts";
import { filterOf, misspelt } from "./filter.ts";

/** Applies `allow` and `deny` of the shared `tools.json`, and of the room's, which can only narrow them. */
export function toolFilter(): Plugin {
  const readShared = toolsFileReader();
  const readOwn = toolsFileReader("tools.json in this user's room");
  const filters = new WeakMap<ToolsFile, { shared: ToolsFile | undefined; keeps: (name: string) => boolean }>();
  let logger: Logger | undefined;
  /** The shared file whose names were last checked, and until that is done the tools seen. */
  let spelling: { file: ToolsFile; seen?: Set<string> } | undefined;

  function filterFor(file: ToolsFile | undefined, shared: ToolsFile | undefined) {
    if (!file) return undefined;
    const known = filters.get(file);
    if (known && known.shared === shared) return known.keeps;
    const ignored =
      file !== shared && Object.keys(file.mcpServers).length ? ["mcpServers", ...file.ignored] : file.ignored;
    if (ignored.length) {
      logger?.warn({ keys: ignored }, `${file === shared ? "" : "A room's "}tools.json has keys that are ignored`);
    }
    const keeps = filterOf(file, Object.keys(shared?.mcpServers ?? {}));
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
      const layers = [filterFor(shared, shared), filterFor(own, shared)];
      if (shared && spelling?.file !== shared) spelling = { file: shared, seen: new Set() };
      return {
        filterTools(name) {
          spelling?.seen?.add(name);
          return layers.every((keeps) => keeps?.(name) ?? true);
        },
      };
    },
    arrangeTools() {
      if (!spelling?.seen?.size) return undefined;
      for (const { written, meant } of misspelt(spelling.file, [...spelling.seen])) {
        logger?.warn({ tool: written }, `tools.json names "${written}", which is no tool; did you mean ${meant}?`);
      }
      spelling.seen = undefined;
      return undefined;
    },
  };
}
