import { type Handler, Parser } from "htmlparser2";
import type { DocumentSection } from "../formats.ts";
import { numberFormatsOf, type ShowNumber } from "./number-formats.ts";
import { findAll, localName, type OfficeFile, partBytes, readXml, relationOf, relationsOf } from "./office-file.ts";
import { type Row, sheetToMarkdown } from "./table.ts";

const CHUNK_BYTES = 1024 * 1024;

/** A cell, or a string that cells share. */
interface Item {
  attributes: Record<string, string>;
  text: string;
  formula: string;
}

type OnTag = (name: string, attributes: Record<string, string>) => void;

/** Streams a part, since a sheet is too large for a tree, and gives each element named `tag` with its text. */
function readItems(bytes: Uint8Array, tag: string, onItem: (item: Item) => void, onOtherTag?: OnTag): void {
  let item: Item | undefined;
  let field: "text" | "formula" | undefined;
  let inPhoneticGuide = false;
  let isAtEnd = false;
  const handler: Partial<Handler> = {
    onopentag(fullName, attributes) {
      const name = localName(fullName);
      if (name === tag) item = { attributes, text: "", formula: "" };
      else if (name === "rPh") inPhoneticGuide = true;
      else if (name === "f") field = "formula";
      else if ((name === "v" || name === "t") && !inPhoneticGuide) field = "text";
      else onOtherTag?.(name, attributes);
    },
    ontext(text) {
      if (item && field) item[field] += text;
    },
    onclosetag(fullName) {
      if (isAtEnd) throw new Error("a part of it is cut short");
      const name = localName(fullName);
      field = undefined;
      if (name === "rPh") inPhoneticGuide = false;
      if (name !== tag || !item) return;
      onItem(item);
      item = undefined;
    },
  };
  const parser = new Parser(handler, { xmlMode: true });
  const decoder = new TextDecoder();
  for (let offset = 0; offset < bytes.length; offset += CHUNK_BYTES) {
    parser.write(decoder.decode(bytes.subarray(offset, offset + CHUNK_BYTES), { stream: true }));
  }
  isAtEnd = true;
  parser.end();
}

/** Excel writes a character that XML cannot hold as `_x000D_`. */
const unescaped = (text: string): string =>
  text.replace(/_x([\dA-F]{4})_/g, (_, code) => String.fromCharCode(Number.parseInt(code, 16)));

/** The index of the column in a reference such as `AB12`. */
function columnOf(reference = ""): number | undefined {
  const letters = /^[A-Z]{1,3}/.exec(reference)?.[0];
  if (!letters) return undefined;
  return [...letters].reduce((sum, letter) => sum * 26 + letter.charCodeAt(0) - 64, 0) - 1;
}

interface Workbook {
  strings: string[];
  showNumber: ShowNumber;
  /** A program wrote it, and left the formulas for Excel to work out. */
  isUncalculated: boolean;
}

function cellText({ attributes, text, formula }: Item, { strings, showNumber, isUncalculated }: Workbook): string {
  const { t: type = "n", s: style = "0" } = attributes;
  // A workbook that a program wrote, and no spreadsheet has opened, holds no results.
  if (!text) return formula && type !== "str" ? `=${formula}` : "";
  // Some programs store 0 in place of each result.
  if (isUncalculated && formula && text === "0") return `=${formula}`;
  if (type === "s") {
    const shared = strings[Number(text)];
    if (shared === undefined) throw new Error("it lacks the text of a cell");
    return shared;
  }
  if (type === "b") return text === "1" ? "TRUE" : "FALSE";
  if (type === "n" && Number.isFinite(Number(text))) return showNumber(Number(text), Number(style));
  return unescaped(text);
}

/** Repeats a merged cell's text in each row that it covers, so that every row can be read alone. */
function fillDown(rows: Map<number, Row>, range: string, lastRow: number): void {
  const [, top, bottom] = /^[A-Z]+(\d+):[A-Z]+(\d+)$/.exec(range) ?? [];
  const column = columnOf(range)!;
  const text = rows.get(Number(top))?.[column];
  if (!text) return;
  for (let number = Number(top) + 1; number <= Math.min(Number(bottom), lastRow); number++) {
    const row = rows.get(number);
    if (row) row[column] ??= text;
  }
}

function rowsOf(sheet: Uint8Array, textOf: (cell: Item) => string): Row[] {
  /** The rows that have text, by their numbers. */
  const rows = new Map<number, Row>();
  let row: Row = [];
  let rowNumber = 0;
  let column = -1;
  function addCell(cell: Item): void {
    column = columnOf(cell.attributes.r) ?? column + 1;
    const text = textOf(cell).trim();
    if (!text) return;
    if (!row.length) rows.set(rowNumber, row);
    row[column] = text;
  }
  readItems(sheet, "c", addCell, (name, { r, ref = "" }) => {
    if (name === "mergeCell") fillDown(rows, ref, rowNumber);
    if (name !== "row") return;
    row = [];
    rowNumber = Number(r) > rowNumber ? Number(r) : rowNumber + 1;
    column = -1;
  });
  return [...rows.values()];
}

export function parseXlsx(file: OfficeFile): DocumentSection[] {
  const workbook = readXml(file, file.main);
  const relations = relationsOf(file, file.main);
  const pathOf = (wanted: string) => relations.find(({ type, path }) => type === wanted && file.parts[path])?.path;
  const [stringsPath, stylesPath] = [pathOf("sharedStrings"), pathOf("styles")];
  const strings: string[] = [];
  if (stringsPath) readItems(partBytes(file, stringsPath), "si", ({ text }) => strings.push(unescaped(text)));
  const isSet = (tag: string, flag: string) => /^(1|true)$/.test(findAll(workbook, tag)[0]?.attribs[flag] ?? "");
  const from1904 = isSet("workbookPr", "date1904");
  const isUncalculated = isSet("calcPr", "fullCalcOnLoad");
  const showNumber = numberFormatsOf(stylesPath ? readXml(file, stylesPath) : undefined, from1904);

  return findAll(workbook, "sheet").map((sheet) => {
    const { name, state = "visible" } = sheet.attribs;
    const bytes = partBytes(file, relationOf(sheet, relations)?.path ?? `the sheet ${name}`);
    const table = sheetToMarkdown(rowsOf(bytes, (cell) => cellText(cell, { strings, showNumber, isUncalculated })));
    const heading = `## Sheet: ${name}${state === "visible" ? "" : " (hidden)"}`;
    return { markdown: `${heading}\n\n${table || "[This sheet has no text.]"}` };
  });
}
