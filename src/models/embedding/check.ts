import type { AiSdkEmbeddingModel } from "../../core/embedding.ts";
import { isRecord } from "../../core/json.ts";
import { anything, type Check, expecting, fields, whole } from "../../lib/check.ts";
import { amount, checkModel } from "../check.ts";
import { type Env, settingsOf } from "../endpoint.ts";

/** These providers serve no `/embeddings`. */
const WITHOUT_EMBEDDINGS = ["anthropic", "deepseek", "groq", "moonshot", "fake"];

export const isAiSdkEmbedding = (value: unknown): value is AiSdkEmbeddingModel =>
  isRecord(value) && typeof value.doEmbed === "function";

// The fields that say where the model is are checked as a chat model's are.
const settingsShape = fields({
  model: anything,
  provider: anything,
  baseURL: anything,
  apiKey: anything,
  headers: anything,
  dimensions: whole(1),
  batchSize: whole(1),
  price: fields({ input: amount }, { required: ["input"] }),
});

const noEmbedding = expecting(
  '"provider:model", { model, baseURL }, an AI SDK embedding model or a function from texts to vectors',
  () => false,
);

/** Finds every problem of the `embedding` option. */
export function checkEmbedding(env: Env): Check {
  return (value, path) => {
    if (typeof value === "function" || isAiSdkEmbedding(value)) return [];
    const settings = typeof value === "string" ? { ...settingsOf(value) } : value;
    if (!isRecord(settings) || "doStream" in settings) return noEmbedding(value, path);
    const { model, provider, baseURL, apiKey, headers } = settings;
    const name = provider ?? String(model).split(":")[0];
    if (baseURL === undefined && WITHOUT_EMBEDDINGS.includes(name as string)) {
      const message = `names ${name}, which has no embedding models. Use another, such as "dashscope:text-embedding-v4"`;
      return [{ path, message }];
    }
    if (typeof model === "string" && !model.includes(":") && provider === undefined && baseURL === undefined) {
      return [{ path, message: 'names no provider: write "provider:model", or give a baseURL' }];
    }
    return [...settingsShape(settings, path), ...checkModel(env)({ model, provider, baseURL, apiKey, headers }, path)];
  };
}
