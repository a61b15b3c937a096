// A PDF holds pieces of text at positions. Lines and tables are found from the positions.
import { markdownTable, type Row } from "./table.ts";

export interface Piece {
  text: string;
  left: number;
  right: number;
  /** The baseline, from the top of the page. */
  y: number;
  size: number;
}

/** Distances, in units of the font's size. */
const GAP = { word: 0.15, cell: 1, line: 0.6, wrap: 1.6, paragraph: 1.9, table: 4, tallestCell: 12 };
const NUMBER = /^[\d\p{P}\p{S}\s]+$/u;
const LIST_MARK = /^([•◦▪●○■·*\-–\uf000-\uf8ff]|\(?\w{1,2}[.)])$/;
const CHINESE = /[\p{Script=Han}\u3000-\u303f\uff00-\uffef]/u;

interface Cell extends Piece {
  /** The baseline of its last line. */
  bottom: number;
}

/** The cells of one line or of one row of a table, from left to right. Running text has one. */
type Line = [Cell, ...Cell[]];

const topOf = (line: Line) => Math.min(...line.map(({ y }) => y));
const bottomOf = (line: Line) => Math.max(...line.map(({ bottom }) => bottom));
const needsSpace = (before: string, after: string) => !(CHINESE.test(before.slice(-1)) && CHINESE.test(after[0]!));

function joinPieces(pieces: Piece[]): Line {
  const [first, ...rest] = pieces.sort((a, b) => a.left - b.left);
  const line: Line = [{ ...first!, bottom: first!.y }];
  for (const [index, piece] of rest.entries()) {
    const previous = pieces[index]!;
    // A font with no bold face is made bold by drawing it twice.
    if (piece.text === previous.text && piece.left - previous.left < GAP.word * piece.size) continue;
    const cell = line.at(-1)!;
    const gap = (piece.left - cell.right) / piece.size;
    if (gap > GAP.cell && !(line.length === 1 && LIST_MARK.test(cell.text))) {
      line.push({ ...piece, bottom: piece.y });
      continue;
    }
    cell.text += (gap > GAP.word && needsSpace(cell.text, piece.text) ? " " : "") + piece.text;
    cell.right = piece.right;
  }
  return line;
}

/** Lines stay in the order of the file, which keeps the columns of an article apart. */
function linesOf(pieces: Piece[]): Line[] {
  const lines: Piece[][] = [];
  for (const piece of pieces) {
    const line = lines.at(-1);
    const start = line?.[0];
    if (start && Math.abs(piece.y - start.y) < GAP.line * Math.max(piece.size, start.size)) line.push(piece);
    else lines.push([piece]);
  }
  return lines.map(joinPieces);
}

/** Whether `lower` may be the next line of `upper`'s text. A number under a number is another row's. */
function isWrapOf(upper: Cell, lower: Cell): boolean {
  const drop = (lower.y - upper.bottom) / lower.size;
  const overlaps = lower.left < upper.right && upper.left < lower.right;
  return drop > 0 && drop < GAP.wrap && overlaps && !NUMBER.test(upper.text);
}

const joinWrap = (upper: Cell, lower: Cell): Cell => ({
  ...upper,
  text: upper.text + (needsSpace(upper.text, lower.text) ? " " : "") + lower.text,
  left: Math.min(upper.left, lower.left),
  right: Math.max(upper.right, lower.right),
  bottom: lower.bottom,
});

/** Whether `cell` is to the right of `row`, and starts no lower than it. */
function isNextCell(row: Line, cell: Cell): boolean {
  const isBeside = cell.left > row.at(-1)!.right && cell.y - bottomOf(row) < GAP.line * cell.size;
  return isBeside && topOf(row) - cell.y < GAP.tallestCell * cell.size;
}

/** The last of `rows` turns out to be the end of a first cell, which `next` follows. Adds that cell's earlier lines. */
function completeFirstCell(rows: Line[], next: Cell): void {
  // If `next` is centred, the first cell reaches as far above it as below it.
  const highest = next.y - Math.abs(rows.at(-1)![0].bottom - next.y) - GAP.line * next.size;
  for (let above = rows.at(-2); above?.length === 1; above = rows.at(-2)) {
    const [upper, lower] = [above[0], rows.at(-1)![0]];
    if (upper.y < highest || upper.right > next.left || !isWrapOf(upper, lower)) return;
    rows.splice(-2, 2, [joinWrap(upper, lower)]);
  }
}

/** A table is written cell by cell, so a row whose cells wrap comes as several lines. This joins them. */
function joinWrappedRows(lines: Line[]): Line[] {
  const rows: Line[] = [];
  for (const line of lines) {
    const row = rows.at(-1);
    const [first, ...rest] = line;
    if (row && isNextCell(row, first)) {
      if (row.length === 1) completeFirstCell(rows, first);
      rows.at(-1)!.push(...line);
      // Cells that are aligned to the top belong to the row too, though the next cell began lower.
      const [above, current] = rows.slice(-2) as [Line, Line?];
      if (current && isNextCell(above, { ...current[0], y: topOf(current) })) above.push(...rows.pop()!);
    } else if (row && row.length > 1 && first.left > row.at(-2)!.right && isWrapOf(row.at(-1)!, first)) {
      row.push(joinWrap(row.pop()!, first), ...rest);
    } else {
      rows.push(line);
    }
  }
  return rows;
}

/** Puts each cell under the nearest column of the widest line, so that an empty cell moves no other. */
function tableOf(lines: Line[]): string {
  const columns = lines.reduce((widest, line) => (line.length > widest.length ? line : widest));
  function rowOf(line: Line): Row {
    if (line.length === columns.length) return line.map(({ text }) => text);
    const row: Row = [];
    for (const { text, left, right } of line) {
      const overlaps = columns.map((column) => Math.min(right, column.right) - Math.max(left, column.left));
      const index = overlaps.indexOf(Math.max(...overlaps));
      row[index] = row[index] ? `${row[index]} ${text}` : text;
    }
    return row;
  }
  return markdownTable(lines.map(rowOf));
}

function isSameBlock(previous: Line, line: Line): boolean {
  const isRow = line.length > 1;
  if (isRow !== previous.length > 1) return false;
  return Math.abs(topOf(line) - bottomOf(previous)) < (isRow ? GAP.table : GAP.paragraph) * line[0].size;
}

export function pageToMarkdown(pieces: Piece[]): string {
  const blocks: Line[][] = [];
  for (const line of joinWrappedRows(linesOf(pieces))) {
    const block = blocks.at(-1);
    if (block && isSameBlock(block.at(-1)!, line)) block.push(line);
    else blocks.push([line]);
  }
  const isTable = (block: Line[]) => block.length > 1 && block[0]!.length > 1;
  const textOf = (block: Line[]) => block.map((line) => line.map(({ text }) => text).join("\t")).join("\n");
  return blocks.map((block) => (isTable(block) ? tableOf(block) : textOf(block))).join("\n\n");
}
