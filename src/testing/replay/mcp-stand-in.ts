import type { ToolSpec } from "../../core/model.ts";
import type { ReplayHost } from "../../core/plugin.ts";
import type { Tool } from "../../core/tool.ts";
import { FIND_TOOLS } from "../../plugins/deferred/find.ts";
import type { McpSettings } from "../../plugins/mcp/index.ts";
import { isDisabled } from "../../plugins/mcp/settings.ts";
import type { FactOf, LogCursor } from "./log-cursor.ts";

/** Sorts last and fits in no list, so it is counted among "40 more" as the tool that it stands for was. */
const unlisted = (index: number) => `${"~ ".repeat(1000)}${index}`;

/** Reads back the list that `find_tools` was described with: `port__{berths, tides, 40 more}`. */
function hiddenNames(tools: ToolSpec[]): string[] {
  const list = tools.find(({ name }) => name === FIND_TOOLS)?.description ?? "";
  return [...list.matchAll(/([\w-]+__)\{(.*?)\}/g)].flatMap(([, prefix, names]) =>
    names!.split(", ").flatMap((name) => {
      const more = Number(/^(\d{1,4}) more$/.exec(name)?.[1] ?? 0);
      return (more ? Array.from({ length: more }, (_, index) => unlisted(index)) : [name]).map((own) => prefix + own);
    }),
  );
}

/** The tools that the next recorded request had. */
function recordedTools({ facts, position, journal }: LogCursor): ToolSpec[] {
  let tools = journal.context.epoch?.tools ?? [];
  for (let at = position; at < facts.length && facts[at]!.type !== "reply"; at++) {
    if (facts[at]!.type === "epoch") tools = (facts[at] as FactOf<"epoch">).tools;
  }
  return tools;
}

/** Stands in for the MCP plugin, and starts no server: those that are configured today offer what they did then. */
export function createMcpStandIn(
  cursor: LogCursor,
  settings: McpSettings,
  notes: Set<string>,
): { plugin: Plugin; isMcpTool(tool: string): boolean } {
  const read = toolsFileReader();
  let prefixes: string[] = [];
  const isMcpTool = (tool: string) => prefixes.some((prefix) => tool.startsWith(prefix));
  const standIn = { deferred: true, effect: "read", run: () => "" } as const;

  const plugin: Plugin = {
    name: "mcp",
    async prepare({ workspace }) {
      const entries = Object.entries({ ...(await read(workspace.shared, ""))?.mcpServers, ...settings.servers });
      const names = entries.flatMap(([name, entry]) => (isDisabled(entry) ? [] : [name]));
      prefixes = names.map((name) => usableName(`${name}__x`).slice(0, -1));
      if (names.length) notes.add(`No MCP server was started: the tools of ${names.join(", ")} are as recorded.`);
      const shown = recordedTools(cursor);
      const tools: Tool[] = [
        ...shown.map(({ name, description, parameters }) => ({ ...standIn, name, description, input: parameters })),
        ...hiddenNames(shown).map((name) => ({ ...standIn, name, description: "", input: { type: "object" } })),
      ];
      return { tools: tools.filter(({ name }) => isMcpTool(name)) };
    },
  };
  return { plugin, isMcpTool };
}
