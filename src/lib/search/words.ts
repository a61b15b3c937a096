import { stem } from "porter2";
import { head } from "../text.ts";

const UNSPACED = "\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}\\p{sc=Hangul}\\p{sc=Thai}";
const MAX_WORD = 32;
const MAX_QUERY_CHARS = 2000;
const MAX_QUERY_WORDS = 64;
/** Where an identifier such as `cancelBooking`, `HTTPServer` or `MSCU1234567` has a seam. */
const SEAM = /(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=\D)(?=\d)|(?<=\d)(?=\D)/;

/** English words that say nothing of a subject. They are indexed, and searched for only if a query has no others. */
const STOP_WORDS = new Set(
  `a about am an and any are as at be been being but by can could d did do does for from had has have he her him his how
   i if in into is it its ll m me my of on or our re s she should so some t than that the their them then there these
   they this those to us ve was we were what when where which who whom why will with would you your`.split(/\s+/),
);

let runs: RegExp | undefined;

/** Runs of letters and digits. One in a script without spaces, such as Chinese, is given as its characters. */
export function* runsOf(text: string): Generator<string | string[]> {
  // Compiled on first use: script classes are slow to build.
  runs ??= new RegExp(
    `((?:(?=[\\p{L}\\p{M}\\p{N}])[${UNSPACED}]){1,4096})|(?:(?![${UNSPACED}])[\\p{L}\\p{M}\\p{N}]){1,4096}`,
    "gu",
  );
  for (const [run, hasNoSpaces] of text.normalize("NFKC").matchAll(runs)) yield hasNoSpaces ? [...run] : run;
}

export const pairsOf = (characters: string[]): string[] =>
  characters.slice(1).map((character, index) => characters[index] + character);

export const foldWord = (run: string): string => head(run.toLowerCase(), MAX_WORD);

export interface Word {
  /** As it was written, in lower case. */
  text: string;
  /** What its other forms have in common. */
  stem: string;
  /** `pair`: two characters of a script without spaces. `part`: of an identifier, or a character of a pair. */
  kind: "word" | "stop" | "pair" | "part";
}

function toWord(run: string, kind: Word["kind"]): Word {
  const text = foldWord(run);
  if (STOP_WORDS.has(text)) return { text, stem: text, kind: "stop" };
  return { text, stem: /^[a-z]+$/.test(text) ? stem(text) : text, kind };
}

/** The words of a text, in order. With `characters`, also each character of a pair, so that one alone can be found. */
export function wordsOf(text: string, { characters = false } = {}): Word[] {
  const words: Word[] = [];
  for (const run of runsOf(text)) {
    if (typeof run === "string") {
      words.push(toWord(run, "word"));
      const parts = run.split(SEAM);
      if (parts.length > 1) words.push(...parts.filter((part) => part.length > 1).map((part) => toWord(part, "part")));
      continue;
    }
    for (const pair of run.length > 1 ? pairsOf(run) : run) words.push({ text: pair, stem: pair, kind: "pair" });
    if (characters && run.length > 1) for (const each of run) words.push({ text: each, stem: each, kind: "part" });
  }
  return words;
}

/** The words to search for, each stem once. A query has no operators. */
export function queryWords(query: string): Word[] {
  const words = wordsOf(head(query, MAX_QUERY_CHARS));
  const telling = words.filter(({ kind }) => kind !== "stop");
  const byStem = new Map((telling.length ? telling : words).map((word) => [word.stem, word]));
  return [...byStem.values()].slice(0, MAX_QUERY_WORDS);
}
