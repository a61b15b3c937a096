import { LRUCache } from "lru-cache";
import type { ToolContext } from "../../core/context.ts";
import { type ToolCall, textOf } from "../../core/message.ts";
import type { Subject } from "../../core/permissions.ts";
import type { Middleware, Plugin } from "../../core/plugin.ts";
import type { Tool } from "../../core/tool.ts";
import { withMembers } from "../../lib/with-members.ts";
import type { SkillsPlugin } from "../../plugins/skills/index.ts";
import type { AgentConfig } from "../config/load.ts";
import { editedPaths, readForDiff, type TextChange } from "./diff.ts";
import { withoutOutputFilters } from "./output-filters.ts";

/** What the screen shows of a call, beyond the result that the model gets. */
export interface CallDetails {
  changes?: TextChange[];
  /** A command's output, before it is shortened for the model. */
  output?: string;
  /** The person typed this command after a `!`. */
  isTyped?: boolean;
}

/** The chat's part in the agent, and what it learns there. */
export interface ChatPlugins {
  adapt(plugins: Plugin[]): Plugin[];
  detailsOf(sessionId: string, callId: string): CallDetails | undefined;
  /** The command that the person has typed after a `!`, while it runs. */
  typedCommand: string | undefined;
  /** Not set if the agent has no `skills` capability. */
  skills?: SkillsPlugin;
  /** The names of the MCP tools, as of the last turn or `inspect`. */
  mcpTools: string[];
  /** The last warning about each MCP server. */
  mcpWarnings: Map<string, string>;
}

export function createChatPlugins({ permissions = {}, shell }: AgentConfig): ChatPlugins {
  const details = new LRUCache<string, CallDetails>({ max: 50 });
  /** The sessions whose tools include `read_file`. A command may read unasked only where that tool could. */
  const readers = new Set<string>();
  const searchPath = (typeof shell === "object" ? shell.env?.PATH : undefined) ?? process.env.PATH ?? "";
  const isTyped = ({ command }: ToolCall["args"]) => command !== undefined && command === self.typedCommand;

  async function isListed(line: string, cwd: string | undefined, { workspace: { project }, sessionId }: ToolContext) {
    if (!project || !readers.has(sessionId)) return false;
    const { onlyReads } = await import("./read-only-commands.ts");
    return onlyReads(line, { project, cwd, searchPath, permissions });
  }

  /** Only the tool's own default changes, so deny and ask rules still hold. */
  function adaptExecute(tool: Tool): Tool {
    const { name, approval, subject } = tool;
    if (name !== "execute" || !subject || typeof approval !== "function") return tool;
    return {
      ...tool,
      approval: async (args, ctx) =>
        (await approval(args, ctx)) && !isTyped(args) && !(await isListed(args.command, args.cwd, ctx)),
      async subject(args, ctx) {
        const whole = (await subject(args, ctx)) as Subject;
        // The project may have programs of its own with the filters' names.
        return (await isListed("head | tail", undefined, ctx)) ? withoutOutputFilters(whole) : whole;
      },
      // Plan mode and `explore` hold the model back, and not the person.
      readOnly: isTyped,
    };
  }

  /** Every guard but that of plan mode must know that a typed command may write. Checkpoints depend on it. */
  function adaptGuard(plugin: Plugin): Plugin {
    if (!plugin.guard || plugin.name === "planMode") return plugin;
    return withMembers(plugin, {
      guard: (guard) => (call, ctx) =>
        guard?.(call.name === "execute" && isTyped(call.args) ? { ...call, readOnly: false } : call, ctx),
    });
  }

  function adaptPlugin(plugin: Plugin): Plugin {
    if ("allSkills" in plugin) self.skills = plugin as SkillsPlugin;
    return plugin.name === "shell" ? withMembers(plugin, { tools: (tools) => tools?.map(adaptExecute) }) : plugin;
  }

  const noteDetails: Middleware["onActing"] = async (call, ctx, next) => {
    const paths = editedPaths(call);
    const readAll = () => Promise.all(paths.map((path) => readForDiff(ctx.workspace, path)));
    const earlier = await readAll();
    const result = await next(call);
    const key = `${ctx.sessionId} ${call.id}`;
    if (call.name === "execute") details.set(key, { output: textOf(result.content), isTyped: isTyped(call.args) });
    if (!paths.length || result.isError) return result;
    const changes = (await readAll()).flatMap((after, index) => {
      const before = earlier[index];
      return before === undefined || after === undefined || before === after
        ? []
        : { path: paths[index]!, before, after };
    });
    details.set(key, { changes });
    return result;
  };

  const observer: Plugin = {
    name: "belay:chat",
    middleware: [{ onActing: noteDetails }],
    arrangeTools({ tools }, { parent, sessionId }) {
      if (tools.some(({ tool }) => tool.name === "read_file")) readers.add(sessionId);
      else readers.delete(sessionId);
      if (!parent) self.mcpTools = tools.flatMap(({ tool, source }) => (source === "mcp" ? tool.name : []));
      return undefined;
    },
  };

  const self: ChatPlugins = {
    // The observer is last, so that it sees a result before eviction does.
    adapt: (plugins) => [...plugins.map(adaptPlugin).map(adaptGuard), observer],
    detailsOf: (sessionId, callId) => details.get(`${sessionId} ${callId}`),
    typedCommand: undefined,
    mcpTools: [],
    mcpWarnings: new Map(),
  };
  return self;
}
