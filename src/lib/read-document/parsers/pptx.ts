import { DomUtils } from "htmlparser2";
import type { DocumentSection } from "../formats.ts";
import {
  findAll,
  localName,
  type OfficeFile,
  readXml,
  relationOf,
  relationsOf,
  type XmlElement,
} from "./office-file.ts";
import { markdownTable, type Row } from "./table.ts";

/** Placeholders that repeat on every slide. */
const FURNITURE = ["sldNum", "dt", "ftr", "hdr", "sldImg"];

type Parent = Pick<XmlElement, "children">;

function paragraphsOf(parent: Parent): string[] {
  const isText = ({ name }: XmlElement) => ["t", "br"].includes(localName(name));
  const textOf = (run: XmlElement) => (localName(run.name) === "br" ? "\n" : DomUtils.textContent(run));
  return findAll(parent, "p")
    .map((paragraph) => DomUtils.findAll(isText, paragraph.children).map(textOf).join("").trim())
    .filter(Boolean);
}

function blocksOfShape(shape: XmlElement): string[] {
  const role = findAll(shape, "ph")[0]?.attribs.type ?? "";
  const paragraphs = FURNITURE.includes(role) ? [] : paragraphsOf(shape);
  if (!paragraphs.length) return [];
  return [role === "title" || role === "ctrTitle" ? `### ${paragraphs.join(" ")}` : paragraphs.join("\n")];
}

function tableOf(table: XmlElement): string {
  const rows: Row[] = [];
  for (const row of findAll(table, "tr")) {
    const textOf = (cell: XmlElement, column: number) =>
      /^(1|true)$/.test(cell.attribs.vMerge ?? "") ? (rows.at(-1)?.[column] ?? "") : paragraphsOf(cell).join("\n");
    rows.push(findAll(row, "tc").map(textOf));
  }
  return markdownTable(rows);
}

function blocksOf(parent: Parent): string[] {
  return parent.children.filter(DomUtils.isTag).flatMap((element) => {
    switch (localName(element.name)) {
      case "sp":
        return blocksOfShape(element);
      case "tbl":
        return [tableOf(element)];
      case "chart":
        return ["[A chart, which is not read.]"];
      // The same content again, for older programs.
      case "Fallback":
        return [];
      default:
        return blocksOf(element);
    }
  });
}

function slideToMarkdown(file: OfficeFile, path: string, page: number): string {
  const related = (wanted: string) =>
    relationsOf(file, path).flatMap(({ type, path: part }) => (type === wanted ? [readXml(file, part)] : []));
  const diagrams = related("diagramData").map((diagram) => paragraphsOf(diagram).join("\n"));
  const notes = related("notesSlide").flatMap(blocksOf).join("\n");
  const blocks = [...blocksOf(readXml(file, path)), ...diagrams, notes && `Notes: ${notes}`].filter(Boolean);
  return [`## Slide ${page}`, ...(blocks.length ? blocks : ["[This slide has no text.]"])].join("\n\n");
}

export function parsePptx(file: OfficeFile): DocumentSection[] {
  const relations = relationsOf(file, file.main);
  // A slide keeps its file's name when it is moved, so only this list has the order.
  const paths = findAll(readXml(file, file.main), "sldId").flatMap((slide) => relationOf(slide, relations)?.path ?? []);
  return paths.map((path, index) => ({ page: index + 1, markdown: slideToMarkdown(file, path, index + 1) }));
}
