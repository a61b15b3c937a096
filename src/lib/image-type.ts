const startsWith = (bytes: Buffer, text: string, offset = 0) =>
  bytes.toString("latin1", offset, offset + text.length) === text;

/** The image's media type, from its first bytes. Returns `undefined` if the file is cut short or of another type. */
export function detectImageType(bytes: Buffer): string | undefined {
  if (startsWith(bytes, "\x89PNG\r\n\x1a\n")) return bytes.includes("IEND", 8, "latin1") ? "image/png" : undefined;
  if (startsWith(bytes, "\xff\xd8\xff")) return bytes.includes("\xff\xd9", 3, "latin1") ? "image/jpeg" : undefined;
  if (startsWith(bytes, "GIF87a") || startsWith(bytes, "GIF89a"))
    return bytes.includes(0x3b, 13) ? "image/gif" : undefined;
  if (startsWith(bytes, "RIFF") && startsWith(bytes, "WEBP", 8)) {
    return bytes.readUInt32LE(4) + 8 <= bytes.length ? "image/webp" : undefined;
  }
  return undefined;
}
