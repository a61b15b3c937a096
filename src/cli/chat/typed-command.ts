import type { Session } from "../../core/agent.ts";
import { BelayError } from "../../core/errors.ts";
import type { Reply } from "../../core/event.ts";
import { inputOfRun, type Message } from "../../core/message.ts";
import { oneLine } from "../terminal-text.ts";
import type { Chat } from "./chat.ts";

/** The most that `execute` takes. The person is there to press Ctrl-C. */
const TIMEOUT_SECONDS = 3600;

/** The command in `!command`. A Markdown image is a message. */
export const typedCommandOf = (text: string): string | undefined => /^!(?!\[)\s*(\S.*)$/s.exec(text)?.[1];

/** The input that `session.run` gives the turn of a `!command`. */
export const isCommandInput = (message: Message | undefined): boolean =>
  message?.role === "user" && message.content === inputOfRun("execute");

/** The messages, with the input of each `!command` as the person typed it. */
export function withTypedCommands(messages: Message[]): Message[] {
  return messages.map((message, index) => {
    const next = messages[index + 1];
    const call = isCommandInput(message) && next?.role === "assistant" ? next.toolCalls?.[0] : undefined;
    return call ? { role: "user", content: `!${call.args.command}` } : message;
  });
}

/**
 * Runs the person's own command as a turn, so that it has the agent's folder and sandbox, the model can read its output,
 * and `/undo` takes it back. `ended` rejects if the command fails.
 */
export async function startTypedCommand(
  { plugins }: Chat,
  session: Session,
  command: string,
  signal?: AbortSignal,
): Promise<{ ended: Promise<Reply<unknown>> }> {
  const { state, queued, seq } = await session.status();
  if (state !== "idle" || queued || plugins.typedCommand !== undefined) {
    throw new BelayError("conflict", "A turn has not ended. Wait for it or interrupt it, and then run the command.");
  }
  const forget = () => {
    plugins.typedCommand = undefined;
  };
  plugins.typedCommand = command;
  try {
    const { turnId } = await session.run("execute", { command, timeout: TIMEOUT_SECONDS });
    // Otherwise the session is listed as "Run execute."
    if (!seq) await session.update({ title: oneLine(`!${command}`, 60) });
    return { ended: session.wait(turnId, { signal }).finally(forget) };
  } catch (error) {
    forget();
    throw error;
  }
}
