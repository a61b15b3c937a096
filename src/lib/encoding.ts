import { isAscii, isUtf8 } from "node:buffer";
import { StringDecoder } from "node:string_decoder";
import { BelayError } from "../core/errors.ts";

/** The encodings that jschardet chooses from, by its names, with their usual names. More would make it wrong more often. */
const ENCODINGS: Record<string, string> = {
  ascii: "utf-8",
  "utf-8": "utf-8",
  "utf-8-sig": "utf-8",
  "utf-16": "utf-16le",
  "utf-16-le": "utf-16le",
  "utf-16-be": "utf-16be",
  gb18030: "gb18030",
  big5hkscs: "big5",
  cp932: "shift_jis",
  cp1252: "windows-1252",
};

/** Shortening all of a large file would block the process for seconds. */
const SCANNED_BYTES = 200_000;
/** One damaged byte makes jschardet rule out an encoding, so it reads no more than it needs. */
const SAMPLE_BYTES = 4096;

// Both libraries are slow to load, and UTF-8 needs neither.
let jschardet: typeof import("jschardet") | undefined;
let iconv: typeof import("iconv-lite") | undefined;
const loadIconv = async () => (iconv ??= (await import("iconv-lite")).default);

export interface Decoder {
  write(bytes: Buffer): string;
  end(): string | undefined;
}

/**
 * `bytes` with each run of ASCII shortened. jschardet scores ASCII too, and has no option to skip it, so it would take GBK
 * source code with a few Chinese comments for Latin-1. Bytes are dropped only in pairs, so UTF-16 stays aligned.
 */
function sampleOf(bytes: Uint8Array): Buffer {
  const text = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength).toString("latin1");
  const scanned = text.slice(0, text.search(/[\x80-\xff]/) + SCANNED_BYTES);
  return Buffer.from(scanned.replace(/([\t-~]{4})(?:[\t-~]{2})+([\t-~]{4})/g, "$1$2"), "latin1");
}

/**
 * The encoding that `bytes` were most likely saved in. They may be only a part of a file.
 *
 * @example
 * const encoding = await detectEncoding(bytes); // such as "gb18030"
 */
export async function detectEncoding(bytes: Uint8Array): Promise<string> {
  // English in UTF-16 is valid UTF-8 too: it is ASCII with NULs.
  if (isUtf8(bytes) && !(isAscii(bytes) && bytes.includes(0))) return "utf-8";
  jschardet ??= await import("jschardet");
  const { encoding } = jschardet.chardet.detect(sampleOf(bytes), {
    includeEncodings: Object.keys(ENCODINGS),
    maxBytes: SAMPLE_BYTES,
    noMatchEncoding: "utf-8",
    compatNames: false,
  });
  // It has one name for both byte orders when there is a BOM, and none for binary data.
  if (encoding === "utf-16" && bytes[0] === 0xfe) return "utf-16be";
  return ENCODINGS[encoding ?? ""] ?? "utf-8";
}

/**
 * Decodes piece by piece. A BOM is kept, and a damaged byte becomes U+FFFD.
 *
 * @example
 * const decoder = await createDecoder("gb18030");
 * for await (const piece of response) text += decoder.write(piece);
 * text += decoder.end() ?? "";
 */
export async function createDecoder(encoding: string): Promise<Decoder> {
  if (encoding === "utf-8") return new StringDecoder();
  return (await loadIconv()).getDecoder(encoding, { stripBOM: false });
}

/**
 * Decodes all of `bytes`. A BOM is kept, and a damaged byte becomes U+FFFD.
 *
 * @example
 * await decodeAs(Buffer.from("c9cfbaa3", "hex"), "gb18030"); // "上海"
 */
export async function decodeAs(bytes: Uint8Array, encoding: string): Promise<string> {
  const decoder = await createDecoder(encoding);
  return decoder.write(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength)) + (decoder.end() ?? "");
}

/**
 * Text without its BOM. `declared` is the encoding that the sender names, which holds unless the bytes are UTF-8.
 *
 * @example
 * const { text, encoding } = await decodeText(await ctx.workspace.readBytes("rates.csv"));
 */
export async function decodeText(bytes: Uint8Array, declared?: string): Promise<{ text: string; encoding: string }> {
  const useDeclared = declared && !isUtf8(bytes) && (await loadIconv()).encodingExists(declared);
  const encoding = useDeclared ? declared : await detectEncoding(bytes);
  const text = await decodeAs(bytes, encoding);
  return { text: text.replace(/^\ufeff/, ""), encoding };
}

/**
 * Rejects with `invalid_input` if the encoding lacks one of the characters.
 *
 * @example
 * await ctx.workspace.write("rates.csv", await encodeText("上海,1900\n", "gb18030"));
 */
export async function encodeText(text: string, encoding: string): Promise<Buffer> {
  if (encoding === "utf-8") return Buffer.from(text);
  const bytes = (await loadIconv()).encode(text, encoding);
  const readBack = await decodeAs(bytes, encoding);
  if (readBack === text) return bytes;
  const kept = [...readBack];
  const lost = [...text].find((character, index) => character !== kept[index]);
  throw new BelayError(
    "invalid_input",
    `The file is in ${encoding}, which cannot hold "${lost}". Use other characters, or write the whole file again to make it UTF-8.`,
  );
}

/**
 * Whether a file that starts with `bytes` is something other than text.
 *
 * @example
 * if (await isBinary(bytes)) throw new Error(`${path} is not a text file.`);
 */
export async function isBinary(bytes: Uint8Array): Promise<boolean> {
  const start = bytes.subarray(0, 8192);
  return start.includes(0) && !(await detectEncoding(start)).startsWith("utf-16");
}
