import { createDecoder, detectEncoding, head } from "../../kit.ts";

/** With its closing note a page stays under 28,000 characters, so eviction never moves it to a file. */
export const PAGE_CHARS = 27_500;
export const CHUNK_BYTES = 256 * 1024;
const SKIP_BYTES = 4 * 1024 * 1024;
const LF = 10;
const CR = 13;

export interface PageRequest {
  readBytes(range: { offset: number; length: number }): Promise<Uint8Array> | Uint8Array;
  /** The file's first `CHUNK_BYTES`. */
  start: Uint8Array;
  /** These two count from 1. */
  line: number;
  column: number;
  limit: number;
  signal: AbortSignal;
}

interface Position {
  offset: number;
  line: number;
}

function bytesAt({ readBytes, start, signal }: PageRequest, offset: number, length: number) {
  signal.throwIfAborted();
  const whole = start.length < CHUNK_BYTES;
  return whole || offset < start.length ? start.subarray(offset) : readBytes({ offset, length });
}

/** Classic Mac OS ended lines with CR alone, and some spreadsheets still do. */
const endsLinesWithCr = ({ start }: PageRequest) => start.subarray(0, -2).includes(CR) && !start.includes(LF);

/** Finds the start of the wanted line, or of the last, without decoding what comes before. */
async function skipLines(request: PageRequest): Promise<Position> {
  const found = { offset: 0, line: 1 };
  const end = endsLinesWithCr(request) ? CR : LF;
  for (let offset = 0; found.line < request.line; ) {
    const bytes = await bytesAt(request, offset, SKIP_BYTES);
    if (!bytes.length) break;
    for (let at = bytes.indexOf(end); at >= 0 && found.line < request.line; at = bytes.indexOf(end, at + 1)) {
      found.offset = offset + at + 1;
      found.line++;
    }
    offset += bytes.length;
  }
  return found;
}

/** Each line in one or more pieces, so that none is ever held whole. */
async function* linePieces(request: PageRequest): AsyncGenerator<{ line: number; text: string; ends: boolean }> {
  let encoding = await detectEncoding(request.start);
  // In UTF-16 a line end cannot be found without decoding.
  let { offset, line } = encoding.startsWith("utf-16") ? { offset: 0, line: 1 } : await skipLines(request);
  let bytes = await bytesAt(request, offset, CHUNK_BYTES);
  // A start that is all ASCII says nothing of what comes later.
  if (encoding === "utf-8" && offset >= request.start.length) encoding = await detectEncoding(bytes);
  const decoder = await createDecoder(encoding);
  const lineEnd = endsLinesWithCr(request) ? "\r" : "\n";
  let open = false;
  for (; bytes.length; offset += bytes.length, bytes = await bytesAt(request, offset, CHUNK_BYTES)) {
    const decoded = decoder.write(Buffer.from(bytes));
    const texts = (offset === 0 ? decoded.replace(/^\ufeff/, "") : decoded).split(lineEnd);
    const rest = texts.pop()!;
    for (const text of texts) {
      if (line >= request.line) yield { line, text, ends: true };
      line++;
    }
    open = rest !== "" || (open && !texts.length);
    if (rest && line >= request.line) yield { line, text: rest, ends: false };
  }
  const lines = open ? line : line - 1;
  if (lines < request.line) throw new Error(`The file has only ${lines} line${lines === 1 ? "" : "s"}.`);
  if (open) yield { line, text: decoder.end() ?? "", ends: true };
}

/** Numbered lines, and a note that says how to go on if more follow. */
export async function readPage(request: PageRequest): Promise<string> {
  const rows: string[] = [];
  let charsLeft = PAGE_CHARS;
  let toSkip = request.column - 1;
  let row = "";
  for await (const { line, text, ends } of linePieces(request)) {
    row += text.slice(toSkip);
    toSkip = ends ? 0 : Math.max(0, toSkip - text.length);
    const label = `${line}\t`;
    if (rows.length && (rows.length >= request.limit || label.length + row.length > charsLeft)) {
      return `${rows.join("\n")}\n[More follows: read on with offset=${line}]`;
    }
    if (label.length + row.length > charsLeft) {
      const shown = head(row, charsLeft - label.length);
      return `${label}${shown}\n[The line goes on: read on with offset=${line} column=${request.column + shown.length}]`;
    }
    if (!ends) continue;
    rows.push(label + row.replace(/\r$/, ""));
    charsLeft -= label.length + row.length + 1;
    row = "";
  }
  return rows.join("\n");
}
