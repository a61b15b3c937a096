import type { ToolSpec } from "../../core/model.ts";
import type { ReplayHost } from "../../core/plugin.ts";
import type { Tool } from "../../core/tool.ts";
import type { TurnSetup } from "../../engine/context/prepare-turn.ts";
import { toolsFileReader, usableName } from "../../lib/tools-file.ts";
import { FIND_TOOLS } from "../../plugins/deferred/find.ts";
import { USE_TOOL } from "../../plugins/deferred/use.ts";
import type { McpSettings } from "../../plugins/mcp/index.ts";
import { isDisabled } from "../../plugins/mcp/settings.ts";
import type { Epoch } from "../../session/model-context.ts";
import type { LogCursor } from "./log-cursor.ts";

export interface McpStandIn {
  plugin: Plugin;
  /** Whether the tool is an MCP server's. The log may have only its name. */
  isMcpTool(name: string): boolean;
  /**
   * Older logs do not name their hidden tools, so the list in the description of `find_tools` cannot be built again.
   * For such a log, this takes `find_tools` and `use_tool` from the recording.
   */
  withRecordedToolList(setup: TurnSetup): TurnSetup;
}

/** The epoch of the next recorded request. */
function nextEpoch({ facts, position, journal }: LogCursor): Epoch | undefined {
  let epoch = journal.context.epoch;
  for (let at = position; at < facts.length && facts[at]!.type !== "reply"; at++) {
    const fact = facts[at]!;
    if (fact.type === "epoch") epoch = fact;
  }
  return epoch;
}

const lacksHiddenNames = ({ hidden, tools }: Epoch) => !hidden && tools.some(({ name }) => name === FIND_TOOLS);

/** The epoch's hidden tools. An older log shows only those that were called with success. */
function hiddenNames(epoch: Epoch, { facts }: LogCursor): string[] {
  if (!lacksHiddenNames(epoch)) return epoch.hidden ?? [];
  return facts.flatMap((fact) =>
    fact.type === "result" && !fact.message.isError ? [fact.tool ?? fact.message.name] : [],
  );
}

function standInTool({ name, description, parameters }: ToolSpec): Tool {
  return { name, description, input: parameters, deferred: true, effect: "read", run: () => "" };
}

/** Stands in for the MCP plugin, and starts no server. Each server that is configured today offers its recorded tools. */
export function createMcpStandIn(cursor: LogCursor, settings: McpSettings, notes: Set<string>): McpStandIn {
  const read = toolsFileReader();
  let prefixes: string[] = [];
  const isMcpTool = (tool: string) => prefixes.some((prefix) => tool.startsWith(prefix));
  const plugin: Plugin = {
    name: "mcp",
    async prepare({ workspace }) {
      const entries = Object.entries({ ...(await read(workspace.shared, ""))?.mcpServers, ...settings.servers });
      const names = entries.flatMap(([name, entry]) => (isDisabled(entry) ? [] : [name]));
      prefixes = names.map((name) => usableName(`${name}__x`).slice(0, -1));
      if (names.length) notes.add(`No MCP server was started: the tools of ${names.join(", ")} are as recorded.`);
      const epoch = nextEpoch(cursor);
      if (!epoch) return undefined;
      const hidden = hiddenNames(epoch, cursor).map((name) => ({
        name,
        description: "",
        parameters: { type: "object" },
      }));
      return { tools: [...epoch.tools, ...hidden].filter(({ name }) => isMcpTool(name)).map(standInTool) };
    },
  };

  function withRecordedToolList(setup: TurnSetup): TurnSetup {
    const recorded = nextEpoch(cursor);
    if (!prefixes.length || !recorded || !lacksHiddenNames(recorded)) return setup;
    notes.add("The recording is from an older release, so the list of deferred tools is taken as it was.");
    const isLookupTool = ({ name }: ToolSpec) => name === FIND_TOOLS || name === USE_TOOL;
    const specs = setup.epoch.tools.filter((spec) => !isLookupTool(spec));
    const tools = new Map(setup.tools);
    for (const [index, spec] of recorded.tools.entries()) {
      if (!isLookupTool(spec)) continue;
      specs.splice(index, 0, spec);
      if (!tools.has(spec.name)) tools.set(spec.name, standInTool(spec));
    }
    return { ...setup, tools, epoch: { ...setup.epoch, tools: specs } };
  }

  return { plugin, isMcpTool, withRecordedToolList };
}
