import { clip } from "../../../kit.ts";
import { learnIndentation } from "../indentation.ts";
import { foldLookAlikes, lineKey } from "../look-alikes.ts";
import { candidateLines, closestLines, Miss } from "../miss.ts";
import type { Hunk } from "./parse.ts";

/** Replaces `count` lines from the index `start`. */
export interface Splice {
  start: number;
  count: number;
  added: string[];
}

/** Ways to compare lines, from the strictest. */
const COMPARISONS = [(line: string) => line, (line: string) => foldLookAlikes(line).trimEnd(), lineKey];

const oldLinesOf = (lines: Hunk["lines"]) => lines.filter(({ mark }) => mark !== "+").map(({ text }) => text);

/** Finds runs of lines in one file. */
function createFinder(lines: string[]) {
  const compared: string[][] = [];
  const linesAs = (level: number) => (compared[level] ??= lines.map(COMPARISONS[level]!));

  return {
    /** Every start from `from` on, by the strictest comparison that finds any. */
    runs(wanted: string[], from: number): { starts: number[]; isExact: boolean } {
      for (const [level, compare] of COMPARISONS.entries()) {
        const [have, want] = [linesAs(level), wanted.map(compare)];
        const starts: number[] = [];
        for (let start = from; start + want.length <= have.length; start++) {
          if (want.every((line, offset) => have[start + offset] === line)) starts.push(start);
        }
        if (starts.length) return { starts, isExact: level === 0 };
      }
      return { starts: [], isExact: false };
    },
    /** Models often give only the start of the line, as in `@@ class Ship` for `class Ship(Base):`. */
    anchor(text: string, from: number): number {
      const key = lineKey(text);
      const keys = linesAs(COMPARISONS.length - 1);
      const hasWords = (line: string) => {
        const at = line.indexOf(key);
        return at >= 0 && !(/\w$/.test(key) && /\w/.test(line[at + key.length] ?? ""));
      };
      const whole = keys.indexOf(key, from);
      return whole >= 0 ? whole : keys.findIndex((line, index) => index >= from && hasWords(line));
    },
  };
}

/** The changes of a hunk whose old lines are at `start`. Kept lines are left alone, so they stay as the file has them. */
function splicesOf(hunkLines: Hunk["lines"], start: number, indent: (line: string) => string): Splice[] {
  const splices: Splice[] = [];
  let at = start;
  for (const [index, { mark, text }] of hunkLines.entries()) {
    if (mark !== " " && (hunkLines[index - 1]?.mark ?? " ") === " ") splices.push({ start: at, count: 0, added: [] });
    if (mark === "+") splices.at(-1)!.added.push(indent(text));
    else at++;
    if (mark === "-") splices.at(-1)!.count++;
  }
  return splices;
}

/**
 * Where each hunk changes `lines`, in the order of the file. A hunk is looked for after the one before it. `notes` name
 * the hunks that fit in more than one place. Throws a `Miss` for one that does not fit.
 */
export function locateHunks(path: string, lines: string[], hunks: Hunk[]): { splices: Splice[]; notes: string[] } {
  const find = createFinder(lines);
  const notes: string[] = [];
  let cursor = 0;

  /** The index of the hunk's last `@@` line. */
  function anchorOf({ anchors }: Hunk, name: string): number | undefined {
    let found: number | undefined;
    for (const anchor of anchors) {
      const next = find.anchor(anchor, found === undefined ? cursor : found + 1);
      // Two hunks in one function both name it.
      found = next >= 0 ? next : find.anchor(anchor, 0);
      if (found < 0) throw new Miss(`${name}: no line is "${clip(anchor, 200)}".`, closestLines(lines, [anchor]));
    }
    return found;
  }

  function locate(hunk: Hunk, name: string): Splice[] {
    const anchor = anchorOf(hunk, name);
    let hunkLines = hunk.lines;
    if (!oldLinesOf(hunkLines).length) {
      return splicesOf(hunkLines, anchor === undefined || hunk.atEnd ? lines.length : anchor + 1, (line) => line);
    }
    const search = (from: number) => {
      const found = find.runs(oldLinesOf(hunkLines), from);
      const endsFile = found.starts.includes(lines.length - oldLinesOf(hunkLines).length);
      return hunk.atEnd && endsFile ? { ...found, starts: found.starts.slice(-1) } : found;
    };
    let found = search(Math.max(cursor, anchor ?? 0));
    // The last line end of a file is often written as one more, empty, line.
    const last = hunkLines.at(-1)!;
    if (!found.starts.length && last.mark !== "+" && last.text === "" && oldLinesOf(hunkLines).length > 1) {
      hunkLines = hunkLines.slice(0, -1);
      found = search(Math.max(cursor, anchor ?? 0));
    }
    const isInOrder = found.starts.length > 0;
    if (!isInOrder) found = search(anchor ?? 0);

    const wanted = oldLinesOf(hunkLines);
    const [start, another] = found.starts;
    const miss = (why: string) => new Miss(`${name}: ${why}.`, closestLines(lines, wanted));
    if (start === undefined) {
      throw miss(`its kept and removed lines are not in the file${anchor === undefined ? "" : " after its @@ line"}`);
    }
    if (another !== undefined && anchor === undefined) {
      if (!found.isExact || !isInOrder) {
        const message = `${name} fits in ${found.starts.length} places. Give more lines around it, or an @@ line.`;
        throw new Miss(message, candidateLines(lines, found.starts, wanted.length));
      }
      notes.push(`${name} was applied at line ${start + 1}. Its old lines were also at line ${another + 1}.`);
    }
    const indent = learnIndentation(wanted.map((line, offset) => [line, lines[start + offset]!]));
    if (!indent) throw miss("its lines are nested differently from the file's");
    const splices = splicesOf(hunkLines, start, indent);
    // The next hunk may repeat this one's last kept lines.
    const final = splices.at(-1);
    cursor = final ? final.start + final.count : start + wanted.length;
    return splices;
  }

  const splices = hunks.flatMap((hunk, index) => locate(hunk, `Hunk ${index + 1} of ${path}`));
  splices.sort((a, b) => a.start - b.start || Math.sign(a.count) - Math.sign(b.count));
  const overlap = splices.find(({ start, count }, index) => start + count > (splices[index + 1]?.start ?? Infinity));
  if (overlap) throw new Error(`Two hunks of ${path} change the lines from ${overlap.start + 1}. Join them.`);
  return { splices, notes };
}
