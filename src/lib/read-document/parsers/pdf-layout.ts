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
const GAP = { word: 0.15, cell: 1, line: 0.6, paragraph: 1.9, table: 4 };
const LIST_MARK = /^([•◦▪●○■·*\-–\uf000-\uf8ff]|\(?\w{1,2}[.)])$/;
const CHINESE = /[\p{Script=Han}\u3000-\u303f\uff00-\uffef]/u;

/** The cells of one line, from left to right. Running text has one. */
type Line = [Piece, ...Piece[]];

function joinPieces(pieces: Piece[]): Line {
  const [first, ...rest] = pieces.sort((a, b) => a.left - b.left);
  const line: Line = [{ ...first! }];
  for (const piece of rest) {
    const cell = line.at(-1)!;
    const gap = (piece.left - cell.right) / piece.size;
    if (gap > GAP.cell && !(line.length === 1 && LIST_MARK.test(cell.text))) {
      line.push({ ...piece });
      continue;
    }
    const isChinese = CHINESE.test(cell.text.slice(-1)) && CHINESE.test(piece.text[0]!);
    cell.text += (gap > GAP.word && !isChinese ? " " : "") + piece.text;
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
  return Math.abs(line[0].y - previous[0].y) < (isRow ? GAP.table : GAP.paragraph) * line[0].size;
}

export function pageToMarkdown(pieces: Piece[]): string {
  const blocks: Line[][] = [];
  for (const line of linesOf(pieces)) {
    const block = blocks.at(-1);
    if (block && isSameBlock(block.at(-1)!, line)) block.push(line);
    else blocks.push([line]);
  }
  const isTable = (block: Line[]) => block.length > 1 && block[0]!.length > 1;
  const textOf = (block: Line[]) => block.map((line) => line.map(({ text }) => text).join("\t")).join("\n");
  return blocks.map((block) => (isTable(block) ? tableOf(block) : textOf(block))).join("\n\n");
}
