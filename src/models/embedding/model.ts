import type { EmbeddingCall, EmbeddingModel, EmbeddingSpec } from "../../core/embedding.ts";
import { ModelError } from "../../core/model.ts";
import { noUsage } from "../../core/usage.ts";
import { linkedController, pause, unlessAborted } from "../../lib/abort.ts";
import { digest } from "../../lib/digest.ts";
import { head } from "../../lib/text.ts";
import { estimateTokens } from "../../lib/tokens.ts";
import type { Env } from "../endpoint.ts";
import { aiSdkBackend, type Backend, functionBackend, httpBackend } from "./backends.ts";
import { isAiSdkEmbedding } from "./check.ts";

const TIMEOUT_MS = 60_000;
/** Short, because a search can go by words, and indexing is tried again later. */
const RETRY_DELAYS_MS = [100, 400];
const MAX_RETRY_AFTER_MS = 5000;
/** A text that is refused at this length is not refused for its length. */
const MIN_TEXT_LENGTH = 64;
const TOO_LARGE = /too (large|long|many (inputs|tokens))|batch size|less than \d+ tokens|larger than the max/i;
const PROBE_TEXT = "Which model is this?";

const isTooLarge = (error: unknown) =>
  error instanceof ModelError &&
  error.status !== 429 &&
  (error.kind === "overflow" || error.status === 413 || TOO_LARGE.test(error.message));

function isVector(value: unknown): value is ArrayLike<number> {
  if (!Array.isArray(value) && !ArrayBuffer.isView(value)) return false;
  const numbers = value as number[];
  return numbers.length > 0 && numbers.every(Number.isFinite);
}

function checkVectors(vectors: unknown, count: number, id: string): ArrayLike<number>[] {
  const fits = Array.isArray(vectors) && vectors.length === count && vectors.every(isVector);
  if (fits && vectors.every(({ length }) => length === vectors[0]!.length)) return vectors;
  throw new ModelError("fatal", `${id} must give one list of numbers for each text, all of the same length.`);
}

async function sendOnce(backend: Backend, texts: string[], call: EmbeddingCall): Promise<ArrayLike<number>[]> {
  const { controller, unlink } = linkedController(call.signal);
  const timer = setTimeout(() => {
    controller.abort(new ModelError("fatal", `${backend.id} gave no vectors within ${TIMEOUT_MS / 1000} seconds.`));
  }, TIMEOUT_MS);
  try {
    const { vectors, tokens } = await unlessAborted(controller.signal, backend.send(texts, controller.signal));
    const inputTokens = tokens ?? estimateTokens(texts.join("\n"));
    const price = backend.usdPerMillionTokens;
    const cost = price === undefined ? {} : { costUsd: (inputTokens * price) / 1e6 };
    call.countCall(backend.id, { ...noUsage, inputTokens, ...cost });
    return checkVectors(vectors, texts.length, backend.id);
  } finally {
    clearTimeout(timer);
    unlink();
  }
}

async function sendWithRetries(backend: Backend, texts: string[], call: EmbeddingCall): Promise<ArrayLike<number>[]> {
  for (const delayMs of RETRY_DELAYS_MS) {
    try {
      return await sendOnce(backend, texts, call);
    } catch (error) {
      if (!(error instanceof ModelError) || error.kind !== "transient" || isTooLarge(error)) throw error;
      const waitMs = error.retryAfterMs ?? delayMs;
      if (waitMs > MAX_RETRY_AFTER_MS) throw error;
      await pause(waitMs, call.signal);
    }
  }
  return sendOnce(backend, texts, call);
}

/** Halves what the server finds too large: first the batch, then a single text. So one long passage blocks no others. */
async function embedBatch(backend: Backend, texts: string[], call: EmbeddingCall): Promise<ArrayLike<number>[]> {
  try {
    return await sendWithRetries(backend, texts, call);
  } catch (error) {
    if (!isTooLarge(error)) throw error;
    if (texts.length > 1) {
      const middle = Math.ceil(texts.length / 2);
      const first = await embedBatch(backend, texts.slice(0, middle), call);
      return [...first, ...(await embedBatch(backend, texts.slice(middle), call))];
    }
    const text = texts[0]!;
    if (text.length <= MIN_TEXT_LENGTH) throw error;
    return embedBatch(backend, [head(text, Math.ceil(text.length / 2))], call);
  }
}

/**
 * A function has no model's name, so it is told by its source and by one of its vectors. Only the places of that
 * vector's extremes count, because its last digits differ from run to run.
 */
async function fingerprint(source: string, backend: Backend, call: EmbeddingCall): Promise<string> {
  const vector = Array.from((await embedBatch(backend, [PROBE_TEXT], call))[0]!);
  const extremes = [Math.max(...vector), Math.min(...vector)].map((value) => vector.indexOf(value));
  return `function ${digest(`${source} ${vector.length} ${extremes}`)}`;
}

async function backendOf(spec: EmbeddingSpec, env: Env): Promise<Backend> {
  if (typeof spec === "function") return functionBackend(spec);
  return isAiSdkEmbedding(spec) ? aiSdkBackend(spec) : httpBackend(spec, env);
}

export async function createEmbeddingModel(spec: EmbeddingSpec, env: Env): Promise<EmbeddingModel> {
  const backend = await backendOf(spec, env);
  let { vectorSpace } = backend;
  return {
    async vectorSpace(call) {
      vectorSpace ??= await fingerprint(String(spec), backend, call);
      return vectorSpace;
    },
    async embed(texts, call) {
      const vectors: ArrayLike<number>[] = [];
      for (let start = 0; start < texts.length; start += backend.batchSize) {
        vectors.push(...(await embedBatch(backend, texts.slice(start, start + backend.batchSize), call)));
      }
      return vectors;
    },
  };
}
