import { BelayError, hasCode } from "../core/errors.ts";
import type { StopReason } from "../core/event.ts";
import type { InputRequest } from "../core/permissions.ts";
import { blockingRequests, nextDeadline, taskOf } from "../session/control.ts";
import { isLeftToPerson } from "../session/handoff.ts";
import { endDueWait } from "../session/signals.ts";
import { isPassiveWait } from "../session/steps.ts";
import { budgetLeft, isBudgetSpent } from "./budget.ts";
import { beforeStep } from "./context/before-step.ts";
import { enterEpoch, prepareTurn, type TurnSetup } from "./context/prepare-turn.ts";
import { noteLeftovers, referenceMessage, refreshReferences } from "./context/references.ts";
import { askModel } from "./model/ask-model.ts";
import {
  FINAL_ANSWER,
  MAX_CORRECTIONS,
  outputInvalidError,
  parseAnswerFromText,
  validateOutput,
} from "./model/output.ts";
import type { Run } from "./run.ts";
import { advanceToolRun } from "./tool-run.ts";
import { runToolCalls } from "./tools/run-tool-calls.ts";

export type LoopOutcome =
  | { status: "completed"; stopReason: StopReason; output?: unknown }
  | { status: "suspended"; pending: InputRequest[] }
  /** The turn is not over, but this process releases its lease. */
  | { status: "released" };

/**
 * Called when every open tool call waits. The turn is suspended only after all its children have stopped, so that their
 * requests are shown together. Returns `undefined` if the loop should go on.
 */
async function suspendOrWait(run: Run): Promise<LoopOutcome | undefined> {
  const { control } = run.journal;
  const dueWait = endDueWait(control, run.journal.now());
  if (dueWait) {
    run.journal.apply(dueWait);
    return undefined;
  }
  const pending = blockingRequests(control);
  const hasRunningChild = control.turn!.calls.some((call) => taskOf(control, call)?.status === "running");
  const onlySleeps = !pending.length && control.turn!.calls.some(isPassiveWait);
  if (!hasRunningChild && !onlySleeps) return { status: "suspended", pending };
  if (await run.idle(nextDeadline(control))) return undefined;
  run.journal.append({ type: "parked" });
  return { status: "released" };
}

/**
 * Called when the model has answered. If the turn needs a structured answer and has none, this reminds the model and
 * returns `undefined`.
 */
async function finishTurn(run: Run, reminders: number): Promise<LoopOutcome | undefined> {
  const { settings, output, answered, closing, text, wrongOutputs } = run.journal.control.turn!;
  const stopReason = closing ?? (answered === "length" || answered === "refusal" ? answered : "stop");
  if (!settings.output) return { status: "completed", stopReason };

  const validation = output ? await validateOutput(run, output.value) : await parseAnswerFromText(run, text);
  if (validation.ok) return { status: "completed", stopReason, output: validation.value };
  if (output) throw outputInvalidError(validation.problems);
  if (stopReason !== "stop") throw outputInvalidError(`the turn stopped with ${stopReason}`);
  if (reminders + wrongOutputs >= MAX_CORRECTIONS)
    throw outputInvalidError(`it answered in text instead of calling ${FINAL_ANSWER}`);
  run.journal.append({
    type: "reference",
    message: referenceMessage("output", `Give your answer by calling ${FINAL_ANSWER}.`),
  });
  return undefined;
}

/** Brings the context up to date, lets plugins compact it, and asks the model. */
async function runModelStep(run: Run, setup: TurnSetup, sourcesLoaded: boolean): Promise<void> {
  const { journal } = run;
  const turn = journal.control.turn!;
  const sources = sourcesLoaded ? setup.sources.filter(({ every }) => every === "step") : setup.sources;
  const inputIsUnsent = turn.iters === 0 && turn.stops === 0;
  await refreshReferences(run, sources, inputIsUnsent);
  enterEpoch(run, setup);
  if (!journal.context.messages.length) {
    throw new BelayError(
      "invalid_input",
      "There is nothing to answer: the input is empty and the session has no history.",
    );
  }
  await beforeStep(run, setup, "step");
  noteLeftovers(run, inputIsUnsent);
  if (!turn.closing && turn.iters >= setup.maxIters) {
    journal.append({ type: "closing", reason: "max_iters", maxIters: setup.maxIters, currentIter: turn.iters });
  }
  await askModel(run, setup);
}

/**
 * Takes the next step that the log calls for, until the turn stops. After a crash the same loop goes on from the log.
 */
export async function loop(run: Run): Promise<LoopOutcome> {
  const turn = run.journal.control.turn!;
  if (isLeftToPerson(run.journal.control)) return { status: "completed", stopReason: "stop" };
  const setup = await prepareTurn(run);
  let sourcesLoaded = false;
  let reminders = 0;

  for (;;) {
    run.signal.throwIfAborted();
    const finishedRun = turn.settings.run && !turn.calls.length && advanceToolRun(run);
    if (finishedRun) return { status: "completed", stopReason: "stop", ...finishedRun };
    const hasAnswer = () => !turn.calls.length && (turn.answered !== undefined || turn.output !== undefined);
    const budgetSpent = !turn.calls.length && isBudgetSpent(budgetLeft(run));
    // Steering that this turn cannot act on stays in the inbox, and starts the next turn.
    await run.readInbox({ steering: !turn.calls.length && !turn.closing && !budgetSpent, fresh: hasAnswer() });

    if (hasAnswer()) {
      const outcome = await finishTurn(run, reminders++);
      if (outcome) return outcome;
    } else if (run.shouldHandOver()) {
      return { status: "released" };
    } else if (turn.calls.length) {
      const madeProgress = await runToolCalls(run, setup);
      if (madeProgress) continue;
      const outcome = await suspendOrWait(run);
      if (outcome) return outcome;
    } else if (turn.wrongOutputs > MAX_CORRECTIONS) {
      throw outputInvalidError(turn.outputProblems ?? `it gave ${turn.wrongOutputs} wrong answers`);
    } else if (budgetSpent || (run.isOverQuota && (await run.isOverQuota()))) {
      if (turn.settings.output) throw outputInvalidError("the budget was spent first");
      return { status: "completed", stopReason: "budget" };
    } else {
      try {
        await runModelStep(run, setup, sourcesLoaded);
      } catch (error) {
        if (reminders && hasCode(error, "model_error")) {
          throw outputInvalidError(`when asked again, ${error.message}`, error);
        }
        throw error;
      }
      sourcesLoaded = true;
    }
  }
}
