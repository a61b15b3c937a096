import type { Passage } from "../../core/indexes.ts";
import type { NewPassage } from "../../core/passage-store.ts";
import { digest } from "../../lib/digest.ts";
import { countWords, type WordCounts } from "../../lib/search/bm25.ts";
import { head } from "../../lib/text.ts";

// How a passage is written for the store. A word has no `_`, so the terms that start with one are free for marks.

const SEARCHED_CHARS = 8000;
const EMBEDDED_CHARS = 2000;

/** Marks a passage that has the stem twice, or in its heading. */
export const stressedTerm = (stem: string): string => `_s${stem}`;
/** Marks the passages of one session. */
export const documentTerm = (name: string): string => `_d${digest(name)}`;

export const countPassage = ({ heading = "", text }: Passage): WordCounts =>
  countWords([head(heading, SEARCHED_CHARS), head(text, SEARCHED_CHARS)]);

export const embeddedText = ({ heading, text }: Passage): string =>
  head(heading ? `${heading}\n${text}` : text, EMBEDDED_CHARS).toWellFormed();

export const hashOf = (passage: Passage): string => digest(embeddedText(passage), 20);

export const readPassage = (data: string): Passage => JSON.parse(data);

export function toStoredPassage({ text, heading, meta }: Passage, marks: string[] = []): NewPassage {
  const passage = { text, heading, meta };
  const { stems, written, length } = countPassage(passage);
  // The written forms are for prefixes: "shippi" starts "shipping", and not its stem.
  const terms = new Set([...marks, ...stems.keys(), ...written]);
  for (const [stem, count] of stems) if (count > 1) terms.add(stressedTerm(stem));
  return { terms: [...terms], length, hash: hashOf(passage), data: JSON.stringify(passage) };
}
