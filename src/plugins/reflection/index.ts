import { type Check, check, type Plugin, type PluginHost } from "../../kit.ts";
import { findCycle } from "./repeated-steps.ts";

export interface ReflectionSettings {
  /** Default 3. */
  nudgeAfter?: number;
  /** Default 8. */
  stopAfter?: number;
}

export const reflectionSettings: Check = check.object({ nudgeAfter: check.integer(2), stopAfter: check.integer(2) });

const NAME = "reflection";

/**
 * Stops a model that repeats the same step, or the same cycle of steps: it gets a note first, and later has to give a
 * closing answer.
 *
 * @example
 * const plugins = [reflection({ stopAfter: 5 })];
 */
export function reflection(settings: ReflectionSettings = {}): Plugin {
  check.settings("reflection", settings, reflectionSettings);
  let host: PluginHost | undefined;
  const { nudgeAfter = 3, stopAfter = 8 } = settings;
  return {
    name: NAME,
    start(started) {
      host = started;
    },
    beforeStep(step) {
      const last = step.messages.at(-1);
      if (step.reason !== "step" || (last?.role === "user" && last.reference === NAME)) return;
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
