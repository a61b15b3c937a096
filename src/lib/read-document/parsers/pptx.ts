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
import { markdownTable } from "./table.ts";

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

function blocksOf(parent: Parent): string[] {
  return parent.children.filter(DomUtils.isTag).flatMap((element) => {
    switch (localName(element.name)) {
      case "sp":
        return blocksOfShape(element);
      case "tbl": {
        const cellsOf = (row: XmlElement) => findAll(row, "tc").map((cell) => paragraphsOf(cell).join("\n"));
        return [markdownTable(findAll(element, "tr").map(cellsOf))];
      }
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
