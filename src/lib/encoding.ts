import { isUtf8 } from "node:buffer";
import { BelayError } from "../core/errors.ts";

/** GB18030 includes GBK and GB2312; Windows-1252 includes the printable part of Latin-1. */
export type Encoding = "utf-8" | "utf-16le" | "utf-16be" | "gb18030" | "windows-1252";

export interface TextFormat {
  encoding: Encoding;
  bom: boolean;
}

const BOMS: Partial<Record<Encoding, number[]>> = {
  "utf-8": [0xef, 0xbb, 0xbf],
  "utf-16le": [0xff, 0xfe],
  "utf-16be": [0xfe, 0xff],
  gb18030: [0x84, 0x31, 0x95, 0x33],
};
const SAMPLE_BYTES = 4096;
const COMMON_CHARACTERS =
  /[\t\n\r -~\xa0-\u017f\u0370-\u04ff\u2000-\u27bf\u3000-\u30ff\u4e00-\u9fff\uac00-\udfff\uff00-\uffef]/g;

const iconv = async () => (await import("iconv-lite")).default;
const view = (bytes: Uint8Array) => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
const count = (text: string, pattern: RegExp) => text.length - text.replace(pattern, "").length;

function markedEncoding(bytes: Uint8Array): Encoding | undefined {
  for (const encoding in BOMS) {
    if (BOMS[encoding as Encoding]!.every((byte, index) => bytes[index] === byte)) return encoding as Encoding;
  }
  return undefined;
}

function decodeUtf16(bytes: Uint8Array, encoding: Encoding): string {
  const even = view(bytes.subarray(0, bytes.length & ~1));
  return (encoding === "utf-16be" ? Buffer.from(even).swap16() : even).toString("utf16le");
}

/** Without a BOM, UTF-16 shows by bytes that other text lacks, and by reading as common characters. */
function unmarkedUtf16(bytes: Uint8Array): Encoding | undefined {
  const sample = bytes.subarray(0, SAMPLE_BYTES);
  if (bytes.length % 2 || ![0, 1, 2].some((byte) => sample.includes(byte))) return undefined;
  // UTF-8 with a stray control character must stay UTF-8, though pairs of letters read as Chinese.
  const leastAscii = isUtf8(bytes) ? sample.length / 6 : 0;
  const [best] = (["utf-16le", "utf-16be"] as const)
    .map((encoding) => ({ encoding, text: decodeUtf16(sample, encoding) }))
    .filter(({ text }) => !text.includes("\0") && count(text, COMMON_CHARACTERS) >= text.length * 0.9)
    .map(({ encoding, text }) => ({ encoding, ascii: count(text, /[\n -~]/g) }))
    .filter(({ ascii }) => ascii >= leastAscii)
    .sort((a, b) => b.ascii - a.ascii);
  return best?.encoding;
}

/** "Müller" in Latin-1 is valid GBK too, but reads there as one Chinese character in the middle of a word. */
export function readsAsChinese(text: string): boolean {
  const wide = count(text, /[^\0-\x7f]/g);
  const inWords = count(text, /(?<=[a-z])[^\0-\x7f](?![^\0-\x7f])|(?<![^\0-\x7f])[^\0-\x7f](?=[a-z])/gi);
  return count(text, /\ufffd/g) * 20 <= wide && inWords * 2 <= wide;
}

/** How `bytes` were most likely saved. With `partial` they are a file's start, and may end inside a character. */
export async function detectFormat(bytes: Uint8Array, partial = false): Promise<TextFormat> {
  const marked = markedEncoding(bytes);
  if (marked) return { encoding: marked, bom: true };
  const utf16 = unmarkedUtf16(bytes);
  if (utf16) return { encoding: utf16, bom: false };
  if (isUtf8(bytes)) return { encoding: "utf-8", bom: false };

  const start = bytes.findIndex((byte) => byte > 0x7f);
  const sample = view(bytes.subarray(Math.max(0, start - 1), start + 16 * SAMPLE_BYTES));
  const whole = (text: string) => (partial || sample.length > 16 * SAMPLE_BYTES ? text.replace(/\ufffd$/, "") : text);
  // A few damaged bytes do not make a UTF-8 file something else.
  const asUtf8 = whole(sample.toString());
  if (count(asUtf8, /\ufffd/g) * 2 <= count(asUtf8, /[^\0-\x7f\ufffd]/g)) return { encoding: "utf-8", bom: false };
  const chinese = readsAsChinese(whole((await iconv()).decode(sample, "gb18030")));
  return { encoding: chinese ? "gb18030" : "windows-1252", bom: false };
}

/** Decodes in a known encoding. A BOM is kept, and a damaged byte becomes U+FFFD. */
async function decodeAs(bytes: Uint8Array, encoding: Encoding): Promise<string> {
  if (encoding === "utf-8") return view(bytes).toString();
  if (encoding === "utf-16le" || encoding === "utf-16be") return decodeUtf16(bytes, encoding);
  return (await iconv()).decode(view(bytes), encoding, { stripBOM: false });
}

export const bomLength = ({ encoding, bom }: TextFormat): number => (bom ? (BOMS[encoding]?.length ?? 0) : 0);

/** Text without its BOM, and what `encodeText` needs to save it the same way. */
export async function decodeText(bytes: Uint8Array): Promise<TextFormat & { text: string }> {
  const format = await detectFormat(bytes);
  return { text: await decodeAs(bytes.subarray(bomLength(format)), format.encoding), ...format };
}

/** Rejects with `invalid_input` if the encoding lacks one of the characters. */
export async function encodeText(text: string, { encoding, bom }: TextFormat): Promise<Uint8Array> {
  const marked = bom ? `\ufeff${text}` : text;
  if (encoding === "utf-8") return Buffer.from(marked);
  if (encoding === "utf-16le") return Buffer.from(marked, "utf16le");
  if (encoding === "utf-16be") return Buffer.from(marked, "utf16le").swap16();
  const bytes = (await iconv()).encode(marked, encoding);
  if (encoding === "windows-1252" && (await decodeAs(bytes, encoding)) !== marked) {
    throw new BelayError(
      "invalid_input",
      "The file is in Latin-1, which lacks some of these characters. Rewrite it whole.",
    );
  }
  return bytes;
}

/** Whether a file that starts with `bytes` is something other than text. */
export function isBinary(bytes: Uint8Array): boolean {
  const sample = bytes.subarray(0, 2 * SAMPLE_BYTES);
  return sample.includes(0) && !(markedEncoding(sample) ?? unmarkedUtf16(sample))?.startsWith("utf-16");
}
