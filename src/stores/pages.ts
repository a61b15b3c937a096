/** The first rows, up to and including the one with which their sizes reach `maxBytes`. */
export function firstPage<Row>(rows: Iterable<Row>, sizeOf: (row: Row) => number, maxBytes = Infinity): Row[] {
  const page: Row[] = [];
  let bytes = 0;
  for (const row of rows) {
    page.push(row);
    bytes += sizeOf(row);
    if (bytes >= maxBytes) break;
  }
  return page;
}
