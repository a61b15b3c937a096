import { BelayError, hasCode } from "../core/errors.ts";
import type { StopReason } from "../core/event.ts";
import { textOf } from "../core/message.ts";
import type { InputRequest } from "../core/permissions.ts";
import { blockingRequests, nextDeadline, taskOf } from "../session/control.ts";
import { budgetLeft, isSpent } from "./budget.ts";
import { beforeStep } from "./context/before-step.ts";
import { enterEpoch, prepareTurn, type Setup } from "./context/prepare-turn.ts";
import { referenceMessage, refreshReferences } from "./context/references.ts";
import { reason } from "./model/ask-model.ts";
import { answerInText, FINAL_ANSWER, MOST_CORRECTIONS, outputInvalid, validateOutput } from "./model/output.ts";
import type { Run } from "./run.ts";
import { act } from "./tools/run-tool-calls.ts";

export type Outcome =
  | { status: "completed"; stopReason: StopReason; output?: unknown }
  | { status: "suspended"; pending: InputRequest[] }
  /** The turn is not over, but this process lets go of it. */
  | { status: "released" };

/** Every call of the step waits. A turn is suspended only once its children have all stopped, so that it asks once. */
async function block(run: Run): Promise<Outcome | undefined> {
  const { control } = run.journal;
  const childRuns = control.turn!.calls.some((call) => taskOf(control, call)?.status === "running");
  if (!childRuns) return { status: "suspended", pending: blockingRequests(control) };
  if (await run.idle(nextDeadline(control))) return undefined;
  run.journal.append({ type: "parked" });
  return { status: "released" };
}

/** The model has had its last word. `undefined` if it has been asked for the structured answer that it left out. */
async function conclude(run: Run, nudges: number): Promise<Outcome | undefined> {
  const { settings, output, answered, closing, text, wrongOutputs } = run.journal.control.turn!;
  const stopReason = closing ?? (answered === "length" || answered === "refusal" ? answered : "stop");
  if (!settings.output) return { status: "completed", stopReason };

  const verdict = output ? await validateOutput(run, output.value) : await answerInText(run, text);
  if (verdict.ok) return { status: "completed", stopReason, output: verdict.value };
  if (output) throw outputInvalid(verdict.problems);
  if (stopReason !== "stop") throw outputInvalid(`the turn stopped with ${stopReason}`);
  if (nudges + wrongOutputs >= MOST_CORRECTIONS)
    throw outputInvalid(`it answered in text instead of calling ${FINAL_ANSWER}`);
  run.journal.append({
    type: "reference",
    message: referenceMessage("output", `Give your answer by calling ${FINAL_ANSWER}.`),
  });
  return undefined;
}

async function think(run: Run, setup: Setup, sourcesLoaded: boolean): Promise<void> {
  const { journal } = run;
  const turn = journal.control.turn!;
  const sources = sourcesLoaded ? setup.sources.filter(({ every }) => every === "step") : setup.sources;
  const unsent = turn.iters === 0 && turn.stops === 0;
  await refreshReferences(run, sources, unsent);
  enterEpoch(run, setup);
  if (!journal.context.messages.length) {
    throw new BelayError(
      "invalid_input",
      "There is nothing to answer: the input is empty and the session has no history.",
    );
  }
  await beforeStep(run, setup, "step");
  if (!turn.closing && turn.iters >= setup.maxIters) {
    journal.append({ type: "closing", reason: "max_iters", maxIters: setup.maxIters, currentIter: turn.iters });
  }
  await reason(run, setup);
}

/** Takes the next step that the log calls for until the turn stops. After a crash it simply starts further on. */
export async function loop(run: Run): Promise<Outcome> {
  const { control, context } = run.journal;
  const turn = control.turn!;
  const setup = await prepareTurn(run);
  let sourcesLoaded = false;
  let nudges = 0;

  for (;;) {
    run.signal.throwIfAborted();
    const hasAnswer = () => !turn.calls.length && (turn.answered !== undefined || turn.output !== undefined);
    const spent = !turn.calls.length && isSpent(budgetLeft(run));
    // Steering that this turn could no longer act on stays in the inbox, and starts the next.
    await run.readInbox({ steering: !turn.calls.length && !turn.closing && !spent, fresh: hasAnswer() });

    if (hasAnswer()) {
      const outcome = await conclude(run, nudges++);
      if (outcome) return outcome;
    } else if (run.shouldHandOver()) {
      return { status: "released" };
    } else if (turn.calls.length) {
      const outcome = (await act(run, setup)) ? undefined : await block(run);
      if (outcome) return outcome;
    } else if (turn.wrongOutputs > MOST_CORRECTIONS) {
      throw outputInvalid(textOf(context.messages.at(-1)?.content ?? "").replace(/^.*?: |\. Call .*$/g, ""));
    } else if (spent) {
      if (turn.settings.output) throw outputInvalid("the budget was spent first");
      return { status: "completed", stopReason: "budget" };
    } else {
      try {
        await think(run, setup, sourcesLoaded);
      } catch (error) {
        throw nudges && hasCode(error, "model_error")
          ? outputInvalid(`when asked again, ${error.message}`, error)
          : error;
      }
      sourcesLoaded = true;
    }
  }
}
