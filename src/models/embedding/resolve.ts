import type { EmbeddingModel, EmbeddingSpec } from "../../core/embedding.ts";
import type { Env } from "../endpoint.ts";

/** The model of a checked `embedding` option. Its code is loaded on first use. */
export function resolveEmbedding(spec: EmbeddingSpec, env: Env): EmbeddingModel {
  let loaded: Promise<EmbeddingModel> | undefined;
  function load(): Promise<EmbeddingModel> {
    loaded ??= import("./model.ts").then(({ createEmbeddingModel }) => createEmbeddingModel(spec, env));
    return loaded;
  }
  return {
    vectorSpace: async (call) => (await load()).vectorSpace(call),
    embed: async (texts, call) => (await load()).embed(texts, call),
  };
}
