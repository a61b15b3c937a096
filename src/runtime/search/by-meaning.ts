import { LRUCache } from "lru-cache";
import type { Caller } from "../../core/context.ts";
import type { Collection, PassageStore } from "../../core/passage-store.ts";
import { waitAtMost } from "../../lib/abort.ts";
import { cosine, nearestBySigns, type SignBlock, toSignBlock } from "../../lib/search/vectors.ts";
import type { Embedding, QueryVector } from "./embedding.ts";

/** How many vectors are compared in full. A collection with no more is searched exactly. */
const COMPARED_VECTORS = 400;
const SIGNS_PER_PAGE = 2000;
const CACHED_SIGN_BYTES = 128 * 1024 * 1024;
const HASH_BYTES = 48;
/** How long a search waits for passages that have no vector yet. The rest are embedded in the background. */
const CATCH_UP_WAIT_MS = 3000;

interface Signs {
  blocks: SignBlock[];
  lastVector: number;
}

export interface NearPassage {
  hash: string;
  passage: number;
  cosine: number;
}

export interface MeaningSearch {
  /** The passages nearest to the query, in no order; with `hashes`, those that have these. */
  near(collection: Collection, owner: Caller, query: QueryVector, hashes?: string[]): Promise<NearPassage[]>;
}

export function createMeaningSearch(
  store: Pick<PassageStore, "signs" | "vectors">,
  embedding: Embedding,
): MeaningSearch {
  const cache = new LRUCache<string, Signs>({
    maxSize: CACHED_SIGN_BYTES,
    sizeCalculation: ({ blocks }) =>
      blocks.reduce((bytes, { hashes, signs }) => bytes + signs.byteLength + hashes.length * HASH_BYTES, 1000),
  });

  /** Reads only the signs that were added since the last search. */
  async function loadSigns(id: number, model: string): Promise<SignBlock[]> {
    const cached = cache.get(`${id} ${model}`);
    const signs = { blocks: [...(cached?.blocks ?? [])], lastVector: cached?.lastVector ?? 0 };
    for (let isFull = true; isFull; ) {
      const page = await store.signs(id, model, { after: signs.lastVector, limit: SIGNS_PER_PAGE });
      if (!page.length) break;
      signs.blocks.push(toSignBlock(page));
      signs.lastVector = page.at(-1)!.id;
      isFull = page.length === SIGNS_PER_PAGE;
    }
    cache.set(`${id} ${model}`, signs);
    return signs.blocks;
  }

  async function nearestVectors(id: number, { model, vector }: QueryVector) {
    async function read() {
      const hashes = [...new Set(nearestBySigns(await loadSigns(id, model), vector, COMPARED_VECTORS))];
      return { asked: hashes.length, vectors: await store.vectors(id, model, hashes) };
    }
    const { asked, vectors } = await read();
    if (vectors.length >= asked / 2) return vectors;
    // The cache still has the signs of vectors that were removed.
    cache.delete(`${id} ${model}`);
    return (await read()).vectors;
  }

  return {
    async near(collection, owner, query, hashes) {
      await waitAtMost(CATCH_UP_WAIT_MS, embedding.catchUp(collection, owner));
      const vectors = hashes
        ? await store.vectors(collection.id, query.model, hashes)
        : await nearestVectors(collection.id, query);
      const misfit = vectors.find(({ data }) => data.length !== query.vector.length);
      if (misfit) {
        embedding.warn(
          `it gives ${query.vector.length} dimensions, and gave ${misfit.data.length} under the same name`,
        );
        return [];
      }
      return vectors.map(({ hash, passage, data }) => ({ hash, passage, cosine: cosine(query.vector, data) }));
    },
  };
}
