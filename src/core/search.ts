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

/** A query is only ever words: it has no operators. */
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
