import { check, headAndTail, isBlank, type Middleware, type Plugin } from "../../kit.ts";
import { executeTool, workingFolder } from "./execute.ts";
import { processTools } from "./process-tools.ts";
import { createShellSessions } from "./sessions.ts";
import { type ShellSettings, shellSettings } from "./settings.ts";

export { type ShellSettings, shellSettings } from "./settings.ts";

/** Linux takes 128 KB in one argument. */
const MAX_COMMAND_BYTES = 120_000;
/** The most that the model gets of output that no eviction has saved. */
const MAX_UNSAVED_CHARS = 96_000;

function commandProblem(command: string): string | undefined {
  if (isBlank(command)) return "The command is empty.";
  if (command.includes("\0")) return "A command cannot hold a NUL character.";
  if (Buffer.byteLength(command) <= MAX_COMMAND_BYTES) return undefined;
  return `A command may have at most ${MAX_COMMAND_BYTES} bytes. Write it to a file, and run that.`;
}

function cutUnsavedOutput(toolNames: string[]): Middleware["onActing"] {
  return async (call, ctx, next) => {
    const result = await next(call);
    const { content, shortened } = result;
    if (!toolNames.includes(call.name) || ctx.workflowCallId || shortened || typeof content !== "string") return result;
    if (content.length <= MAX_UNSAVED_CHARS) return result;
    const marker = `\n[… ${content.length} characters in all; the middle was left out, and is not saved …]\n`;
    const cut = headAndTail(content, MAX_UNSAVED_CHARS, marker);
    return { ...result, content: cut, shortened: cut };
  };
}

/**
 * Shell commands in the project, or else in the caller's room.
 *
 * @example
 * const plugins = [workspace({ workspace: "./desk" }), shell({ env: { TZ: "Asia/Shanghai" } })];
 */
export function shell(settings: ShellSettings = {}): Plugin {
  check.settings("shell", settings, shellSettings);
  const { allowHost, idleMs = 600_000, maxSandboxes = 64 } = settings;
  const sessions = createShellSessions(idleMs, maxSandboxes);
  const tools = [executeTool(settings, sessions), ...processTools(sessions)];
  return {
    name: "shell",
    tools,
    middleware: [
      {
        passesInput: true,
        onAgent: (_, ctx, next) => sessions.whileBusy(ctx, () => next()),
        onActing: cutUnsavedOutput(tools.map(({ name }) => name)),
      },
    ],
    guard({ name, args, external }, ctx) {
      // A client's own tool of this name runs on the client.
      if (name !== "execute" || external) return undefined;
      if (ctx.untrusted && !allowHost) {
        if (!workingFolder(ctx).sandboxed) {
          return "Remote users may not run commands on the host. The operator can set sandbox, or shell.allowHost.";
        }
        if (ctx.workspace.sandbox?.isShared) {
          return "Remote users may not run commands on a machine that all rooms share. The operator can set another sandbox, or shell.allowHost.";
        }
      }
      return commandProblem(args.command);
    },
    async beforeRewind(session, { turnIds, files }) {
      // They would go on changing the restored files.
      if (files) await sessions.stopCommands(session, turnIds);
    },
    eraseSession: sessions.endSession,
    eraseUser: sessions.endUser,
    stop: sessions.endAll,
  };
}
