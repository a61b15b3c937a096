import { clip, type Tool, type ToolContext } from "../../kit.ts";
import type { BackgroundCommand } from "./background.ts";
import type { ShellSessions } from "./sessions.ts";

const DEFAULT_WAIT_SECONDS = 1;
const MAX_WAIT_SECONDS = 600;

/** The tools that reach a session's background commands. */
export function processTools(sessions: ShellSessions): Tool[] {
  function commandWith(id: string, ctx: ToolContext): BackgroundCommand {
    const commands = sessions.find(ctx)?.commands;
    const command = commands?.get(id);
    if (command) return command;
    const others = commands?.size ? ` This session has: ${[...commands.keys()].join(", ")}.` : "";
    throw new Error(
      `There is no background command ${JSON.stringify(clip(id, 100))}. They end when the session has been idle, or the agent restarts, so start it again if you need it.${others}`,
    );
  }

  const common = { strict: true, deferred: true, restrictedAs: ["execute"] };
  const output: Tool<{ id: string; wait?: number }> = {
    ...common,
    name: "process_output",
    description:
      "Read what a background command of execute has printed since the last read, and whether it still runs. wait: seconds to wait for it to end.",
    input: { type: "object", properties: { id: { type: "string" }, wait: { type: "number" } }, required: ["id"] },
    effect: "read",
    async run({ id, wait }, ctx) {
      const command = commandWith(id, ctx);
      const seconds = Math.min(Math.max(wait ?? DEFAULT_WAIT_SECONDS, 0), MAX_WAIT_SECONDS);
      await command.wait(seconds * 1000, ctx.signal, wait === undefined);
      ctx.signal.throwIfAborted();
      return command.read();
    },
  };
  const stop: Tool<{ id: string }> = {
    ...common,
    name: "process_stop",
    description: "Stop a background command of execute, and read its last output.",
    input: { type: "object", properties: { id: { type: "string" } }, required: ["id"] },
    effect: "idempotent",
    async run({ id }, ctx) {
      const command = commandWith(id, ctx);
      await command.stop();
      return command.read();
    },
  };
  return [output, stop];
}
