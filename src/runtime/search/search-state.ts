import type { Caller } from "../../core/context.ts";
import type { IndexName } from "../../core/indexes.ts";
import type { CollectionKey, PassageStore } from "../../core/passage-store.ts";
import type { SessionKey, Store } from "../../core/store.ts";
import { digest } from "../../lib/digest.ts";
import { createMemoryPassages } from "../../lib/search/memory-passages.ts";
import { createMeaningSearch, type MeaningSearch } from "./by-meaning.ts";
import { createEmbedding, type Embedding, type EmbeddingHost } from "./embedding.ts";

/** What the searches of one agent in one process share. */
export interface SearchState {
  /** The store's `passages`. If it has none, plugins' indexes are kept in memory, and sessions are not kept at all. */
  store: Omit<PassageStore, "behind" | "append">;
  embedding: Embedding;
  meaning: MeaningSearch;
}

export function createSearchState(given: Store, host: EmbeddingHost): SearchState {
  const store = given.passages ?? createMemoryPassages((key) => given.get(key));
  const embedding = createEmbedding(host, store);
  return { store, embedding, meaning: createMeaningSearch(store, embedding) };
}

const sessionPrefix = (sessionId: string) => `session:${digest(sessionId, 32)}:`;

export function collectionKeyOf(agent: string, { userId = "", sessionId, name }: IndexName): CollectionKey {
  return { agent, userId, name: (sessionId === undefined ? "plugin:" : sessionPrefix(sessionId)) + name };
}

/** Who pays for a collection's vectors. */
export const ownerOf = ({ userId }: CollectionKey): Caller => ({ userId: userId || undefined });

/** Drops the indexes of a user, or only those of one session. */
export async function dropIndexes(
  { store }: SearchState,
  { agent, userId, sessionId }: Omit<SessionKey, "sessionId"> & { sessionId?: string },
): Promise<void> {
  const prefix = sessionId === undefined ? "" : sessionPrefix(sessionId);
  for (const key of await store.list(agent, userId)) if (key.name.startsWith(prefix)) await store.drop(key);
}
