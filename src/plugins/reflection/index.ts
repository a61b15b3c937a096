import { type Check, check, type Plugin, type PluginHost } from "../../kit.ts";
import { countBackgroundTurns } from "./background-turns.ts";
import { findCycle } from "./repeated-steps.ts";

export interface ReflectionSettings {
  /** Default 3. */
  nudgeAfter?: number;
  /** Default 8. */
  stopAfter?: number;
  /** How many turns in a row background results may start, with tools. Default 100. */
  maxBackgroundTurns?: number;
}

export const reflectionSettings: Check = check.object({
  nudgeAfter: check.integer(2),
  stopAfter: check.integer(2),
  maxBackgroundTurns: check.integer(1),
});

const NAME = "reflection";
const ENDLESS_BACKGROUND_WORK =
  "Each background result led the model to start more work, so it was stopped. If that work is wanted, raise reflection.maxBackgroundTurns.";

/**
 * Stops a model that repeats the same step, or the same cycle of steps: it gets a note first, and later has to give a
 * closing answer. So does a model that goes on answering background results with more background work.
 *
 * @example
 * const plugins = [reflection({ stopAfter: 5 })];
 */
export function reflection(settings: ReflectionSettings = {}): Plugin {
  check.settings("reflection", settings, reflectionSettings);
  let host: PluginHost | undefined;
  const { nudgeAfter = 3, stopAfter = 8, maxBackgroundTurns = 100 } = settings;
  return {
    name: NAME,
    start(started) {
      host = started;
    },
    beforeStep(step, ctx) {
      const last = step.messages.at(-1);
      if (step.reason !== "step" || (last?.role === "user" && last.reference === NAME)) return;
      // Every other limit counts within one turn, and each result starts a new turn.
      if (countBackgroundTurns(ctx) > maxBackgroundTurns) {
        step.note("You have worked for a long time with no word from the user. Stop, and tell them what you have.");
        step.giveUp();
        host?.reportCorrection({ kind: "stuck", message: ENDLESS_BACKGROUND_WORK });
        return;
      }
      const cycle = findCycle(step.messages);
      if (!cycle) return;
      const { period, length, tools } = cycle;
      const count = Math.floor(length / period);
      // After the note, steps are counted and not rounds, so that a long cycle still ends before the step limit.
      const nudgeAt = nudgeAfter * period;
      const stopAt = stopAfter > nudgeAfter ? nudgeAt + stopAfter - nudgeAfter : stopAfter * period;
      const repeated = `You have called ${tools.join(" and ")} ${count} times in a row with the same arguments and the same result.`;
      if (length >= stopAt) {
        step.note(`${repeated} Stop, and tell the user what you have and what is in the way.`);
        step.giveUp();
        host?.reportCorrection({ kind: "stuck", message: "The model went on repeating its steps, and was stopped." });
      } else if (length === nudgeAt) {
        step.note(`${repeated} Try something else, or answer with what you have.`);
        host?.reportCorrection({ kind: "repeated_steps", message: "The model repeats its steps, and was told so." });
      }
    },
  };
}
