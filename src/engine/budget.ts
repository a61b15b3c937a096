import type { Budget } from "../core/agent.ts";
import type { Run } from "./run.ts";

/** What the turn may still spend, for each limit that it has. */
export function budgetLeft({ journal, definition }: Run): Budget {
  const { settings, usage, ranMs, since } = journal.control.turn!;
  const { tokens, costUsd, ms } = settings.variant?.budget ?? definition.budget;
  const left: Budget = {};
  if (tokens !== undefined) left.tokens = tokens - usage.inputTokens - usage.outputTokens;
  if (costUsd !== undefined) left.costUsd = costUsd - (usage.costUsd ?? 0);
  if (ms !== undefined) left.ms = ms - ranMs - (journal.now() - since);
  return left;
}

export const isSpent = (left: Budget): boolean => Object.values(left).some((amount) => amount <= 0);

/** Children that run together divide the tokens and the money, and each has all of the time. */
export function shareOf({ tokens, costUsd, ms }: Budget, children: number): Budget {
  return { tokens: tokens && tokens / children, costUsd: costUsd && costUsd / children, ms };
}
