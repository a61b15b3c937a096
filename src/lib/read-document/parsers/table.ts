/** The header is looked for in this many rows. */
const TOP_ROWS = 20;

/** A row's texts by column. It may have holes. */
export type Row = string[];

const cellText = (text = ""): string => text.replace(/\s*[\r\n]\s*/g, "<br>").replaceAll("|", "\\|");

/** A Markdown table whose header is the first row. Columns with no text are left out. */
export function markdownTable(rows: Row[]): string {
  const used = new Set<number>();
  for (const row of rows) {
    for (const [column, text] of Object.entries(row)) if (text) used.add(Number(column));
  }
  if (!used.size) return "";
  const columns = [...used].sort((a, b) => a - b);
  const lines = rows.map((row) => `| ${columns.map((column) => cellText(row[column])).join(" | ")} |`);
  lines.splice(1, 0, `|${" --- |".repeat(columns.length)}`);
  return lines.join("\n");
}

const textsOf = (row: Row): string[] => Object.values(row).filter(Boolean);

/** A sheet as people lay it out: empty rows are dropped, and titles above the header become lines of text. */
export function sheetToMarkdown(allRows: Row[]): string {
  const rows = allRows.filter((row) => textsOf(row).length);
  const widths = rows.slice(0, TOP_ROWS).map((row) => textsOf(row).length);
  const widest = Math.max(...widths);
  const header = widths.findIndex((width) => width > widest / 2);
  const titles = rows.slice(0, header).map((row) => textsOf(row).join(" "));
  return [...titles, markdownTable(rows.slice(header))].join("\n\n");
}
