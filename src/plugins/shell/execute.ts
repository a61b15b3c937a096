import {
  clip,
  type Environment,
  type ExecOptions,
  isBlank,
  MAX_DELAY_MS,
  type Tool,
  type ToolContext,
  tail,
} from "../../kit.ts";
import { startInBackground } from "./background.ts";
import { endingNote, lossNote, MAX_OUTPUT_CHARS, withNotes } from "./report.ts";
import type { ShellSession, ShellSessions } from "./sessions.ts";
import type { ShellSettings } from "./settings.ts";
import { inheritedVariables } from "./variables.ts";

const DEFAULT_SECONDS = 120;
const MAX_SECONDS = 3600;
const PROGRESS_CHARS_PER_SECOND = 16_000;
/** How long a background call waits, to report a sandbox that does not start. */
const START_WAIT_MS = 100;
/** Ended background commands whose output can still be read. */
const MAX_ENDED = 16;

interface Args {
  command: string;
  timeout?: number;
  cwd?: string;
  background?: boolean;
}

const INPUT = {
  type: "object",
  properties: {
    command: { type: "string" },
    timeout: { type: "number" },
    cwd: { type: "string" },
    background: { type: "boolean" },
  },
  required: ["command"],
};

export const workingFolder = ({ workspace }: ToolContext): Environment => workspace.project ?? workspace;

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

/** Shell code that enters `cwd`, or exits. It is part of the command, so no environment can overlook it. */
async function enterFolder(environment: Environment, cwd: string, options: ExecOptions): Promise<string> {
  const info = await environment.stat(cwd);
  const path = (await environment.locate?.(cwd))?.path ?? info?.path ?? cwd;
  if (!path) return "";
  const enter = `cd './${path.replaceAll("'", `'\\''`)}' || exit; `;
  // Only commands see an empty folder of a stored room or a remote sandbox.
  if (info ? info.kind === "directory" : (await environment.exec(enter, options)).exitCode === 0) return enter;
  throw new Error(`The command was not run, because there is no folder ${JSON.stringify(clip(cwd, 200))}.`);
}

async function runToEnd(command: string, options: ExecOptions, ctx: ToolContext): Promise<string> {
  const streaming = { ...options, maxOutputChars: MAX_OUTPUT_CHARS, onOutput: throttledProgress(ctx) };
  const result = await workingFolder(ctx).exec(command, streaming);
  const loss = result.droppedChars ? [lossNote(result.droppedChars)] : [];
  if (result.exitCode !== 0)
    throw new Error(withNotes(result.output, [...loss, endingNote(result, options.timeoutMs)]));
  if (loss.length) return withNotes(result.output, loss);
  return isBlank(result.output) ? "[No output]" : result.output;
}

export function executeTool(settings: ShellSettings, sessions: ShellSessions): Tool<Args> {
  const { env, inheritEnv, maxBackground = 8 } = settings;

  async function runInBackground(command: string, options: ExecOptions, { commands }: ShellSession, ctx: ToolContext) {
    const all = [...commands.values()];
    const running = all.filter((each) => each.isRunning()).map(({ id }) => id);
    if (running.length >= maxBackground) {
      const advice = running.length
        ? `Stop one with process_stop: ${running.join(", ")}.`
        : "Run it without background.";
      throw new Error(`A session may run ${maxBackground} background commands at once. ${advice}`);
    }
    for (const { id } of all.filter((each) => !each.isRunning()).slice(0, -MAX_ENDED)) commands.delete(id);
    const started = startInBackground(workingFolder(ctx), command, options, ctx.turnId);
    commands.set(started.id, started);
    await started.wait(START_WAIT_MS, ctx.signal, true);
    if (!started.failure() && !ctx.signal.aborted) return { id: started.id };
    commands.delete(started.id);
    await started.stop();
    throw started.failure() ?? ctx.signal.reason;
  }

  async function run({ command, timeout = 0, cwd, background }: Args, ctx: ToolContext) {
    const environment = workingFolder(ctx);
    const session = sessions.open(ctx);
    const inherited = environment.sandboxed || ctx.untrusted ? {} : inheritedVariables(inheritEnv);
    const options = {
      timeoutMs: (timeout > 0 ? Math.min(timeout, MAX_SECONDS) : DEFAULT_SECONDS) * 1000,
      env: { ...inherited, ...env },
      signal: ctx.signal,
      scope: session.scope,
    };
    const line = cwd ? (await enterFolder(environment, cwd, options)) + command : command;
    if (!background) return runToEnd(line, options, ctx);
    const timeoutMs = timeout > 0 ? Math.min(timeout * 1000, MAX_DELAY_MS) : MAX_DELAY_MS;
    return runInBackground(line, { ...options, timeoutMs }, session, ctx);
  }

  return {
    name: "execute",
    description:
      "Run a command in a fresh shell, with no stdin. timeout: seconds (default 120). Servers need background.",
    input: INPUT,
    strict: true,
    approval: (_, ctx) => !workingFolder(ctx).sandboxed,
    precheck: ({ cwd }, ctx) => cwd && workingFolder(ctx).stat(cwd),
    subject: async ({ command }) => (await import("./subject.ts")).commandSubject(command),
    run: (args, ctx) => sessions.whileBusy(ctx, () => run(args, ctx)),
  };
}
