import { BelayError } from "../../core/errors.ts";
import { activeTurn } from "../../session/control.ts";
import { type Item, interruptsTurn } from "../../session/inbox.ts";
import type { SessionView } from "../log/views.ts";

/** An answer that no worker has taken yet. Sending it again stores nothing, and runs the turn in this process. */
export function storedAnswer({ control, items }: SessionView): Item | undefined {
  const { turn } = control;
  if (turn?.status !== "suspended" || interruptsTurn(items, turn.id)) return undefined;
  return items.find(({ type }) => type === "answer");
}

/** The item that resumes the last turn. Its id counts the turn's stops, so that a repeated `resume()` is stored once. */
export function resumeItem({ control, items }: SessionView): Extract<Item, { type: "resume" }> {
  const { turn } = control;
  if (!turn) throw new BelayError("not_found", "There is nothing to resume: the session has no turn.");
  // Another process may not have acted on the interrupt yet.
  const isStopping = turn === activeTurn(control) && interruptsTurn(items, turn.id);
  if (!isStopping && turn.status !== "interrupted" && turn.status !== "failed") {
    throw new BelayError("not_found", `There is nothing to resume: the last turn is ${turn.status}.`);
  }
  // Its call has a result already. A new call would repeat the writes that this one finished.
  if (turn.settings.run) {
    throw new BelayError("not_found", "There is nothing to resume: the last turn was a run. Call run() again.");
  }
  const stops = turn.stops + (isStopping ? 1 : 0);
  return { id: `resume:${turn.id}:${stops}`, type: "resume", turnId: turn.id };
}
