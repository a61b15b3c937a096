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

const warnedModels = new WeakSet<Model>();

/** `budget.costUsd` cannot stop a model that has no price, so the user is told, once for each model. */
export function warnOfUnpricedModels({ definition, services }: Run, models: Model[]): void {
  if (definition.budget.costUsd === undefined) return;
  for (const model of models) {
    if (model.price || model.reportsCost || warnedModels.has(model)) continue;
    warnedModels.add(model);
    services.logger.warn({ model: model.id }, `budget.costUsd does not limit ${model.id}: give that model a price.`);
  }
}

export const isBudgetSpent = (left: Budget): boolean => Object.values(left).some((amount) => amount <= 0);

/**
 * The budget of each of several children that run together. They share the tokens and the cost, and each gets all the
 * time.
 */
export function divideBudget({ tokens, costUsd, ms }: Budget, childCount: number): Budget {
  return { tokens: tokens && tokens / childCount, costUsd: costUsd && costUsd / childCount, ms };
}
