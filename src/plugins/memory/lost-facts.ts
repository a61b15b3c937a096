// A model that rewrites MEMORY.md may leave facts out. This file finds them by their words, and puts them back.
// When in doubt it keeps the fact: a fact that is said twice costs less than one that is lost.
import { queryTerms } from "../../kit.ts";
import { isFactLine } from "./facts.ts";
import { formatNote } from "./note-text.ts";
import { nonBlankLines } from "./notes.ts";

/** The share of a fact's words that a line must hold to be a rewording of it. */
const REWORDED_SHARE = 0.5;
/** The share of a fact's words that a note must hold to be about the same thing. */
const SAME_SUBJECT_SHARE = 0.4;
const MAX_REMOVALS_PER_NOTE = 3;

export const REMOVAL_PREFIX = "REMOVED:";
const REMOVAL = new RegExp(`^[-*\\s]*${REMOVAL_PREFIX}`);
/** A line that stands for facts which the model did not write out. */
const PLACEHOLDER =
  /\b(?:rest|others?|remaining|existing|previous|earlier|everything|facts)\b.{0,60}\b(?:unchanged|the same|as before|omitted)\b|(?:其余|其他|其它|原有|以上).{0,20}(?:不变|同上|省略)|^[-*\s([]*(?:\.{3}|…+|unchanged|同上)[.)\]\s]*$/i;
/** The model is told to leave these out. */
const CREDENTIAL = /(?:password|passcode|api key|密码|口令|密钥)\s*(?:is\b|[:：=是为])/i;

interface Fact {
  line: string;
  terms: string[];
}

interface Merge {
  /** The text that the model was asked to rewrite, the notes that it was to add, and its answer. */
  memory: string;
  notes: string[];
  answer: string;
  /** As YYYY-MM-DD. */
  today: string;
}

/** Words of one or two Latin letters say little. */
const termsOf = (line: string) =>
  [...new Set(queryTerms(formatNote(line)))].filter((term) => !/^[a-z]{1,2}$/.test(term));
const factsOf = (lines: string[]): Fact[] => lines.filter(isFactLine).map((line) => ({ line, terms: termsOf(line) }));

/** The share of `fact`'s words that `other` holds. */
function sharedWords(fact: Fact, other: Fact, weight = (_term: string) => 1): number {
  const total = (terms: string[]) => terms.reduce((sum, term) => sum + weight(term), 0);
  return total(fact.terms.filter((term) => other.terms.includes(term))) / (total(fact.terms) || 1);
}

/** The facts of `given` that `written` holds neither word for word nor in other words. */
function missingFacts(given: Fact[], written: Fact[]): Fact[] {
  const givenLines = new Set(given.map(({ line }) => formatNote(line)));
  const writtenLines = new Set(written.map(({ line }) => formatNote(line)));
  const counts = new Map<string, number>();
  for (const term of given.flatMap(({ terms }) => terms)) counts.set(term, (counts.get(term) ?? 0) + 1);
  // A word that many facts have does little to tell one from another.
  const rarity = (term: string) => 1 / counts.get(term)!;

  function isSaidBy(fact: Fact, other: Fact): boolean {
    // A copy of another fact may look much like this one.
    if (givenLines.has(formatNote(other.line))) return sharedWords(fact, other) === 1;
    const keepsNumbers = fact.terms.every((term) => !/\d/.test(term) || other.terms.includes(term));
    return keepsNumbers && sharedWords(fact, other, rarity) >= REWORDED_SHARE;
  }
  return given.filter(
    (fact) => !writtenLines.has(formatNote(fact.line)) && !written.some((each) => isSaidBy(fact, each)),
  );
}

/** Each note overrides at most one of the missing facts before it: the one that is most like it. */
function overriddenFacts(missing: Fact[], given: Fact[], notes: Fact[]): Set<Fact> {
  const overridden = new Set<Fact>();
  for (const note of notes.filter((each) => !missing.includes(each))) {
    const [closest] = missing
      .filter((fact) => !overridden.has(fact) && given.indexOf(fact) < given.indexOf(note))
      .sort((a, b) => sharedWords(b, note) - sharedWords(a, note));
    if (closest && sharedWords(closest, note) >= SAME_SUBJECT_SHARE) overridden.add(closest);
  }
  return overridden;
}

function hasOnlyPastDates({ line }: Fact, today: string): boolean {
  // A date at the start says when the fact was written down, not when it ends.
  const dates = formatNote(line)
    .replace(/^[-\s[(]*\d{4}-\d\d-\d\d/, "")
    .match(/\d{4}-\d\d-\d\d/g);
  return dates?.every((date) => date < today) ?? false;
}

/** Puts each lost line after the nearest line that came before it and is still there. A lost note goes last. */
function withLostLines(written: string[], memory: string[], lost: string[]): string[] {
  const lines = [...written];
  let position = 0;
  for (const line of memory) {
    if (lost.includes(line)) lines.splice(position++, 0, line);
    else if (lines.includes(line)) position = lines.indexOf(line) + 1;
  }
  return [...lines, ...lost.filter((line) => !memory.includes(line))];
}

/** The new text of the file, and how many facts had to be put back into the model's answer. */
export function restoreLostFacts({ memory, notes, answer, today }: Merge): { text: string; restored: number } {
  const memoryLines = nonBlankLines(memory.replaceAll("\r", ""));
  const answerLines = answer.split("\n");
  const written = answerLines.filter((line) => !REMOVAL.test(line) && !line.startsWith("```"));
  const [oldFacts, newFacts] = [factsOf(memoryLines), factsOf(notes)];
  const given = [...oldFacts, ...newFacts];
  const missing = missingFacts(given, factsOf(written)).filter(({ line }) => !CREDENTIAL.test(line));

  const removals = answerLines
    .filter((line) => REMOVAL.test(line))
    .slice(0, notes.length * MAX_REMOVALS_PER_NOTE)
    .map((line) => formatNote(line.replace(REMOVAL, "")));
  const overridden = overriddenFacts(missing, given, newFacts);
  const unexplained = missing.filter((fact) => !overridden.has(fact) && !removals.includes(formatNote(fact.line)));
  const lost = unexplained.filter((fact) => !hasOnlyPastDates(fact, today));

  // If the answer leaves out most of the file, the model did not rewrite it, and no fact counts as removed on purpose.
  const skipped = oldFacts.filter((fact) => unexplained.includes(fact)).length;
  const skipsMost = skipped * 2 > oldFacts.length && (lost.length > 0 || skipped > MAX_REMOVALS_PER_NOTE);
  const hasPlaceholder = written.some((line) => PLACEHOLDER.test(line) && !given.some((fact) => fact.line === line));
  if (skipsMost || hasPlaceholder) {
    const added = notes.filter((note) => !memoryLines.includes(note) && !CREDENTIAL.test(note));
    return { text: [memory.replaceAll("\r", "").trim(), ...added].join("\n").trim(), restored: missing.length };
  }
  const lines = withLostLines(
    written,
    memoryLines,
    lost.map(({ line }) => line),
  );
  return { text: lines.join("\n").trim(), restored: lost.length };
}
