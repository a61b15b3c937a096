import type { Awaitable } from "./json.ts";
import type { Usage } from "./usage.ts";

/** A model on a server that has OpenAI's `/embeddings`. */
export interface EmbeddingSettings {
  /** Vectors are stored under this name, so a new name builds them again. */
  model: string;
  provider?: string;
  baseURL?: string;
  apiKey?: string;
  headers?: Record<string, string>;
  /** Asks for shorter vectors, of a model that can give them. */
  dimensions?: number;
  /** The most texts in one request. Default 32, or 10 for DashScope. */
  batchSize?: number;
  /** In US dollars for a million tokens. */
  price?: { input: number };
}

/** An embedding model of the AI SDK, versions 5 to 7. */
export interface AiSdkEmbeddingModel {
  readonly specificationVersion: string;
  readonly provider: string;
  readonly modelId: string;
  readonly maxEmbeddingsPerCall?: PromiseLike<number | undefined> | number | undefined;
  doEmbed(options: {
    values: string[];
    abortSignal?: AbortSignal;
  }): PromiseLike<{ embeddings: number[][]; usage?: { tokens: number } }>;
}

/** Gives one vector for each text, in their order. */
export type EmbedFunction = (texts: string[]) => Awaitable<ArrayLike<number>[]>;

/** What the `embedding` option takes. A string is `"provider:model"`. */
export type EmbeddingSpec = string | EmbeddingSettings | AiSdkEmbeddingModel | EmbedFunction;

export interface EmbeddingCall {
  signal: AbortSignal;
  /** Called for each request that the model answers. */
  countCall(model: string, usage: Usage): void;
}

/** Any form of the `embedding` option, ready to use. */
export interface EmbeddingModel {
  /** The same for two models only if their vectors can be compared. It may call the model. */
  vectorSpace(call: EmbeddingCall): Promise<string>;
  embed(texts: readonly string[], call: EmbeddingCall): Promise<ArrayLike<number>[]>;
}
