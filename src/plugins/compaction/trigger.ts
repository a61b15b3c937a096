import type { StepState } from "./plan.ts";

const TRIGGER_SHARE = 0.75;

/**
 * The size at which to compact. Compaction cannot shrink the system prompt and tools, so a trigger below their size is
 * raised to three times that size, or as far as the window allows.
 */
export function resolveTrigger(
  { contextWindow, fixedTokens, compactAtTokens = Infinity }: StepState,
  setting?: number,
) {
  const wanted = setting ?? Math.min(Math.floor(contextWindow * TRIGGER_SHARE), compactAtTokens);
  if (fixedTokens < wanted) return { tokens: wanted, raised: false };
  const remaining = contextWindow > fixedTokens ? contextWindow - fixedTokens : contextWindow;
  return { tokens: Math.floor(fixedTokens + Math.min(2 * fixedTokens, remaining * TRIGGER_SHARE)), raised: true };
}
