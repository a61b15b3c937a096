// One request to each form of the `embedding` option.

import { text as readText } from "node:stream/consumers";
import type { AiSdkEmbeddingModel, EmbeddingSettings, EmbedFunction } from "../../core/embedding.ts";
import { ModelError } from "../../core/model.ts";
import { explainSdkError } from "../ai-sdk/errors.ts";
import { type Env, endpointOf, settingsOf } from "../endpoint.ts";
import { endedEarly, toModelError } from "../failure.ts";
import { readError } from "../http/response.ts";
import { createTransport } from "../http/transport.ts";
import { bearer } from "../http/wire.ts";

const BATCH_SIZE = 32;
const DASHSCOPE_BATCH_SIZE = 10;

export interface Backend {
  /** The model's name in usage records and errors. */
  id: string;
  /** What its vectors are stored under, if its settings tell. */
  vectorSpace?: string;
  batchSize: number;
  usdPerMillionTokens?: number;
  /** The vectors are not checked yet. */
  send(texts: string[], signal: AbortSignal): Promise<{ vectors: unknown; tokens?: number }>;
}

export function functionBackend(embed: EmbedFunction): Backend {
  return { id: "embedding", batchSize: BATCH_SIZE, send: async (texts) => ({ vectors: await embed(texts) }) };
}

export async function aiSdkBackend(model: AiSdkEmbeddingModel): Promise<Backend> {
  return {
    id: `${model.provider}:${model.modelId}`,
    vectorSpace: model.modelId,
    batchSize: Math.min(BATCH_SIZE, (await model.maxEmbeddingsPerCall) ?? BATCH_SIZE),
    async send(values, abortSignal) {
      try {
        const { embeddings, usage } = await model.doEmbed({ values, abortSignal });
        return { vectors: embeddings, tokens: usage?.tokens };
      } catch (error) {
        throw await explainSdkError(error, model);
      }
    },
  };
}

function parseResponse(body: string): { vectors: unknown; tokens?: number } {
  try {
    const { data, usage } = JSON.parse(body);
    const inOrder = (data as { index: number; embedding: unknown }[]).toSorted((a, b) => a.index - b.index);
    return { vectors: inOrder.map(({ embedding }) => embedding), tokens: usage?.prompt_tokens ?? usage?.total_tokens };
  } catch {
    throw new ModelError("fatal", "The response holds no vectors. Check that baseURL ends in /v1 or its like.");
  }
}

export async function httpBackend(spec: string | EmbeddingSettings, env: Env): Promise<Backend> {
  const { dimensions, batchSize, price, ...place } = typeof spec === "string" ? { model: spec } : spec;
  const endpoint = endpointOf(settingsOf(place), env);
  const { model } = endpoint.settings;
  const { post, explain } = await createTransport(endpoint, "/embeddings", bearer(endpoint));

  async function request(input: string[], signal: AbortSignal) {
    const body = JSON.stringify({ model, input, dimensions, encoding_format: "float" });
    const response = await post([Buffer.from(body)], signal);
    const status = response.statusCode ?? 0;
    if (status >= 200 && status < 300) {
      return parseResponse(await readText(response).catch(() => Promise.reject(endedEarly())));
    }
    throw toModelError({ status, headers: response.headers, body: await readError(response) }, endpoint.quirks);
  }

  return {
    id: endpoint.id,
    vectorSpace: dimensions ? `${model} ${dimensions}` : model,
    batchSize: batchSize ?? (endpoint.vendor === "dashscope" ? DASHSCOPE_BATCH_SIZE : BATCH_SIZE),
    usdPerMillionTokens: price?.input,
    async send(texts, signal) {
      try {
        return await request(texts, signal);
      } catch (error) {
        throw error instanceof ModelError ? explain(error) : error;
      }
    },
  };
}
