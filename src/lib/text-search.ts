import { byScore, scoreTexts } from "./search/bm25.ts";
import { foldWord, pairsOf, runsOf } from "./search/words.ts";
import { head, tail } from "./text.ts";

const MATCHES_PER_TERM = 20;

function split(text: string, unspaced: (characters: string[]) => string[]): string[] {
  return [...new Set([...runsOf(text)].flatMap((run) => (typeof run === "string" ? [foldWord(run)] : unspaced(run))))];
}

/** Words; and for scripts without spaces, characters and their pairs, so that a two-character word is found. */
export function indexTerms(text: string): string[] {
  return split(text, (characters) => [...characters, ...pairsOf(characters)]);
}

/**
 * Splits a query into search terms. A query has no operators.
 *
 * @example
 * queryTerms("上海港 invoice"); // ["上海", "海港", "invoice"]
 */
export function queryTerms(query: string): string[] {
  return split(query, (characters) => (characters.length === 1 ? characters : pairsOf(characters)));
}

/** Where the stretch of `length` characters that holds the most of `terms` has its first one. */
function bestMatchAt(text: string, terms: string[], length: number): number {
  const found: { at: number; term: string }[] = [];
  for (const term of new Set(terms)) {
    let at = term ? text.indexOf(term) : -1;
    for (let count = 0; at >= 0 && count < MATCHES_PER_TERM; count++, at = text.indexOf(term, at + 1)) {
      found.push({ at, term });
    }
  }
  let best = { at: 0, score: 0 };
  for (const { at } of found.sort((a, b) => a.at - b.at)) {
    const inReach = found.filter((other) => other.at >= at && other.at + other.term.length <= at + length);
    const score = [...new Set(inReach.map(({ term }) => term))].join("").length;
    if (score > best.score) best = { at, score };
  }
  return best.at;
}

/**
 * About `length` characters of `text`, on one line, from where it holds the most of `terms`.
 *
 * @example
 * const shown = excerpt(article, queryTerms("late fee"), 300);
 */
export function excerpt(text: string, terms: string[], length: number): string {
  const lead = Math.floor(length / 3);
  const at = text.length > length ? bestMatchAt(text.normalize("NFKC").toLowerCase(), terms, length - lead) : 0;
  const rest = tail(text, Math.max(length, text.length - Math.max(0, at - lead)));
  const shown = head(rest, length);
  return `${rest.length < text.length ? "…" : ""}${shown.replace(/\s+/g, " ")}${shown.length < rest.length ? "…" : ""}`;
}

/**
 * The items that hold any of the query's words, best first by BM25; ties keep their order. Each of an item's `fields`
 * counts twice as much as the next.
 *
 * @example
 * const best = rankByWords("berth fees", pages, (page) => [page.title, page.body]);
 */
export function rankByWords<T>(query: string, items: readonly T[], fields: (item: T) => string[]): T[] {
  return byScore(items, scoreTexts(query, items.map(fields)));
}
