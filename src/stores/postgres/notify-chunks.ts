/** A notification's payload must be under 8,000 bytes, its heading included. */
const CHUNK_BYTES = 7900;

/**
 * Cuts `text` between characters. Each chunk is headed `<sender> <index> <count> `, which also keeps PostgreSQL from
 * folding equal ones. Sent in one transaction, they arrive together and in order.
 */
export function toChunks(sender: string, text: string): string[] {
  const bytes = Buffer.from(text);
  const parts: string[] = [];
  for (let start = 0, end = 0; start < bytes.length; start = end) {
    end = Math.min(start + CHUNK_BYTES, bytes.length);
    while (end < bytes.length && bytes[end]! >> 6 === 0b10) end--;
    parts.push(bytes.toString("utf8", start, end));
  }
  return parts.map((part, index) => `${sender} ${index} ${parts.length} ${part}`);
}

/** Gives a function that takes chunks, and gives back another sender's text once it is whole. */
export function createJoiner(self: string): (chunk: string) => string | undefined {
  let parts: string[] = [];
  return (chunk) => {
    const [heading, sender, index, count] = /^(\S+) (\d+) (\d+) /.exec(chunk) ?? [];
    if (!heading || sender === self) return undefined;
    if (index === "0") parts = [];
    if (Number(index) !== parts.length) return undefined;
    if (parts.push(chunk.slice(heading.length)) < Number(count)) return undefined;
    return parts.splice(0).join("");
  };
}
