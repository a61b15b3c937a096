import { parse } from "csv-parse/sync";
import { type Row, sheetToMarkdown } from "./table.ts";
import { Unreadable } from "./unreadable.ts";

/** Of two that fit equally well the earlier wins, since a comma may be a decimal point. */
const DELIMITERS = ["\t", ";", ",", "|", "，"];
const SAMPLE_ROWS = 50;

function rowsOf(text: string, delimiter: string, to?: number): Row[] {
  return parse(text, {
    delimiter,
    to,
    record_delimiter: ["\r\n", "\n", "\r"],
    ltrim: true,
    relax_quotes: true,
    relax_column_count: true,
    skip_empty_lines: true,
  });
}

/** How many of the first rows this delimiter splits into the same number of cells. */
function fitOf(text: string, delimiter: string): number {
  const rowsByWidth = new Map<number, number>();
  try {
    for (const { length } of rowsOf(text, delimiter, SAMPLE_ROWS)) {
      if (length > 1) rowsByWidth.set(length, (rowsByWidth.get(length) ?? 0) + 1);
    }
  } catch {
    // With the wrong delimiter, quotes do not pair up.
  }
  return Math.max(0, ...rowsByWidth.values());
}

function delimiterOf(text: string): string {
  const fits = DELIMITERS.map((delimiter) => fitOf(text, delimiter));
  const best = Math.max(...fits);
  return best ? DELIMITERS[fits.indexOf(best)]! : ",";
}

/** `="00731"` is how a program tells Excel to keep the zeros. */
const cellOf = (text: string): string => text.trim().replace(/^="(.*)"$/, "$1");

export function parseCsv(source: string): string {
  // Excel reads a first line such as `sep=;`.
  const [hint = "", named] = /^"?sep=(.)"?[\r\n]+/i.exec(source) ?? [];
  const text = source.slice(hint.length);
  try {
    return sheetToMarkdown(rowsOf(text, named ?? delimiterOf(text)).map((row) => row.map(cellOf)));
  } catch (error) {
    if ((error as { code?: string }).code !== "CSV_QUOTE_NOT_CLOSED") throw error;
    throw new Unreadable("has a quotation mark that is never closed, so its cells cannot be told apart.");
  }
}
