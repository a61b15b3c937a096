import type { Budget } from "../core/agent.ts";
import type { Model } from "../core/model.ts";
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

const warned = new WeakSet<Model>();

/** A limit that can never be reached must not pass for one that holds. */
export function warnOfUnpriced({ definition, services }: Run, models: Model[]): void {
  if (definition.budget.costUsd === undefined) return;
  for (const model of models) {
    if (model.price || warned.has(model)) continue;
    warned.add(model);
    services.logger.warn({ model: model.id }, `budget.costUsd does not limit ${model.id}: give that model a price.`);
  }
}

export const isSpent = (left: Budget): boolean => Object.values(left).some((amount) => amount <= 0);

/** Children that run together divide the tokens and the money, and each has all of the time. */
export function shareOf({ tokens, costUsd, ms }: Budget, children: number): Budget {
  return { tokens: tokens && tokens / children, costUsd: costUsd && costUsd / children, ms };
}
