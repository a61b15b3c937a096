import { type Check, check, isBlank, type Plugin, type Tool, type ToolContext, tail } from "../../kit.ts";

export interface ShellSettings {
  /** Variables for every command, besides `PATH`, `HOME` and the locale. */
  env?: Record<string, string>;
  /** Let remote users run commands outside a sandbox, where they can read every room. */
  allowHost?: boolean;
}

export const shellSettings: Check = check.object({ env: check.record(check.string), allowHost: check.boolean });

const DEFAULT_SECONDS = 120;
const MAX_SECONDS = 3600;
/** Linux takes 128 KB in one argument. */
const MAX_COMMAND_BYTES = 120_000;
const PROGRESS_CHARS_PER_SECOND = 16_000;

const INPUT = {
  type: "object",
  properties: { command: { type: "string" }, timeout: { type: "number" } },
  required: ["command"],
};

const workingFolder = ({ workspace }: ToolContext) => workspace.project ?? workspace;

function commandProblem(command: string): string | undefined {
  if (isBlank(command)) return "The command is empty.";
  if (command.includes("\0")) return "A command cannot hold a NUL character.";
  if (Buffer.byteLength(command) <= MAX_COMMAND_BYTES) return undefined;
  return `A command may have at most ${MAX_COMMAND_BYTES} bytes. Write it to a file, and run that.`;
}

/** Passes output on as progress, and drops what comes faster than anyone could read it. */
function throttledProgress(ctx: ToolContext): (output: string) => void {
  let second = 0;
  let remainingChars = 0;
  return (output) => {
    const now = Math.floor(performance.now() / 1000) + 1;
    if (now !== second) {
      second = now;
      remainingChars = PROGRESS_CHARS_PER_SECOND;
    }
    if (remainingChars > 0) ctx.progress(tail(output, remainingChars));
    remainingChars -= output.length;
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
  const { env, allowHost } = settings;
  const execute: Tool<{ command: string; timeout?: number }> = {
    name: "execute",
    description:
      "Run a command in a fresh shell in your working folder. It has no stdin, and background jobs end with it. timeout is in seconds (default 120).",
    input: INPUT,
    strict: true,
    approval: (_, ctx) => !workingFolder(ctx).sandboxed,
    subject: async ({ command }) => (await import("./subject.ts")).commandSubject(command),
    async run({ command, timeout }, ctx) {
      const seconds = timeout !== undefined && timeout > 0 ? Math.min(timeout, MAX_SECONDS) : DEFAULT_SECONDS;
      const options = { timeoutMs: seconds * 1000, env, signal: ctx.signal, onOutput: throttledProgress(ctx) };
      const { output, exitCode, timedOut } = await workingFolder(ctx).exec(command, options);
      if (exitCode === 0) return isBlank(output) ? "[No output]" : output;
      const ending = timedOut ? `[Timed out after ${seconds} s, and was killed]` : `[Exit code ${exitCode}]`;
      throw new Error(isBlank(output) ? ending : `${output.trimEnd()}\n${ending}`);
    },
  };
  return {
    name: "shell",
    tools: [execute],
    guard({ name, args, external }, ctx) {
      // A client's own tool of this name runs on the client.
      if (name !== execute.name || external) return undefined;
      if (ctx.untrusted && !allowHost && !workingFolder(ctx).sandboxed) {
        return "Remote users may not run commands on the host. The operator can set sandbox, or shell.allowHost.";
      }
      return commandProblem(args.command);
    },
  };
}
