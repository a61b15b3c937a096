interface ImageFormat {
  type: string;
  /** Matches the first bytes, read as Latin-1. */
  signature: RegExp;
  isWhole(bytes: Buffer): boolean;
}

const SIGNATURE_BYTES = 12;

const FORMATS: ImageFormat[] = [
  // biome-ignore lint/suspicious/noControlCharactersInRegex: PNG's signature has one
  { type: "image/png", signature: /^\x89PNG\r\n\x1a\n/, isWhole: (bytes) => bytes.includes("IEND", 8, "latin1") },
  { type: "image/jpeg", signature: /^\xff\xd8\xff/, isWhole: (bytes) => bytes.includes("\xff\xd9", 3, "latin1") },
  { type: "image/gif", signature: /^GIF8[79]a/, isWhole: (bytes) => bytes.includes(0x3b, 13) },
  { type: "image/webp", signature: /^RIFF.{4}WEBP/s, isWhole: (bytes) => bytes.readUInt32LE(4) + 8 <= bytes.length },
];

function formatOf(bytes: Uint8Array): ImageFormat | undefined {
  const start = String.fromCharCode(...bytes.subarray(0, SIGNATURE_BYTES));
  return FORMATS.find(({ signature }) => signature.test(start));
}

/**
 * The media type of a file that begins as a PNG, JPEG, GIF or WebP image, which are the kinds that models take. Its
 * first 12 bytes are enough.
 *
 * @example
 * const type = sniffImageType(bytes);
 * if (type) return [{ type: "image", url: `data:${type};base64,${bytes.toString("base64")}` }];
 */
export const sniffImageType = (start: Uint8Array): string | undefined => formatOf(start)?.type;

/** Like `sniffImageType`, but for a whole file. Returns `undefined` also if the file is cut short. */
export function detectImageType(bytes: Buffer): string | undefined {
  const format = formatOf(bytes);
  return format?.isWhole(bytes) ? format.type : undefined;
}
