import type { Caller } from "./context.ts";
import type { Json } from "./json.ts";
import type { SearchHit } from "./session.ts";

/** Names an index. With no ids it is shared; otherwise it is deleted with its user or its session. */
export interface IndexName extends Caller {
  name: string;
}

/** The unit that a search finds. About 1,000 characters is a good size; only the first 8,000 are searched. */
export interface Passage {
  text: string;
  /** Its words count twice. */
  heading?: string;
  /** Comes back with a hit, and is not searched. */
  meta?: Json;
}

export interface IndexDocument {
  name: string;
  /** Any text that changes when the document does. */
  version: string;
  passages: Passage[];
}

export interface PassageHit extends Passage {
  /** The one of the given names that holds it. */
  scope: IndexName;
  document: string;
  /** Its place in the document, from 0. */
  position: number;
  /** Higher is better. It compares only with the other hits of one search. */
  score: number;
}

export interface Index {
  /** The version of each document, by name. */
  versions(): Promise<Map<string, string>>;
  /** Adds documents, or replaces those of the same names. Text that was there before keeps its vector. */
  put(documents: IndexDocument[]): Promise<void>;
  remove(names: string[]): Promise<void>;
  clear(): Promise<void>;
  size(): Promise<{ passages: number }>;
}

/** Who searches, such as a turn's `ctx`. The embedding of the query counts toward them. */
export type Searcher = Caller & { signal?: AbortSignal };

/** A passage of a session: part of a message, or the arguments of one tool call. */
export interface SessionPassage extends SearchHit {
  /** The place of its message or call in the entry `seq`. */
  index: number;
  turnId: string;
  /** The tool, for a call or a result. */
  tool?: string;
}

/**
 * Ranked search, by words and, if the agent has an `embedding`, by meaning. See `docs/search.md`.
 *
 * @example
 * const faq = { name: "faq" };
 * await host.indexes.open(faq).put([{ name: "fees", version: "1", passages: [{ text: "A berth costs 85 a day." }] }]);
 * const hits = await host.indexes.search("berth costs", [faq], { limit: 5 });
 */
export interface Indexes {
  /**
   * In a turn, pass its `ctx` as `turn`. Writes then fail with `conflict` once its session has been deleted.
   *
   * @example
   * const index = host.indexes.open({ name: "faq" });
   */
  open(name: IndexName, turn?: Caller & { sessionId: string }): Index;
  /**
   * The best passages of these indexes together. `limit` is 10 by default.
   *
   * @example
   * const hits = await host.indexes.search(query, [{ name: "faq" }], { limit: 5, caller: ctx });
   */
  search(query: string, names: IndexName[], options?: { limit?: number; caller?: Searcher }): Promise<PassageHit[]>;
  /**
   * The items of a list that match, best first. Each of an item's `fields` counts twice as much as the next. `cache` is
   * the index that keeps their texts and vectors, or gives it for each item. With `prune`, such an index loses the texts
   * that are not in this list.
   *
   * @example
   * const options = { fields: (port: Port) => [port.name, port.country], cache: { name: "ports" }, caller: ctx };
   * const [best] = await host.indexes.rank(query, ports, options);
   */
  rank<T>(
    query: string,
    items: readonly T[],
    options: {
      fields(item: T): string[];
      cache: IndexName | ((item: T) => IndexName);
      prune?: boolean;
      caller: Searcher & { sessionId: string };
    },
  ): Promise<T[]>;
  /**
   * The best passages of the caller's sessions, or of the session `within`, and those next to them.
   *
   * @example
   * const passages = await host.indexes.searchSessions("late fee", { caller: ctx, limit: 10 });
   */
  searchSessions(
    query: string,
    options: { caller: Searcher; limit?: number; within?: string; skip?(passage: SessionPassage): boolean },
  ): Promise<SessionPassage[]>;
}

/** Turns texts into vectors. */
export interface Embedder {
  /** Vectors are kept under this name, so it must change when the model or its number of dimensions does. */
  id(): Promise<string>;
  /** One vector for each text. The tokens count toward the caller. */
  embed(texts: string[], caller: Caller & { signal: AbortSignal }): Promise<ArrayLike<number>[]>;
}
