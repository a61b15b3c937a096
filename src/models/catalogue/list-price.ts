import { costOf, type Model, ModelError, type ModelReply } from "../../core/model.ts";
import type { CatalogueEntry } from "./lookup.ts";

/** Writing to a cache that lasts an hour costs this many times the input's price. */
const HOUR_CACHE_WRITE_FACTOR = 2;

/** Adds the catalogue's cost to each usage for which the provider reported none. */
export function withListPrice(
  generate: Model["generate"],
  entry: CatalogueEntry | undefined,
  cachesForAnHour = false,
): Model["generate"] {
  if (!entry?.prices.length) return generate;
  const { prices } = entry;

  function addCost(usage: ModelReply["usage"]): void {
    if (!usage) return;
    const price = prices.findLast(({ aboveTokens }) => (usage.inputTokens ?? 0) > aboveTokens) ?? prices[0]!;
    const cacheWrite = cachesForAnHour ? price.input * HOUR_CACHE_WRITE_FACTOR : price.cacheWrite;
    usage.costUsd ??= costOf(usage, { ...price, cacheWrite });
  }

  return async (request, call) => {
    try {
      const reply = await generate(request, call);
      addCost(reply.usage);
      return reply;
    } catch (error) {
      if (error instanceof ModelError) addCost(error.usage);
      throw error;
    }
  };
}
