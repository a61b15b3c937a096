import {
  type Context,
  check,
  type Files,
  type Logger,
  type Plugin,
  type PluginHost,
  type ToolsFile,
  toolsFileReader,
  usableName,
} from "../../kit.ts";
import { readProjectServers } from "./project-servers.ts";
import type { McpProbe, ServerPool } from "./server-pool.ts";
import { isDisabled, type McpSettings, mcpSettings, RESOURCE_TOOL } from "./settings.ts";

export { type McpServerSettings, type McpSettings, mcpSettings } from "./settings.ts";
export type { McpProbe };

/** Of two entries with one name, the later source wins. */
function serverEntries(ofProject: Record<string, unknown>, file: ToolsFile | undefined, settings: McpSettings) {
  return { ...ofProject, ...file?.mcpServers, ...settings.servers };
}

/** In a replay no server is started: those that are configured today offer what they did in the recording. */
function recordedTools(replay: NonNullable<PluginHost["replay"]>, entries: Record<string, unknown>) {
  const names = Object.keys(entries).filter((name) => !isDisabled(entries[name]));
  if (names.length) replay.note(`No MCP server was started: the tools of ${names.join(", ")} are as recorded.`);
  const prefixes = names.map((name) => usableName(`${name}__x`).slice(0, -1));
  return replay.recordedTools(names.length ? [...prefixes, RESOURCE_TOOL] : []);
}

/**
 * The tools of the MCP servers in `servers` and in the shared `tools.json`. A room's file starts none.
 *
 * @example
 * const plugins = [workspace({ workspace: "./desk" }), mcp({ servers: { port: { url: "https://port.example.com/mcp" } } })];
 */
export function mcp(settings: McpSettings = {}): Plugin {
  check.settings("mcp", settings, mcpSettings);
  const readToolsFile = toolsFileReader();
  let shared: Files;
  let ofProject: Record<string, unknown> = {};
  let replay: PluginHost["replay"];
  let pool: ServerPool | undefined;
  /**
   * The file that the servers were last configured from: `undefined` if there was none, `null` before the first read.
   */
  let appliedFile: ToolsFile | undefined | null = null;
  let warn: Logger["warn"];
  let isStopped = false;

  async function currentTools(ctx?: Context) {
    const file = await readToolsFile(shared, "");
    if (replay) return { tools: recordedTools(replay, serverEntries(ofProject, file, settings)) };
    if (!pool && (file || settings.servers || settings.project)) {
      const { createServerPool } = await import("./server-pool.ts");
      if (!isStopped) pool ??= createServerPool(shared.folder, warn);
    }
    if (file !== appliedFile) pool?.configure(serverEntries(ofProject, file, settings));
    appliedFile = file;
    return file || settings.servers || settings.project ? { tools: await pool?.tools(ctx) } : undefined;
  }

  return {
    name: "mcp",
    async start(host) {
      warn = (fields, message) => host.logger.warn(fields, message);
      if (settings.project) ofProject = await readProjectServers(host.workspace().project, warn);
      shared = host.workspace().shared;
      replay = host.replay;
      pool = undefined;
      isStopped = false;
      appliedFile = null;
      // Connect early, so that the first turn waits less. That turn reports a broken file, so errors are ignored here.
      if (host.worker) currentTools().catch(() => {});
    },
    prepare: currentTools,
    eraseUser: async (userId) => pool?.disconnect(userId),
    stop() {
      isStopped = true;
      return pool?.close();
    },
  };
}

/** Starts each server, lists its tools and stops it again. Throws `invalid_config` if `tools.json` is broken. */
export async function probeMcp(
  shared: Files,
  settings: McpSettings = {},
  { project, warn = () => {} }: { project?: Files; warn?: Logger["warn"] } = {},
): Promise<McpProbe[]> {
  const ofProject = settings.project ? await readProjectServers(project, warn) : {};
  const file = await toolsFileReader()(shared, "");
  const { createServerPool } = await import("./server-pool.ts");
  const pool = createServerPool(shared.folder, () => {});
  pool.configure(serverEntries(ofProject, file, settings));
  return pool.probe().finally(pool.close);
}
