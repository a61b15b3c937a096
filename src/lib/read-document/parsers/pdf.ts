import { fileURLToPath } from "node:url";
import { inflateSync } from "node:zlib";
import { getDocumentProxy } from "unpdf";
import type { DocumentSection } from "../formats.ts";
import { type Piece, pageToMarkdown } from "./pdf-layout.ts";
import { replaceRadicals } from "./radicals.ts";
import { MAX_UNPACKED_BYTES, UNPACKS_TOO_LARGE, Unreadable } from "./unreadable.ts";

type Pdf = Awaited<ReturnType<typeof getDocumentProxy>>;

/**
 * Many Chinese PDFs, such as invoices, name a font and do not hold it. Their text cannot be read without Adobe's character
 * maps, which the build copies beside this code.
 */
const CMAPS = import.meta.url.endsWith(".ts") ? "../../../../node_modules/pdfjs-dist/cmaps" : "./cmaps";

/** Deflate shrinks by about a thousand at most, so a shorter stream cannot unpack to the limit. */
const SHORT_STREAM_BYTES = MAX_UNPACKED_BYTES / 1100;

/** PDF.js unpacks slowly and with no limit. The thread's limits would stop it too, but only after many seconds. */
function refuseHugeStreams(bytes: Buffer): void {
  let from = 0;
  for (let end = bytes.indexOf("endstream"); end >= 0; from = end + 9, end = bytes.indexOf("endstream", from)) {
    if (end - from < SHORT_STREAM_BYTES) continue;
    const keyword = bytes.indexOf("stream", from);
    // Pictures are never unpacked.
    if (/\/Subtype\s*\/Image/.test(bytes.toString("latin1", from, keyword))) continue;
    try {
      inflateSync(bytes.subarray(bytes.indexOf("\n", keyword) + 1, end), { maxOutputLength: MAX_UNPACKED_BYTES });
    } catch (error) {
      // Any other error means that the stream is encrypted, or packed in another way.
      if ((error as { code?: string }).code === "ERR_BUFFER_TOO_LARGE") throw new Unreadable(UNPACKS_TOO_LARGE);
    }
  }
}

async function openPdf(bytes: Uint8Array): Promise<Pdf> {
  try {
    const cMapUrl = `${fileURLToPath(new URL(CMAPS, import.meta.url))}/`;
    return await getDocumentProxy(new Uint8Array(bytes), { verbosity: 0, cMapUrl, cMapPacked: true });
  } catch (error) {
    if ((error as Error).name !== "PasswordException") throw error;
    throw new Unreadable("is protected by a password. Save a copy without one.");
  }
}

interface Field {
  fieldType?: string;
  fieldName?: string;
  /** The name that a person is shown. */
  alternativeText?: string;
  fieldValue?: string | string[] | null;
  hidden?: boolean;
}

/** What is filled into a form is not part of its page's text. */
async function formFieldsOf(pdf: Pdf, pageNumber: number): Promise<string> {
  const fields: Field[] = await (await pdf.getPage(pageNumber)).getAnnotations();
  const lines = fields.flatMap(({ fieldType, fieldName, alternativeText, fieldValue, hidden }) => {
    const value = [fieldValue ?? []].flat().join(", ").trim();
    return fieldType && value && !hidden ? [`- ${alternativeText || fieldName}: ${value}`] : [];
  });
  // Each button of a group has the group's value.
  return lines.length ? `Form fields:\n${[...new Set(lines)].join("\n")}` : "";
}

async function piecesOf(pdf: Pdf, pageNumber: number): Promise<Piece[]> {
  const page = await pdf.getPage(pageNumber);
  // The viewport turns a page that is stored on its side.
  const viewport = page.getViewport({ scale: 1 });
  const { items } = await page.getTextContent();
  page.cleanup();
  return items.flatMap((item) => {
    if (!("str" in item) || !item.str.trim()) return [];
    const [left, y] = viewport.convertToViewportPoint(item.transform[4], item.transform[5]);
    return [{ text: replaceRadicals(item.str), left, right: left + item.width, y, size: item.height || 1 }];
  });
}

export async function parsePdf(bytes: Uint8Array): Promise<DocumentSection[]> {
  refuseHugeStreams(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length));
  const pdf = await openPdf(bytes);
  try {
    const pages: string[] = [];
    for (let page = 1; page <= pdf.numPages; page++) {
      const blocks = [pageToMarkdown(await piecesOf(pdf, page)), await formFieldsOf(pdf, page)];
      pages.push(blocks.filter(Boolean).join("\n\n"));
    }
    if (!pages.some(Boolean)) throw new Unreadable("has no text. It is probably a scan, which needs OCR first.");
    return pages.map((text, index) => ({
      page: index + 1,
      markdown: `## Page ${index + 1}\n\n${text || "[This page has no text. It may be a scan.]"}`,
    }));
  } finally {
    await pdf.loadingTask.destroy();
  }
}
