import type { Attributes } from "@opentelemetry/api";
import type { Usage } from "../../kit.ts";

/** Providers whose name in the GenAI conventions differs from Belay's. */
const PROVIDERS = new Map([
  ["google", "gcp.gemini"],
  ["mistral", "mistral_ai"],
  ["xai", "x_ai"],
]);

/** Belay's providers and the AI SDK's, whose names may have a suffix, as in `openai.responses`. */
const PROVIDER_PREFIX =
  /^((?:deepseek|dashscope|openai|anthropic|google|moonshot|zhipu|openrouter|groq|mistral|xai|ollama|fake|amazon-bedrock|gateway)|[a-z-]+(?:\.[a-z-]+)+):(.+)$/;
/** What follows the colon in a local model's name, as in `mistral:7b`. */
const TAG = /^(latest$|[\d.x]+b\b)/;

/** A model's id is `provider:model`, or the model alone, whose name may have a colon of its own. */
export function modelAttributes(id: string): { "gen_ai.request.model": string } & Attributes {
  const [, provider, model = ""] = PROVIDER_PREFIX.exec(id) ?? [];
  if (!provider || TAG.test(model)) return { "gen_ai.request.model": id };
  return { "gen_ai.request.model": model, "gen_ai.provider.name": PROVIDERS.get(provider) ?? provider };
}

export function usageAttributes(usage: Usage): Attributes {
  return {
    "gen_ai.usage.input_tokens": usage.inputTokens,
    "gen_ai.usage.output_tokens": usage.outputTokens,
    "gen_ai.usage.cache_read.input_tokens": usage.cachedTokens,
    "gen_ai.usage.cache_creation.input_tokens": usage.cacheWriteTokens,
    "gen_ai.usage.reasoning.output_tokens": usage.reasoningTokens,
    "belay.usage.cost_usd": usage.costUsd,
  };
}
