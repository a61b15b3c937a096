import { createHash } from "node:crypto";
import { LRUCache } from "lru-cache";
import { BelayError } from "../../core/errors.ts";
import { decodeText, isBinary } from "../encoding.ts";
import type { ParsedDocument, ParseRequest, ParseResponse } from "./formats.ts";

export const MAX_DOCUMENT_BYTES = 50 * 1024 * 1024;
const CACHE_CHARS = 32_000_000;
const CACHE_MS = 10 * 60_000;
const OFFICE_NAME = /\.(xls|doc)x?$/i;

export interface DocumentText extends ParsedDocument {
  /** All the sections, joined. */
  markdown: string;
}

export interface ReadDocumentOptions {
  /** The file's name. Errors use it, and its ending tells CSV and HTML from other text. */
  name?: string;
  /** Where a web page came from. Its links are made absolute, and only its main content is kept. */
  url?: string;
  signal?: AbortSignal;
}

const cache = new LRUCache<string, DocumentText>({
  maxSize: CACHE_CHARS,
  // The largest document must fit, or each of its pages would parse it again.
  sizeCalculation: ({ markdown }) => Math.min(markdown.length + 1000, CACHE_CHARS),
  ttl: CACHE_MS,
  updateAgeOnGet: true,
});

/** The kind of container that starts with these bytes. `ole` is that of old Office files, and of encrypted new ones. */
function containerOf(bytes: Uint8Array, name: string): "pdf" | "zip" | "ole" | undefined {
  const start = String.fromCharCode(...bytes.subarray(0, 1024));
  if (/^(?:\xef\xbb\xbf)?\s*%PDF-/.test(start)) return "pdf";
  if (start.startsWith("PK\x03\x04")) return "zip";
  if (start.startsWith("\xd0\xcf\x11\xe0")) return "ole";
  // A server may write a warning before a PDF, and viewers pass over it.
  return /\.pdf$/i.test(name) && start.includes("%PDF-") ? "pdf" : undefined;
}

/**
 * Whether a file that starts with these bytes may be a PDF or an Office file, which only `readDocument` can read.
 *
 * @example
 * if (isDocument(bytes, name)) return readDocument(bytes, { name });
 */
export const isDocument = (start: Uint8Array, name = ""): boolean => containerOf(start, name) !== undefined;

function problemOfOleFile(bytes: Uint8Array): string {
  const isEncrypted = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).includes("EncryptedPackage", "utf16le");
  return isEncrypted
    ? "is protected by a password. Save a copy without one."
    : "is in an old Office format (.doc, .xls or .ppt). Save it as .docx, .xlsx or .pptx.";
}

/** Formats that Office saves as text, but whose words are buried in codes. */
function problemOfOfficeText(name: string, text: string): string | undefined {
  const start = text.slice(0, 1024);
  if (start.startsWith("{\\rtf")) return "is in Rich Text Format (.rtf). Save it as .docx.";
  if (!OFFICE_NAME.test(name)) return undefined;
  if (/^MIME-Version:/im.test(start))
    return "is a web archive (.mht). Open it in Office, and save it as .docx or .xlsx.";
  if (!/<\?mso-application|<(\w+:)?Workbook\s/.test(start)) return undefined;
  return "is in an XML format of Office 2003. Save it as .docx or .xlsx.";
}

function textKindOf(name: string, text: string): "csv" | "html" | undefined {
  if (/\.(csv|tsv)$/i.test(name)) return "csv";
  if (/\.x?html?$/i.test(name)) return "html";
  // Many systems export a web page or a CSV under the name of an Office file.
  if (OFFICE_NAME.test(name) && /<(html|table)[\s>]/i.test(text.slice(0, 4096))) return "html";
  if (/\.xlsx?$/i.test(name)) return "csv";
  return /^\s*<(!doctype html|html[\s>])/i.test(text.slice(0, 1024)) ? "html" : undefined;
}

async function parseCached(request: ParseRequest, signal: AbortSignal | undefined): Promise<DocumentText | string> {
  const hash = createHash("sha256").update(request.kind);
  if ("bytes" in request) hash.update(request.bytes);
  else hash.update(`${request.url}\n`).update(request.text);
  const key = hash.digest("base64");
  const known = cache.get(key);
  if (known) return known;

  const { parseInThread } = await import("./threads.ts");
  const response: ParseResponse = await parseInThread(request, signal);
  if ("problem" in response) return response.problem;
  const document = { ...response, markdown: response.sections.map(({ markdown }) => markdown).join("\n\n") };
  cache.set(key, document);
  return document;
}

/** The document, or the end of a sentence that says why it cannot be read. */
async function read(
  bytes: Uint8Array,
  { name = "", url, signal }: ReadDocumentOptions,
): Promise<DocumentText | string> {
  if (bytes.length > MAX_DOCUMENT_BYTES) return "is larger than 50 MB, the most that is read as a document. Split it.";
  const container = containerOf(bytes, name);
  if (container === "ole") return problemOfOleFile(bytes);
  if (container) return parseCached({ kind: container, bytes }, signal);
  if (await isBinary(bytes)) return "is a binary file that is no PDF, Word, Excel or PowerPoint file, or is damaged.";
  const { text } = await decodeText(bytes);
  const problem = problemOfOfficeText(name, text);
  if (problem) return problem;
  const kind = textKindOf(name, text);
  if (kind) return parseCached({ kind, text, url }, signal);
  return { format: "text", markdown: text, sections: [{ markdown: text }] };
}

/**
 * Reads PDF, Word, Excel, PowerPoint, HTML, CSV or text as Markdown. It parses in a thread, and keeps recent results.
 * Rejects with `invalid_input`, in a sentence that names the cause, if the file has no text that can be read.
 *
 * @example
 * const { markdown, sections } = await readDocument(await ctx.workspace.readBytes(path), { name: path });
 */
export async function readDocument(bytes: Uint8Array, options: ReadDocumentOptions = {}): Promise<DocumentText> {
  const result = await read(bytes, options);
  if (typeof result === "string") throw new BelayError("invalid_input", `${options.name || "The file"} ${result}`);
  return result;
}
