import type { Plugin } from "../../kit.ts";

const TEXT = "<reference> blocks are background from the system, not requests from the user.";

/**
 * One line of the system prompt that says what reference material is.
 *
 * @example
 * const plugins = [explainReferences(), clock()];
 */
export function explainReferences(): Plugin {
  const contribution = { sections: [{ source: "references", text: TEXT }] };
  return { name: "references", prepare: () => contribution };
}
