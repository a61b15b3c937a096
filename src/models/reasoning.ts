import type { ReasoningLevel } from "../core/model.ts";
import { REASONING_LEVELS } from "./catalogue/lookup.ts";
import type { Endpoint } from "./endpoint.ts";

const THINKING_BUDGETS = { low: 2048, medium: 8192, high: 16_384 };
const MIN_THINKING_BUDGET = 1024;
/** Claude up to 4.5 takes a number of tokens. Later models take a level. */
const CLAUDE_WITH_BUDGET = /^claude-(3|[a-z]+-4(-[015])?(-\d{8})?$)/;

/** The level to ask for: the user's, or the nearest that the model has. `undefined` if nothing is to be sent. */
export function reasoningLevelOf({ settings, quirks, catalogue }: Endpoint): ReasoningLevel | undefined {
  const wanted = settings.reasoning;
  if (wanted === undefined || quirks.neverReasons?.test(settings.model)) return undefined;
  const levels = catalogue?.reasoningLevels ?? REASONING_LEVELS;
  const atLeastWanted = REASONING_LEVELS.slice(REASONING_LEVELS.indexOf(wanted));
  return atLeastWanted.find((level) => levels.includes(level)) ?? levels.at(-1);
}

export const effortOf = (level: ReasoningLevel): string => (level === "off" ? "none" : level);

/** The `reasoning` setting as fields of a Chat Completions request. */
export function chatReasoningFields(endpoint: Endpoint): Record<string, unknown> {
  const level = reasoningLevelOf(endpoint);
  if (!level) return {};
  const { quirks, catalogue } = endpoint;
  if (!quirks.reasoningField) return { reasoning_effort: effortOf(level) };
  if (quirks.reasoningField === "reasoning") return { reasoning: { effort: effortOf(level) } };

  // `enable_thinking` and `thinking` only turn reasoning on or off.
  const on = level !== "off";
  const effort = on && catalogue?.takesEffort ? { reasoning_effort: level } : {};
  if (quirks.reasoningField === "enable_thinking") return { enable_thinking: on, ...effort };
  const alwaysOn = catalogue && !catalogue.reasoningLevels.includes("off");
  return alwaysOn ? effort : { thinking: { type: on ? "enabled" : "disabled" }, ...effort };
}

/** The `reasoning` setting as fields of an Anthropic request, in which thinking is part of `maxTokens`. */
export function anthropicReasoningFields(endpoint: Endpoint, maxTokens: number): Record<string, unknown> {
  const level = reasoningLevelOf(endpoint);
  if (!level) return {};
  if (level === "off") return { thinking: { type: "disabled" } };
  const { model } = endpoint.settings;
  const adaptive = endpoint.catalogue?.takesEffort ?? (model.startsWith("claude-") && !CLAUDE_WITH_BUDGET.test(model));
  // A temperature is refused beside thinking.
  if (adaptive) return { thinking: { type: "adaptive" }, output_config: { effort: level }, temperature: undefined };
  if (maxTokens <= MIN_THINKING_BUDGET) return {};
  const budget = Math.max(MIN_THINKING_BUDGET, Math.min(THINKING_BUDGETS[level], Math.floor(maxTokens / 2)));
  return { thinking: { type: "enabled", budget_tokens: budget }, temperature: undefined };
}
