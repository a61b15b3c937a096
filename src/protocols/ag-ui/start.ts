import type { RunAgentInput } from "@ag-ui/core";
import { id } from "../../lib/check.ts";
import { type Conversation, commandFor } from "../conversation.ts";
import { holdsMessage } from "../history.ts";
import { commandToRedo, findTurn, type MessageTurn, startIfNew } from "../message-turns.ts";
import type { Turn, TurnRunner } from "../turn-runner.ts";
import type { TurnCommand } from "../turn-source.ts";

/** Starts, continues or watches the run's turn. A last message with a known id and other words is an edit. */
export async function startRun(
  runner: TurnRunner,
  input: RunAgentInput,
  conversation: Conversation,
): Promise<{ turn: Turn; command: TurnCommand }> {
  const { sessionId, messages, options } = conversation;
  const session = runner.session(sessionId);
  const start = async (command: TurnCommand) => ({ command, turn: await runner.start(command) });
  const [last, message] = [input.messages.at(-1), messages.at(-1)];
  const hasUsableId = last?.role === "user" && !last.subagentRunId && !id(last.id, []).length;
  if (!session || !message || !hasUsableId) return start(await commandFor(runner, conversation));

  const isEditOf = (known: MessageTurn): boolean => !holdsMessage(known.messages, message);
  const edit = async ({ turnId, isFirst }: MessageTurn) =>
    start(await commandToRedo(session, { sessionId, options, input: isFirst ? messages : [message] }, last.id, turnId));

  const recent = await findTurn(session, (messageId) => messageId === last.id, { onlyRecent: true });
  if (recent && isEditOf(recent)) return edit(recent);
  const command = await commandFor(runner, conversation);
  if (command.answers || !command.input.length) return start(command);
  const turn = recent ? undefined : await startIfNew(runner, command, last.id);
  if (turn) return { turn, command };

  const known = recent ?? (await findTurn(session, (messageId) => messageId === last.id));
  if (!known) return start(await commandToRedo(session, command, last.id, undefined));
  return isEditOf(known) ? edit(known) : start({ sessionId, input: [], watch: { turnId: known.turnId } });
}
