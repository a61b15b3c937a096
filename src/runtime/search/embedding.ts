import { LRUCache } from "lru-cache";
import type { Caller } from "../../core/context.ts";
import { messageOf } from "../../core/errors.ts";
import type { Embedder, Searcher } from "../../core/indexes.ts";
import type { Collection, PassageStore } from "../../core/passage-store.ts";
import type { Services } from "../../engine/run.ts";
import { unlessAborted } from "../../lib/abort.ts";
import { createKeyedQueue } from "../../lib/keyed-queue.ts";
import { toBytes, toSigns } from "../../lib/search/vectors.ts";
import { embeddedText, readPassage } from "./passages.ts";

const BATCH = 64;
const QUERY_TIMEOUT_MS = 10_000;
const BATCH_TIMEOUT_MS = 120_000;
/** After a failure, searches go by words for this long without asking the model. */
const PAUSE_MS = 5000;

export interface EmbeddingHost {
  services: Pick<Services, "logger" | "world">;
  closing: AbortSignal;
  embedder(): Embedder | undefined;
}

export interface QueryVector {
  model: string;
  vector: Float32Array;
}

/** Calls the embedding model. Nothing here rejects when that fails: it warns, and searches go by words. */
export interface Embedding {
  /** `undefined` if there is no model, or it fails. */
  ofQuery(query: string, caller: Searcher): Promise<QueryVector | undefined>;
  /** Gives a vector to each passage of the collection that has none. The tokens count toward `owner`. */
  catchUp(collection: Collection, owner: Caller): Promise<void>;
  /** Ends the pause that follows a failure. */
  resume(): void;
  warn(error: unknown): void;
  /** Waits for the runs of `catchUp`: one user's, or all. */
  settled(userId?: string): Promise<unknown>;
}

function checkVectors(vectors: ArrayLike<number>[], count: number): Float32Array[] {
  const checked = Array.isArray(vectors) ? vectors.map((vector) => Float32Array.from(vector ?? [])) : [];
  const isSound = (vector: Float32Array) => vector.length === checked[0]!.length && vector.every(Number.isFinite);
  if (checked.length === count && checked[0]!.length && checked.every(isSound)) return checked;
  throw new Error(`it must give ${count} lists of numbers, all of one length`);
}

export function createEmbedding(
  host: EmbeddingHost,
  store: Pick<PassageStore, "unembedded" | "addVectors">,
): Embedding {
  /** By collection and model: the passage up to which all have vectors. */
  const embeddedTo = new LRUCache<string, number>({ maxSize: 10_000, sizeCalculation: () => 1 });
  /** The runs of one collection follow one another, so that no text is embedded twice. */
  const queue = createKeyedQueue();
  /** Each run that has not ended, with its owner. */
  const runs = new Map<Promise<void>, Caller>();
  let pausedUntil = 0;

  const { logger, world } = host.services;
  const available = () => (world.now() < pausedUntil || host.closing.aborted ? undefined : host.embedder());

  function warn(error: unknown): void {
    if (!available()) return;
    pausedUntil = world.now() + PAUSE_MS;
    logger.warn({}, `The embedding failed, so searches go by words alone until it works again: ${messageOf(error)}`);
  }

  async function embed(embedder: Embedder, texts: string[], caller: Searcher, timeoutMs: number) {
    const signal = AbortSignal.any([caller.signal ?? host.closing, AbortSignal.timeout(timeoutMs)]);
    const { userId, sessionId } = caller;
    const model = await unlessAborted(signal, embedder.id());
    const vectors = await unlessAborted(signal, embedder.embed(texts, { userId, sessionId, signal }));
    return { model, vectors: checkVectors(vectors, texts.length) };
  }

  async function embedMissing({ id, lastPassage }: Collection, owner: Caller): Promise<void> {
    const embedder = available();
    if (!embedder) return;
    const model = await unlessAborted(host.closing, embedder.id());
    const place = `${id} ${model}`;
    for (let after = embeddedTo.get(place) ?? 0; after < lastPassage && available(); ) {
      const page = await store.unembedded(id, model, { after, limit: BATCH });
      const texts = new Map(page.map(({ hash, data }) => [hash, embeddedText(readPassage(data))]));
      const batch = [...texts].filter(([, text]) => text.trim());
      if (batch.length) {
        const { vectors } = await embed(
          embedder,
          batch.map(([, text]) => text),
          owner,
          BATCH_TIMEOUT_MS,
        );
        const rows = vectors.map((vector, at) => ({
          hash: batch[at]![0],
          signs: toSigns(vector),
          data: toBytes(vector),
        }));
        await store.addVectors(id, model, rows);
      }
      after = page.length < BATCH ? lastPassage : page.at(-1)!.id;
      embeddedTo.set(place, after);
    }
  }

  return {
    async ofQuery(query, caller) {
      const embedder = available();
      if (!embedder || !query.trim()) return undefined;
      try {
        const { model, vectors } = await embed(embedder, [embeddedText({ text: query })], caller, QUERY_TIMEOUT_MS);
        return { model, vector: vectors[0]! };
      } catch (error) {
        caller.signal?.throwIfAborted();
        warn(error);
        return undefined;
      }
    },

    async catchUp(collection, owner) {
      if (!available()) return;
      const run = queue.run(String(collection.id), () => embedMissing(collection, owner).catch(warn));
      runs.set(run, owner);
      await run;
      runs.delete(run);
    },

    resume() {
      pausedUntil = 0;
    },
    warn,
    settled(userId) {
      const awaited = [...runs].filter(([, owner]) => userId === undefined || owner.userId === userId);
      return Promise.all(awaited.map(([run]) => run));
    },
  };
}
