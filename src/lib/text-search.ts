import { head, tail } from "./text.ts";

const UNSPACED = "\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}\\p{sc=Hangul}\\p{sc=Thai}";
const MAX_TERM = 32;
let runs: RegExp | undefined;

const fold = (text: string) => text.normalize("NFKC").toLowerCase();

function split(text: string, unspaced: (characters: string[]) => string[]): string[] {
  // Compiled on first use: script classes are slow to build.
  runs ??= new RegExp(
    `((?:(?=[\\p{L}\\p{M}\\p{N}])[${UNSPACED}]){1,4096})|(?:(?![${UNSPACED}])[\\p{L}\\p{M}\\p{N}]){1,4096}`,
    "gu",
  );
  const terms = new Set<string>();
  for (const [run, hasNoSpaces] of fold(text).matchAll(runs)) {
    for (const term of hasNoSpaces ? unspaced([...run]) : [head(run, MAX_TERM)]) terms.add(term);
  }
  return [...terms];
}

const pairs = (characters: string[]) => characters.slice(1).map((character, index) => characters[index] + character);

/** Words; and for scripts without spaces, characters and their pairs, so that a two-character word is found. */
export function indexTerms(text: string): string[] {
  return split(text, (characters) => [...characters, ...pairs(characters)]);
}

/** Splits a query into search terms. A query has no operators. */
export function queryTerms(query: string): string[] {
  return split(query, (characters) => (characters.length === 1 ? characters : pairs(characters)));
}

/** About `length` characters of `text` around the first of `terms` that it holds, on one line. */
export function excerpt(text: string, terms: string[], length: number): string {
  const folded = fold(text);
  const at = terms.map((term) => folded.indexOf(term)).find((index) => index >= 0) ?? 0;
  const rest = tail(text, text.length - Math.max(0, at - Math.floor(length / 3)));
  const shown = head(rest, length);
  return `${rest.length < text.length ? "…" : ""}${shown.replace(/\s+/g, " ")}${shown.length < rest.length ? "…" : ""}`;
}

const FILLERS = new Set("a an and are for how in is it me my of on or that the this to what with".split(" "));
const MOST_RANKED_TERMS = 64;

/** Enough of a word that its other forms start with it. */
const stem = (word: string) => word.replace(/(?<=[a-z]{4})(?:ing|ed|ies|es|e|y)$|(?<=[a-z]{3})s$/, "");

const splitCamelCase = (text: string) => text.replace(/([a-z])([A-Z])/g, "$1 $2");

/** 1 if `text` holds the term as a word, less if it only starts one. Unspaced scripts match anywhere. */
function matcher(term: string): (text: string) => number {
  if (!/^[a-z\d]+$/.test(term)) return (text) => (text.includes(term) ? 1 : 0);
  const word = new RegExp(`(?<![a-z\\d])${term}(?![a-z\\d])`);
  const start = term.length > 2 ? new RegExp(`(?<![a-z\\d])${stem(term)}`) : word;
  return (text) => (start.test(text) ? (word.test(text) ? 1 : 0.7) : 0);
}

/**
 * The items that hold any of the query's words, best first; ties keep their order. A rare word counts for more, and
 * each of an item's `fields` counts twice as much as the next.
 *
 * @example
 * const best = rankByWords("berth fees", pages, (page) => [page.title, page.body]);
 */
export function rankByWords<T>(query: string, items: readonly T[], fields: (item: T) => string[]): T[] {
  const terms = queryTerms(`${query} ${splitCamelCase(query)}`).slice(0, MOST_RANKED_TERMS);
  const telling = terms.filter((term) => !FILLERS.has(term));
  const entries = items.map((item) => ({
    item,
    score: 0,
    texts: fields(item).map((text) => fold(/[a-z][A-Z]/.test(text) ? `${text} ${splitCamelCase(text)}` : text)),
  }));
  for (const match of (telling.length ? telling : terms).map(matcher)) {
    const weights = entries.map(({ texts }) => texts.reduce((sum, text, place) => sum + match(text) / 2 ** place, 0));
    const rarity = Math.log(1 + items.length / (weights.filter(Boolean).length || 1));
    for (const [index, entry] of entries.entries()) entry.score += weights[index]! * rarity;
  }
  return entries
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score)
    .map(({ item }) => item);
}
