import type { Caller } from "../../core/context.ts";
import type { Passage } from "../../core/indexes.ts";
import type { Collection, PassageStore } from "../../core/passage-store.ts";
import { sum, wordScores } from "../../lib/search/bm25.ts";
import { meaningScores } from "../../lib/search/fusion.ts";
import { queryWords } from "../../lib/search/words.ts";
import type { MeaningSearch } from "./by-meaning.ts";
import { matchWords, type PassageRef, type TermFilter } from "./by-words.ts";
import type { QueryVector } from "./embedding.ts";
import { countPassage, readPassage } from "./passages.ts";

const MIN_SCORED = 100;
/** What a match in a neighbour is worth, by its distance: in a conversation, the answer often follows the words. */
const NEIGHBOUR_WEIGHTS = [0.6, 0.4];

export interface RankedPassage extends Passage {
  collection: Collection;
  id: number;
  document: string;
  position: number;
  score: number;
  /** It matches by itself, and not only through a neighbour. */
  matches: boolean;
}

export interface RankOptions {
  query: string;
  vector: QueryVector | undefined;
  limit: number;
  /** Lets the passages before and after one add to its score. */
  neighbours?: boolean;
  /** Narrows the search by words. `skip` must agree with it, because it does not narrow the search by meaning. */
  filter?: TermFilter;
  /** A skipped passage is no hit, and adds nothing to its neighbours. */
  skip?(passage: RankedPassage): boolean;
}

export interface SearchParts {
  store: Pick<PassageStore, "match" | "get">;
  meaning: MeaningSearch;
}

const refText = ({ collection, id }: PassageRef) => `${collection.id} ${id}`;

async function loadPassages({ store }: SearchParts, refs: PassageRef[], around: number): Promise<RankedPassage[]> {
  const passages: RankedPassage[] = [];
  for (const collection of new Set(refs.map((ref) => ref.collection))) {
    const ids = new Set(refs.filter((ref) => ref.collection === collection).map(({ id }) => id));
    for (const { data, ...place } of await store.get(collection.id, [...ids], around)) {
      passages.push({ ...readPassage(data), ...place, collection, score: 0, matches: false });
    }
  }
  return passages;
}

/** Each signal counts once for a passage: its own, or a neighbour's at a discount, whichever is greater. */
function withNeighbours(passages: RankedPassage[], signals: number[][]): number[][] {
  const placeOf = ({ collection, document, position }: RankedPassage, offset: number) =>
    `${collection.id} ${position + offset} ${document}`;
  const byPlace = new Map(passages.map((passage, at) => [placeOf(passage, 0), signals[at]!]));
  return passages.map((passage, at) => {
    let best = signals[at]!;
    for (const [distance, weight] of NEIGHBOUR_WEIGHTS.entries()) {
      for (const offset of [-distance - 1, distance + 1]) {
        const near = byPlace.get(placeOf(passage, offset));
        if (near) best = best.map((score, signal) => Math.max(score, weight * near[signal]!));
      }
    }
    return best;
  });
}

/**
 * The passages that were scored, best first. There are often more than `limit`. A score is the BM25 as a share of the
 * best one, plus the score by meaning, which is at most 1 as well.
 */
export async function rankPassages(
  parts: SearchParts,
  sources: { collection: Collection; owner: Caller }[],
  { query, vector, limit, neighbours, filter = { all: [], none: [] }, skip }: RankOptions,
): Promise<RankedPassage[]> {
  const collections = sources.map(({ collection }) => collection);
  const { words, corpus, candidates } = await matchWords(parts.store, collections, queryWords(query), filter);
  const near: (PassageRef & { cosine: number })[] = [];
  for (const { collection, owner } of sources) {
    const found = vector ? await parts.meaning.near(collection, owner, vector) : [];
    for (const { passage, cosine } of found) near.push({ collection, id: passage, cosine });
  }
  near.sort((a, b) => b.cosine - a.cosine);

  const count = Math.max(MIN_SCORED, 2 * limit);
  const refs = [...candidates.slice(0, count), ...near.slice(0, count)];
  const loaded = await loadPassages(parts, refs, neighbours ? NEIGHBOUR_WEIGHTS.length : 0);
  const passages = loaded.filter((passage) => !skip?.(passage));

  const cosineByRef = new Map(near.map((each) => [refText(each), each.cosine]));
  const cosines = passages.map((passage) => cosineByRef.get(refText(passage)));
  const byWords = passages.map((passage) => wordScores(words, countPassage(passage), corpus));
  const top = byWords.reduce((most, scores) => Math.max(most, sum(scores)), 0) || 1;
  const byMeaning = meaningScores(byWords.map(sum), cosines);
  const own = byWords.map((scores, at) => [...scores.map((score) => score / top), byMeaning[at]!]);
  const signals = neighbours ? withNeighbours(passages, own) : own;
  return passages
    .map((passage, at) => ({ ...passage, score: sum(signals[at]!), matches: sum(own[at]!) > 0 }))
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score || b.id - a.id);
}
