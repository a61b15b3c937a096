import stringWidth from "string-width";
import wrapAnsi from "wrap-ansi";

const CODES = {
  bold: [1, 22],
  dim: [2, 22],
  italic: [3, 23],
  underline: [4, 24],
  strike: [9, 29],
  red: [31, 39],
  green: [32, 39],
  yellow: [33, 39],
  cyan: [36, 39],
} as const;

/** A longer line, as in minified code, is slow to measure, so the terminal breaks it. */
const MAX_FOLDED_CHARS = 10_000;

export type Style = Record<keyof typeof CODES, (text: string) => string>;

export function createStyle(coloured: boolean): Style {
  const painters = Object.entries(CODES).map(([name, [on, off]]) => [
    name,
    (text: string) => (coloured ? text.replace(/[^\n]+/g, `\x1b[${on}m$&\x1b[${off}m`) : text),
  ]);
  return Object.fromEntries(painters);
}

/** Lines of at most `width` cells, broken between words where there are any. */
export function wrap(text: string, width: number): string[] {
  return wrapAnsi(text, Math.max(width, 4), { hard: true }).split("\n");
}

/** Lines of at most `width` cells, with every space kept. */
export function hardWrap(text: string, width: number): string[] {
  const line = text.replaceAll("\t", "    ");
  if (stringWidth(line) <= width) return [line];
  return wrapAnsi(line, Math.max(width, 4), { hard: true, trim: false, wordWrap: false }).split("\n");
}

/** The start of one line, within `width` cells. */
export function truncate(text: string, width: number): string {
  return stringWidth(text) <= width ? text : `${hardWrap(text, width - 1)[0]}…`;
}

/** Puts `first` before the first line, and as much space before the others. */
export function hangingIndent(first: string, lines: string[]): string[] {
  const gap = " ".repeat(stringWidth(first));
  return lines.map((line, index) => (index ? line && gap + line : first + line));
}

/** Breaks long lines, and indents their later rows so that none can pass for a line of its own. */
export function foldLines(lines: string[], width: number): string[] {
  return lines.flatMap((line) => {
    if (line.length > MAX_FOLDED_CHARS || stringWidth(line) <= width) return [line];
    return hardWrap(line, width - 4).map((row, index) => (index ? `    ${row}` : row));
  });
}
