import { isUtf8 } from "node:buffer";
import { readsAsChinese } from "../lib/encoding.ts";

/** A line that is not UTF-8 is held back until it ends, or reaches this size. */
const HELD_BYTES = 8192;

function decodeLine(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  const text = new TextDecoder("gb18030").decode(bytes);
  return readsAsChinese(text) ? text : bytes.toString();
}

/** Decodes a command's output as UTF-8, but for lines in GBK, as from `cat` of such a file. With no bytes, ends it. */
export function createOutputDecoder(): (bytes?: Buffer) => string {
  let held: Buffer = Buffer.alloc(0);
  return (more) => {
    const bytes = more ? Buffer.concat([held, more]) : held;
    // A packet may end inside a character.
    let end = [0, 1, 2, 3]
      .map((cut) => bytes.length - cut)
      .find((length) => length >= 0 && isUtf8(bytes.subarray(0, length)));
    end ??= bytes.lastIndexOf("\n") + 1;
    if (!more || bytes.length - end > HELD_BYTES) end = bytes.length;
    held = bytes.subarray(end);
    if (isUtf8(bytes.subarray(0, end))) return bytes.toString("utf8", 0, end);

    let text = "";
    for (let start = 0; start < end; ) {
      const next = Math.min(end, bytes.indexOf("\n", start) + 1 || end);
      text += decodeLine(bytes.subarray(start, next));
      start = next;
    }
    return text;
  };
}
