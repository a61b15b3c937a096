import {
  check,
  type Files,
  type Plugin,
  type PluginHost,
  type ToolsFile,
  toolsFileReader,
  usableName,
} from "../../kit.ts";
import { createFleet, type Fleet, type McpProbe } from "./fleet.ts";
import { isDisabled, type McpSettings, mcpSettings } from "./settings.ts";

export { type McpServerSettings, type McpSettings, mcpSettings } from "./settings.ts";
export type { McpProbe };

/** In a replay no server is started: those that are configured today offer what they did in the recording. */
function recordedTools(replay: NonNullable<PluginHost["replay"]>, entries: Record<string, unknown>) {
  const names = Object.keys(entries).filter((name) => !isDisabled(entries[name]));
  if (names.length) replay.note(`No MCP server was started: the tools of ${names.join(", ")} are as recorded.`);
  return replay.recordedTools(names.map((name) => usableName(`${name}__x`).slice(0, -1)));
}

/** The tools of the MCP servers in `servers` and in the shared `tools.json`. A room's file starts none. */
export function mcp(settings: McpSettings = {}): Plugin {
  check.settings("mcp", settings, mcpSettings);
  const read = toolsFileReader();
  let shared: Files;
  let replay: PluginHost["replay"];
  let fleet: Fleet | undefined;
  let applied: ToolsFile | undefined | null = null;

  async function currentTools() {
    const file = await read(shared, "");
    if (replay) return { tools: recordedTools(replay, { ...file?.mcpServers, ...settings.servers }) };
    if (file !== applied) fleet?.configure({ ...file?.mcpServers, ...settings.servers });
    applied = file;
    return file || settings.servers ? { tools: await fleet?.tools() } : undefined;
  }

  return {
    name: "mcp",
    start(host) {
      shared = host.workspace().shared;
      replay = host.replay;
      fleet = createFleet(shared.folder, (fields, message) => host.logger.warn(fields, message));
      applied = null;
      // A head start for the first turn, which is also where a broken file is reported.
      if (host.worker) currentTools().catch(() => {});
    },
    prepare: currentTools,
    stop: () => fleet?.close(),
  };
}

/** Starts each server, lists its tools and stops it again. Throws `invalid_config` if `tools.json` is broken. */
export async function probeMcp(shared: Files, settings: McpSettings = {}): Promise<McpProbe[]> {
  const file = await toolsFileReader()(shared, "");
  const fleet = createFleet(shared.folder, () => {});
  fleet.configure({ ...file?.mcpServers, ...settings.servers });
  return fleet.probe().finally(fleet.close);
}
