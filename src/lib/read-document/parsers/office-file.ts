import { posix } from "node:path";
import { strFromU8, unzipSync } from "fflate";
import { DomUtils, parseDocument } from "htmlparser2";
import { MAX_UNPACKED_BYTES, UNPACKS_TOO_LARGE, Unreadable } from "./unreadable.ts";

const FORMATS = { word: "docx", xl: "xlsx", ppt: "pptx" } as const;

export type XmlElement = ReturnType<typeof DomUtils.findAll>[number];

/** A Word, Excel or PowerPoint file: a zip of XML parts that point to each other. */
export interface OfficeFile {
  format: "docx" | "xlsx" | "pptx";
  /** The XML parts by path. Pictures and other media are not unpacked. */
  parts: Record<string, Uint8Array>;
  /** The path of the part that holds the document, the workbook or the list of slides. */
  main: string;
}

/** A tag's or an attribute's name without its prefix, which each program chooses for itself. */
export const localName = (name: string): string => name.slice(name.indexOf(":") + 1);

/** The elements of this name below `parent`, in the order of the file. */
export function findAll(parent: Pick<XmlElement, "children"> | undefined, name: string): XmlElement[] {
  return DomUtils.findAll((element) => localName(element.name) === name, parent?.children ?? []);
}

export function partBytes({ parts }: Pick<OfficeFile, "parts">, path: string): Uint8Array {
  const bytes = parts[path];
  if (!bytes) throw new Error(`it lacks ${path}`);
  return bytes;
}

export function readXml(file: Pick<OfficeFile, "parts">, path: string): Pick<XmlElement, "children"> {
  return parseDocument(strFromU8(partBytes(file, path)), { xmlMode: true });
}

export interface Relation {
  id: string;
  /** The last word of its type, such as `worksheet`. */
  type: string;
  path: string;
}

/** Office ignores the case of a part's name, and some programs rely on that. */
function storedPath({ parts }: Pick<OfficeFile, "parts">, path: string): string {
  return parts[path] ? path : (Object.keys(parts).find((each) => each.toLowerCase() === path.toLowerCase()) ?? path);
}

/** The parts that the part at `from` points to. */
export function relationsOf(file: Pick<OfficeFile, "parts">, from: string): Relation[] {
  const folder = posix.dirname(from);
  const path = posix.join(folder, "_rels", `${posix.basename(from)}.rels`);
  if (!file.parts[path]) return [];
  return findAll(readXml(file, path), "Relationship").map(({ attribs: { Id = "", Type = "", Target = "" } }) => ({
    id: Id,
    type: posix.basename(Type),
    path: storedPath(file, posix.resolve("/", folder, Target).slice(1)),
  }));
}

/** The relation that an element names in its `r:id`. */
export function relationOf({ attribs }: XmlElement, relations: Relation[]): Relation | undefined {
  const id = Object.entries(attribs).find(([name]) => name.endsWith(":id"))?.[1];
  return relations.find((relation) => relation.id === id);
}

function unpackXml(bytes: Uint8Array): OfficeFile["parts"] {
  const isXml = (name: string) => /\.(xml|rels)$/i.test(name);
  // The sizes are added up before anything is unpacked. A part that states too small a size is cut at that size.
  let total = 0;
  unzipSync(bytes, {
    filter({ name, originalSize, size }) {
      if (isXml(name)) total += Math.max(originalSize, size);
      return false;
    },
  });
  if (total > MAX_UNPACKED_BYTES) throw new Unreadable(UNPACKS_TOO_LARGE);
  const parts = Object.entries(unzipSync(bytes, { filter: ({ name }) => isXml(name) }));
  // Some Windows programs write the paths with backslashes.
  return Object.fromEntries(parts.map(([path, part]) => [path.replaceAll("\\", "/"), part]));
}

export function openOfficeFile(bytes: Uint8Array): OfficeFile {
  const parts = unpackXml(bytes);
  const main =
    relationsOf({ parts }, "").find(({ type }) => type === "officeDocument")?.path ??
    ["word/document.xml", "xl/workbook.xml", "ppt/presentation.xml"].find((path) => parts[path]);
  const format = FORMATS[main?.split("/")[0] as keyof typeof FORMATS];
  if (!main || !format) throw new Unreadable("is a binary zip archive, and no .docx, .xlsx or .pptx file.");
  if (main.endsWith(".bin")) throw new Unreadable("is a binary workbook (.xlsb). Save it as .xlsx.");
  return { format, parts, main };
}
