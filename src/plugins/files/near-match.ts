import { indentOf, learnIndentation } from "./indentation.ts";
import { foldLookAlikes, keepRealCharacters, lineKey } from "./look-alikes.ts";
import { candidateLines, closestLines, Miss } from "./miss.ts";

const MAX_PLACES = 3;

/** A place that looks like the wanted text: the index of its first line, and its own part of each line. */
interface Place {
  start: number;
  pieces: string[];
}

/** The part of `line` that is at `from` to `to` once it is folded. */
function unfolded(line: string, from: number, to: number): string {
  if (line.normalize("NFC") === line) return line.slice(from, to);
  let piece = "";
  let at = 0;
  for (const { segment } of new Intl.Segmenter().segment(line)) {
    if (at >= to) break;
    if (at >= from) piece += segment;
    at += segment.normalize("NFC").length;
  }
  return piece;
}

/** Places that differ from `wanted` only by characters that look alike. */
function findLookAlikes(lines: string[], wanted: string[]): Place[] {
  const text = foldLookAlikes(lines.join("\n"));
  const folded = wanted.map(foldLookAlikes);
  const sought = folded.join("\n");
  const places: Place[] = [];
  for (let at = text.indexOf(sought); at >= 0 && places.length < MAX_PLACES; at = text.indexOf(sought, at + 1)) {
    const linesBefore = text.slice(0, at).split("\n");
    const start = linesBefore.length - 1;
    const pieces = folded.map(({ length }, offset) => {
      const from = offset === 0 ? linesBefore[start]!.length : 0;
      return unfolded(lines[start + offset]!, from, from + length);
    });
    places.push({ start, pieces });
  }
  return places;
}

/**
 * Places that also differ in indentation and trailing spaces. As in an exact match, the first line may be the end of the
 * file's line, and the last may be the start of one.
 */
function findReindented(lines: string[], wanted: string[]): Place[] {
  const [keys, wantedKeys] = [lines.map(lineKey), wanted.map(lineKey)];
  const last = wanted.length - 1;
  const mayStartInLine = last > 0 && !indentOf(wanted[0]!);
  const mayEndInLine = wanted[last] === wanted[last]!.trimEnd();

  function fits(key: string, offset: number): boolean {
    const wantedKey = wantedKeys[offset]!;
    if (offset === 0 && mayStartInLine) return key.endsWith(wantedKey);
    return offset === last && mayEndInLine ? key.startsWith(wantedKey) : key === wantedKey;
  }

  function pieceOf(index: number, offset: number): string {
    const line = lines[index]!;
    const { length } = wantedKeys[offset]!;
    const indent = indentOf(line).length;
    if (offset === last && mayEndInLine) return length ? unfolded(line, 0, indent + length) : "";
    if (offset === 0 && mayStartInLine) return unfolded(line, indent + keys[index]!.length - length, Infinity);
    return line;
  }

  const places: Place[] = [];
  for (let start = 0; start + last < lines.length && places.length < MAX_PLACES; start++) {
    if (!wanted.every((_, offset) => fits(keys[start + offset]!, offset))) continue;
    places.push({ start, pieces: wanted.map((_, offset) => pieceOf(start + offset, offset)) });
  }
  return places;
}

/** Both texts with the indentation that the file has at `place`, or `undefined` if it nests the lines differently. */
function reindented(lines: string[], { start, pieces }: Place, wanted: string[], replacement: string[]) {
  const pairs = wanted.map((line, offset): [string, string] => [line, lines[start + offset]!]);
  if (indentOf(wanted[0]!)) {
    const indent = learnIndentation(pairs);
    return indent && [wanted.map(indent), replacement.map(indent)];
  }
  // The match starts after the first line's indentation. That line tells something only if the whole block was moved left.
  const isWholeLine = pieces[0] === lines[start]!.trimStart();
  const indent = (isWholeLine && learnIndentation(pairs)) || learnIndentation(pairs.slice(1));
  return indent && [wanted, replacement].map(([first = "", ...rest]) => [first, ...rest.map(indent)]);
}

/**
 * For an `oldText` that is not in `text`: the one place that looks like it, and `newText` in the manner of that place.
 * Throws a `Miss` if there is no such place, or several. All three have `\n` line ends.
 */
export async function findNearMatch(text: string, oldText: string, newText: string) {
  const lines = text.split("\n");
  const wanted = oldText.split("\n");
  const miss = (hint: string) =>
    new Miss(
      `old_string is not in the file. ${hint}Copy the text exactly, without line numbers.`,
      closestLines(lines.at(-1) ? lines : lines.slice(0, -1), wanted),
    );
  if (!oldText.trim()) throw miss("");

  const lookAlikes = findLookAlikes(lines, wanted);
  const [place, ...others] = lookAlikes.length ? lookAlikes : findReindented(lines, wanted);
  if (!place) {
    const withoutSpaces = (each: string) => each.replace(/\s+/g, "");
    const differsInSpaces = withoutSpaces(text).includes(withoutSpaces(oldText));
    throw miss(differsInSpaces ? "Its spaces or line breaks differ from the file's. " : "");
  }
  if (others.length) {
    const starts = [place, ...others].map(({ start }) => start);
    throw new Miss(
      "old_string is not in the file, and several places differ from it only in spaces or quotes. Copy one exactly, with more of the text around it.",
      candidateLines(lines, starts, wanted.length),
    );
  }

  const real = place.pieces.join("\n");
  if (real === newText) throw miss("The file already has new_string there. ");
  const texts = [wanted, newText.split("\n")] as const;
  const indented = lookAlikes.length ? texts : reindented(lines, place, ...texts);
  if (!indented) throw miss("Its lines are nested differently from the file's. ");
  const replacement = await keepRealCharacters(indented[0]!.join("\n"), real, indented[1]!.join("\n"));
  if (replacement === real) throw miss("The file already has new_string there. ");
  return { old_string: real, new_string: replacement, line: place.start + 1 };
}
