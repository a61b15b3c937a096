import { check, type Plugin, type Tool } from "../../kit.ts";

const ask: Tool = {
  name: "ask_user",
  description: "Ask the user a question that you cannot go on without, and wait for the answer.",
  input: {
    type: "object",
    properties: { question: { type: "string" }, options: { type: "array", items: { type: "string" } } },
    required: ["question"],
  },
  strict: true,
  question: true,
};

/**
 * Lets the model suspend its turn on a `question`.
 *
 * @example
 * const plugins = [askUser()];
 */
export function askUser(settings: Record<string, never> = {}): Plugin {
  check.settings("askUser", settings, check.object({}));
  return { name: "askUser", tools: [ask] };
}
