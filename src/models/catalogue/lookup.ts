// The table is text, which costs nothing at start-up: only the line of a model in use is parsed. Its columns are the id,
// the window, the output limit, the features, and then a price for each size of prompt.
import type { Price, ReasoningLevel } from "../../core/model.ts";
import { TABLE } from "./table.ts";

export const REASONING_LEVELS: readonly ReasoningLevel[] = ["off", "low", "medium", "high"];

export interface CatalogueEntry {
  contextWindow: number;
  maxOutputTokens: number;
  /** Empty if the model does not reason. In the table, each level's first letter. */
  reasoningLevels: ReasoningLevel[];
  /** It takes a level by name, not only a switch or a number of tokens. In the table, `e`. */
  takesEffort: boolean;
  /** It can be held to a tool's schema. In the table, `s`. */
  takesStrictTools: boolean;
  /** From the shortest prompt to the longest. Empty if the price is not known. */
  prices: (Price & { aboveTokens: number })[];
}

export function findInCatalogue(provider: string | undefined, model: string): CatalogueEntry | undefined {
  const lines = provider !== undefined && Object.hasOwn(TABLE, provider) ? TABLE[provider]! : "";
  const start = lines.indexOf(`\n${model} `) + 1;
  if (start === 0) return undefined;
  const [, window, outputLimit, features = "", ...prices] = lines.slice(start, lines.indexOf("\n", start)).split(" ");
  return {
    contextWindow: Number(window),
    maxOutputTokens: Number(outputLimit),
    reasoningLevels: REASONING_LEVELS.filter((level) => features.includes(level[0]!)),
    takesEffort: features.includes("e"),
    takesStrictTools: features.includes("s"),
    prices: prices.map(parsePrice),
  };
}

function parsePrice(text: string): CatalogueEntry["prices"][number] {
  const [aboveTokens = 0, input = 0, output = 0, cachedInput, cacheWrite] = text.split(",").map(Number);
  // 0 means that the cache has no price of its own.
  return { aboveTokens, input, output, cachedInput: cachedInput || undefined, cacheWrite: cacheWrite || undefined };
}
