import { clip, type ToolContext } from "../../kit.ts";
import { foldLookAlikes, lineKey } from "./look-alikes.ts";

const LINES_AROUND = 3;
const MAX_LINES = 40;
const MAX_LINE_CHARS = 400;
const MAX_WORDS = 20;
const INVISIBLE = /[^\S \t\r\n]|\p{Cf}/gu;

/** Text to be changed is not in the file, or not in one place. `realLines` shows what is there. */
export class Miss extends Error {
  readonly realLines: string;

  constructor(message: string, realLines: string) {
    super(message);
    this.realLines = realLines;
  }
}

/** Runs `change`, and adds the real lines to the message of a miss, unless the model may not read the file. */
export async function showingRealLines<T>(path: string, ctx: ToolContext, change: () => Promise<T>): Promise<T> {
  try {
    return await change();
  } catch (error) {
    if (!(error instanceof Miss) || !(await ctx.mayCall("read_file", { path }))) throw error;
    throw new Error(`${error.message}\n${error.realLines}`);
  }
}

/** `count` lines from the index `start` and a few around them, numbered as `read_file` does. */
function numberedLines(lines: string[], start: number, count: number): string {
  const first = Math.max(0, start - LINES_AROUND);
  const shown = lines
    .slice(first, start + Math.min(count, MAX_LINES) + LINES_AROUND)
    .map((line, index) => `${first + index + 1}\t${clip(line, MAX_LINE_CHARS)}`)
    .join("\n");
  const codes = [...new Set(shown.match(INVISIBLE))].map(
    (each) => `U+${each.codePointAt(0)!.toString(16).toUpperCase().padStart(4, "0")}`,
  );
  return codes.length ? `${shown}\n[These lines hold characters that cannot be seen: ${codes.join(", ")}]` : shown;
}

/** The start at which most of `wanted`, by characters, equals the file's lines. */
function startByLines(lines: string[], wanted: string[]): { start: number; score: number } {
  const offsets = new Map(wanted.map((line, offset) => [lineKey(line), offset]));
  const scores = new Map<number, number>();
  let best = { start: 0, score: 0 };
  for (const [index, line] of lines.entries()) {
    const key = lineKey(line);
    const offset = offsets.get(key);
    if (offset === undefined) continue;
    const start = Math.max(0, index - offset);
    const score = (scores.get(start) ?? 0) + key.length;
    scores.set(start, score);
    if (score > best.score) best = { start, score };
  }
  return best;
}

/** The start at which a line has most of the words of the longest line of `wanted`. */
function startByWords(lines: string[], wanted: string[]): { start: number; score: number } {
  const longest = wanted.reduce((a, b) => (b.trim().length > a.trim().length ? b : a), "");
  const words = (foldLookAlikes(longest).match(/\p{Script=Han}{1,2}|[\p{L}\p{N}_]+/gu) ?? []).slice(0, MAX_WORDS);
  const offset = wanted.indexOf(longest);
  let best = { start: 0, score: 0 };
  for (const [index, line] of lines.entries()) {
    const score = words.reduce((sum, word) => sum + (line.includes(word) ? word.length : 0), 0);
    if (score > best.score) best = { start: Math.max(0, index - offset), score };
  }
  return best;
}

/** The lines of the file that are most like `wanted`, or its start if none is. */
export function closestLines(lines: string[], wanted: string[]): string {
  if (!lines.length) return "The file is empty.";
  const [byLines, byWords] = [startByLines(lines, wanted), startByWords(lines, wanted)];
  const { start, score } = byLines.score >= byWords.score ? byLines : byWords;
  if (!score) return `Nothing in the file is like it. It starts:\n${numberedLines(lines, 0, MAX_LINES / 2)}`;
  return `The closest lines are:\n${numberedLines(lines, start, wanted.length)}`;
}

/** The first few of several places that fit. */
export function candidateLines(lines: string[], starts: number[], count: number): string {
  const places = [...new Set(starts)].slice(0, 3).map((start) => numberedLines(lines, start, count));
  return `The first places are:\n${places.join("\n--\n")}`;
}
