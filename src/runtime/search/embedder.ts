import type { Caller } from "../../core/context.ts";
import type { EmbeddingCall, EmbeddingModel } from "../../core/embedding.ts";
import type { Embedder } from "../../core/indexes.ts";
import type { Runtime } from "../runtime.ts";
import { countBackgroundCalls } from "../spend/background-calls.ts";

/** The agent's embedding model, with each request counted in the caller's usage. */
export function createEmbedder(runtime: Runtime, model: EmbeddingModel): Embedder {
  let vectorSpace: string | undefined;

  async function counted<T>(caller: Caller & { signal: AbortSignal }, use: (call: EmbeddingCall) => Promise<T>) {
    const { countCall, stored } = await countBackgroundCalls(runtime, caller);
    return use({ signal: caller.signal, countCall }).finally(stored);
  }

  return {
    async id() {
      vectorSpace ??= await counted({ signal: runtime.closing }, model.vectorSpace);
      return vectorSpace;
    },
    embed: (texts, caller) => counted(caller, (call) => model.embed(texts, call)),
  };
}
