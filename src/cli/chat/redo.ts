import type { Session } from "../../core/agent.ts";
import { checkInput } from "../../core/check-only.ts";
import type { Input } from "../../core/message.ts";
import { writesText } from "../writes-text.ts";
import { isCommandInput } from "./typed-command.ts";

/** For each session, the turn whose writes the person has been shown. */
const warnedOf = new WeakMap<Session, string>();

/** The last turn that began with a message of the user, and that input. */
async function lastQuestion(session: Session) {
  const { messages, turns } = await session.snapshot();
  const turn = turns.findLast(
    ({ from, origin }) => !origin && messages[from]?.role === "user" && !isCommandInput(messages[from]),
  );
  return turn && { turnId: turn.turnId, input: [messages[turn.from]!] };
}

/** Rewinds the last turn, and sends `text`, or else the same message again. Returns what to show if it does not. */
export async function redoLastTurn(
  { session, send }: { session: Session; send(input: Input): Promise<void> },
  text?: string,
): Promise<string | undefined> {
  const last = await lastQuestion(session);
  if (!last) return "There is no message yet.";
  const beforeTurn = last.turnId;
  const { writes } = await session.rewind({ beforeTurn, dryRun: true });
  if (writes.length && warnedOf.get(session) !== beforeTurn) {
    warnedOf.set(session, beforeTurn);
    return `${writesText(writes)}\nType the command again to go on.`;
  }
  const input = text ?? last.input;
  await checkInput(session, input);
  await session.rewind({ beforeTurn });
  await send(input);
  return undefined;
}
