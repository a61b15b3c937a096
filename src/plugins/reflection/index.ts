import { type Check, check, type Plugin } from "../../kit.ts";
import { countRepeatedSteps } from "./repeated-steps.ts";

export interface ReflectionSettings {
  /** Default 3. */
  nudgeAfter?: number;
  /** Default 8. */
  stopAfter?: number;
}

export const reflectionSettings: Check = check.object({ nudgeAfter: check.integer(2), stopAfter: check.integer(2) });

const NAME = "reflection";

/**
 * Stops a model that repeats the same step: it gets a note first, and later has to give a closing answer.
 *
 * @example
 * const plugins = [reflection({ stopAfter: 5 })];
 */
export function reflection(settings: ReflectionSettings = {}): Plugin {
  check.settings("reflection", settings, reflectionSettings);
  const { nudgeAfter = 3, stopAfter = 8 } = settings;
  return {
    name: NAME,
    beforeStep(step) {
      const last = step.messages.at(-1);
      if (step.reason !== "step" || (last?.role === "user" && last.reference === NAME)) return;
      const { count, tools } = countRepeatedSteps(step.messages, stopAfter);
      const repeated = `You have called ${tools.join(" and ")} ${count} times in a row with the same arguments and the same result.`;
      if (count >= stopAfter) {
        step.note(`${repeated} Stop, and tell the user what you have and what is in the way.`);
        step.giveUp();
      } else if (count === nudgeAfter) {
        step.note(`${repeated} Try something else, or answer with what you have.`);
      }
    },
  };
}
