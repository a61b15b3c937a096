/** A notification's payload must be under 8,000 bytes, its header included. */
const CHUNK_BYTES = 7900;

const isContinuationByte = (byte: number) => byte >> 6 === 0b10;

/**
 * Splits `text` into notifications, never inside a character. Each starts with `<sender> <index> <count> `. That header
 * also makes each one different, because PostgreSQL drops equal notifications in a transaction. Chunks that are sent in
 * one transaction arrive together and in order.
 */
export function toChunks(sender: string, text: string): string[] {
  const bytes = Buffer.from(text);
  const parts: string[] = [];
  let start = 0;
  while (start < bytes.length) {
    let end = Math.min(start + CHUNK_BYTES, bytes.length);
    while (end < bytes.length && isContinuationByte(bytes[end]!)) end--;
    parts.push(bytes.toString("utf8", start, end));
    start = end;
  }
  return parts.map((part, index) => `${sender} ${index} ${parts.length} ${part}`);
}

/** Returns a function that collects chunks, and returns the text at its last chunk. It ignores those from `ownId`. */
export function createChunkJoiner(ownId: string): (chunk: string) => string | undefined {
  let parts: string[] = [];
  return (chunk) => {
    const [header, sender, index, count] = /^(\S+) (\d+) (\d+) /.exec(chunk) ?? [];
    if (!header || sender === ownId) return undefined;
    if (index === "0") parts = [];
    if (Number(index) !== parts.length) return undefined;
    parts.push(chunk.slice(header.length));
    if (parts.length < Number(count)) return undefined;
    const text = parts.join("");
    parts = [];
    return text;
  };
}
