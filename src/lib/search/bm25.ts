import { queryWords, type Word, wordsOf } from "./words.ts";

// BM25's usual constants: how soon repeats of a word stop adding, and how much a long text is held back.
const K1 = 1.2;
const B = 0.75;
/** What a word that only starts with the query's word is worth, beside the word itself. */
const PREFIX_WEIGHT = 0.5;
const MIN_PREFIX = 3;
/** A word that this many passages have is taken to be whole, and not the start of another. */
const KNOWN_WORD_PASSAGES = 5;

export interface WordCounts {
  /** How often each stem occurs, with the weight of its field. */
  stems: Map<string, number>;
  /** The words as they were written. */
  written: Set<string>;
  length: number;
}

/** Each field counts twice as much as the next. The second, or the only one, counts once. */
export function countWords(fields: string[]): WordCounts {
  const counts: WordCounts = { stems: new Map(), written: new Set(), length: 0 };
  for (const [place, field] of fields.entries()) {
    const weight = fields.length > 1 ? 2 / 2 ** place : 1;
    for (const { text, stem, kind } of wordsOf(field, { characters: true })) {
      counts.stems.set(stem, (counts.stems.get(stem) ?? 0) + weight);
      counts.written.add(text);
      if (kind === "word" || kind === "pair") counts.length++;
    }
  }
  return counts;
}

/** A word of a query, with how many passages have it, and how many have a word that starts with it. */
export interface CountedWord extends Word {
  passages: number;
  prefixPassages: number;
}

export interface Corpus {
  passages: number;
  /** The sum of their lengths. */
  length: number;
}

export const mayBePrefix = ({ text, kind, passages }: CountedWord): boolean =>
  kind === "word" && text.length >= MIN_PREFIX && passages < KNOWN_WORD_PASSAGES;

/** The inverse document frequency of a word that `passages` passages have. */
export const rarity = (passages: number, corpus: Corpus): number =>
  Math.log(1 + (Math.max(0, corpus.passages - passages) + 0.5) / (passages + 0.5));

export const prefixRarity = (word: CountedWord, corpus: Corpus): number =>
  PREFIX_WEIGHT * rarity(Math.max(word.passages, word.prefixPassages), corpus);

function hasPrefix({ written }: WordCounts, prefix: string): boolean {
  for (const text of written) if (text.startsWith(prefix)) return true;
  return false;
}

/** What each word of the query adds to a passage's score. */
export function wordScores(words: CountedWord[], counts: WordCounts, corpus: Corpus): number[] {
  const relativeLength = corpus.length ? (counts.length * corpus.passages) / corpus.length : 1;
  const saturate = (count: number) => (count * (K1 + 1)) / (count + K1 * (1 - B + B * relativeLength));
  return words.map((word) => {
    const count = counts.stems.get(word.stem);
    if (count) return rarity(word.passages, corpus) * saturate(count);
    return word.prefixPassages && hasPrefix(counts, word.text) ? prefixRarity(word, corpus) * saturate(1) : 0;
  });
}

export const sum = (numbers: number[]): number => numbers.reduce((total, each) => total + each, 0);

/** The score of each of a list of texts, which are given as their fields. It is 0 if no word matches. */
export function scoreTexts(query: string, texts: string[][]): number[] {
  const counted = texts.map(countWords);
  const corpus = { passages: counted.length, length: sum(counted.map(({ length }) => length)) };
  const words = queryWords(query).map((each) => {
    const word = { ...each, passages: counted.filter(({ stems }) => stems.has(each.stem)).length, prefixPassages: 0 };
    if (mayBePrefix(word)) word.prefixPassages = counted.filter((counts) => hasPrefix(counts, word.text)).length;
    return word;
  });
  return counted.map((counts) => sum(wordScores(words, counts, corpus)));
}

/** The items that score above 0, best first. Ties keep their order. */
export function byScore<T>(items: readonly T[], scores: number[]): T[] {
  return items
    .map((item, index) => ({ item, score: scores[index]! }))
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score)
    .map(({ item }) => item);
}
