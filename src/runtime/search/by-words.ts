import type { Collection, PassageStore, TermQuery } from "../../core/passage-store.ts";
import { type Corpus, type CountedWord, mayBePrefix, prefixRarity, rarity, sum } from "../../lib/search/bm25.ts";
import type { Word } from "../../lib/search/words.ts";
import { stressedTerm } from "./passages.ts";

// Finds the passages that are worth scoring. It reads a bounded number of ids for each word, so its time does not grow
// with the collection.

const IDS_PER_QUERY = 1000;
const MAX_COMBINED_WORDS = 6;
/** About what BM25 adds for a word's second occurrence. */
const STRESS_WEIGHT = 0.4;

export interface PassageRef {
  collection: Collection;
  id: number;
}

/** Terms that a passage must have, or must not have. */
export interface TermFilter {
  all: string[];
  none: string[];
}

export interface WordMatches {
  words: CountedWord[];
  corpus: Corpus;
  /** The likeliest first. */
  candidates: PassageRef[];
}

/** The ids that one query gave, for each collection. */
type Matches = number[][];

const isCut = (ids: number[]) => ids.length === IDS_PER_QUERY;

/** If the ids were cut off, older passages are taken to match as often as these newer ones did. */
function estimateCount(ids: number[], { passages, lastPassage }: Collection): number {
  if (!isCut(ids)) return ids.length;
  const idsRead = Math.max(lastPassage, ids[0]!) - ids.at(-1)! + 1;
  return Math.max(ids.length, (passages * ids.length) / idsRead);
}

/** Which words each passage is known to have, and what they are worth. */
function createEvidence(collections: Collection[]) {
  const found = collections.map(() => new Map<number, { reasons: string[]; score: number }>());
  return {
    add(matches: Matches, reason: string, worth: number): void {
      for (const [at, ids] of matches.entries()) {
        for (const id of ids) {
          const passage = found[at]!.get(id) ?? { reasons: [], score: 0 };
          if (passage.reasons.includes(reason)) continue;
          passage.reasons.push(reason);
          passage.score += worth;
          found[at]!.set(id, passage);
        }
      }
    },
    ranked(): PassageRef[] {
      return collections
        .flatMap((collection, at) => [...found[at]!].map(([id, { score }]) => ({ collection, id, score })))
        .sort((a, b) => b.score - a.score || b.id - a.id);
    },
  };
}

export async function matchWords(
  store: Pick<PassageStore, "match">,
  collections: Collection[],
  queryWords: Word[],
  filter: TermFilter,
): Promise<WordMatches> {
  async function match(queries: TermQuery[]): Promise<Matches[]> {
    const filtered = queries.map((query) => ({ ...query, all: [...query.all, ...filter.all], none: filter.none }));
    const results = await Promise.all(collections.map(({ id }) => store.match(id, filtered, IDS_PER_QUERY)));
    return queries.map((_, at) => results.map((result) => result[at]!));
  }
  const count = (matches: Matches) => sum(matches.map((ids, at) => estimateCount(ids, collections[at]!)));
  const corpus = {
    passages: sum(collections.map(({ passages }) => passages)),
    length: sum(collections.map(({ length }) => length)),
  };
  const evidence = createEvidence(collections);
  const worth = (word: CountedWord) => rarity(word.passages, corpus);

  const plain = await match(queryWords.map(({ stem }) => ({ all: [stem] })));
  const words = queryWords.map((word, at) => ({ ...word, passages: count(plain[at]!), prefixPassages: 0 }));
  for (const [at, word] of words.entries()) evidence.add(plain[at]!, word.stem, worth(word));

  const prefixes = words.filter(mayBePrefix);
  const present = words.filter(({ passages }) => passages).sort((a, b) => a.passages - b.passages);
  const common = present.filter((word) => plain[words.indexOf(word)]!.some(isCut)).slice(0, MAX_COMBINED_WORDS);
  // A common word's ids were cut off, so older passages are reached through it together with the rarer words.
  const combinations = common.map((word) => [...new Set([present[0]!, ...common.slice(0, common.indexOf(word) + 1)])]);
  const combined = combinations.filter((each) => each.length > 1);
  const [byPrefix, stressed, together] = await Promise.all([
    match(prefixes.map(({ text }) => ({ all: [text], prefix: true }))),
    match(present.map(({ stem }) => ({ all: [stressedTerm(stem)] }))),
    match(combined.map((each) => ({ all: each.map(({ stem }) => stem) }))),
  ]);
  for (const [at, word] of prefixes.entries()) {
    word.prefixPassages = count(byPrefix[at]!);
    evidence.add(byPrefix[at]!, word.stem, prefixRarity(word, corpus));
  }
  for (const [at, word] of present.entries()) {
    evidence.add(stressed[at]!, word.stem, worth(word));
    evidence.add(stressed[at]!, stressedTerm(word.stem), STRESS_WEIGHT * worth(word));
  }
  for (const [at, each] of combined.entries())
    for (const word of each) evidence.add(together[at]!, word.stem, worth(word));
  return { words, corpus, candidates: evidence.ranked() };
}
