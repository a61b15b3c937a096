import type { Session } from "../core/agent.ts";
import type { TurnStatus } from "../core/event.ts";

const FIRST_SPAN = 16;
const GROWTH = 4;

/**
 * A `seq` from which a session's events hold all of a turn. It looks back from the end of the log, so the cost depends
 * on how recent the turn is, and not on how long the session is.
 */
export async function seqBeforeTurn(session: Session, turnId: string): Promise<number> {
  const { seq, turnId: latest } = await session.status();
  const isQueued = turnId !== latest && !(await hasStopped(session, turnId));
  // If it began between the two reads, it did so after `seq`.
  if (isQueued) return seq;
  for (let span = FIRST_SPAN; span < seq; span *= GROWTH) {
    for await (const event of session.events({ after: seq - span, follow: false })) {
      if (event.type === "agent_start" && event.turnId === turnId && event.input) return seq - span;
    }
  }
  return 0;
}

export const hasStopped = (session: Session, turnId: string): Promise<boolean> =>
  session.peek(turnId).then(Boolean, () => true);

export const turnStatus = (session: Session, turnId: string): Promise<TurnStatus | "running"> =>
  session.peek(turnId).then(
    (reply) => reply?.status ?? "running",
    () => "failed",
  );
