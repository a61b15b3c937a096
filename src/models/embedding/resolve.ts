import type { EmbeddingModel, EmbeddingSpec } from "../../core/embedding.ts";
import { loadOnce } from "../../lib/load-once.ts";
import type { Env } from "../endpoint.ts";

/** The model of a checked `embedding` option. Its code is loaded on first use. */
export function resolveEmbedding(spec: EmbeddingSpec, env: Env): EmbeddingModel {
  const load = loadOnce(async () => (await import("./model.ts")).createEmbeddingModel(spec, env));
  return {
    vectorSpace: async (call) => (await load()).vectorSpace(call),
    embed: async (texts, call) => (await load()).embed(texts, call),
  };
}
