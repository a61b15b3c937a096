import type { Attributes } from "@opentelemetry/api";
import type { Usage } from "../../kit.ts";

/** Providers whose name in the GenAI conventions differs from Belay's. */
const PROVIDERS = new Map([
  ["google", "gcp.gemini"],
  ["mistral", "mistral_ai"],
  ["xai", "x_ai"],
]);

/** A model's id is `provider:model`, or the model alone. */
export function modelAttributes(id: string): { "gen_ai.request.model": string } & Attributes {
  const [, provider, model = id] = /^([\w.-]+):(.+)$/.exec(id) ?? [];
  return { "gen_ai.request.model": model, "gen_ai.provider.name": provider && (PROVIDERS.get(provider) ?? provider) };
}

export function usageAttributes(usage: Usage): Attributes {
  return {
    "gen_ai.usage.input_tokens": usage.inputTokens,
    "gen_ai.usage.output_tokens": usage.outputTokens,
    "gen_ai.usage.cache_read.input_tokens": usage.cachedTokens,
    "gen_ai.usage.reasoning.output_tokens": usage.reasoningTokens,
    "belay.usage.cost_usd": usage.costUsd,
  };
}
