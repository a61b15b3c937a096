import { isUtf8 } from "node:buffer";
import type { ExecResult } from "../../core/workspace.ts";
import { decodeAs, detectEncoding } from "../../lib/encoding.ts";
import { head, tail } from "../../lib/text.ts";

/** A line that is not UTF-8 is held back until it ends, or reaches this size. */
const HELD_BYTES = 8192;

/** How many of `bytes` can be decoded now. A packet may end inside a character. */
function completeLength(bytes: Buffer): number {
  for (let cut = 0; cut <= Math.min(3, bytes.length); cut++) {
    if (isUtf8(bytes.subarray(0, bytes.length - cut))) return bytes.length - cut;
  }
  const wholeLines = bytes.lastIndexOf("\n") + 1;
  return bytes.length - wholeLines > HELD_BYTES ? bytes.length : wholeLines;
}

function splitLines(bytes: Buffer): Buffer[] {
  const lines: Buffer[] = [];
  for (let start = 0; start < bytes.length; ) {
    const end = bytes.indexOf("\n", start) + 1 || bytes.length;
    lines.push(bytes.subarray(start, end));
    start = end;
  }
  return lines;
}

/**
 * Decodes a command's output packet by packet. Call it with no bytes at the end. The output may be UTF-8 lines between
 * lines of one other encoding, as when a command shows a GBK file.
 */
export function createOutputDecoder(): (packet?: Buffer) => Promise<string> {
  let held: Buffer = Buffer.alloc(0);
  let otherEncoding: string | undefined;

  async function decode(bytes: Buffer): Promise<string> {
    if (isUtf8(bytes)) return bytes.toString();
    const lines = splitLines(bytes);
    otherEncoding ??= await detectEncoding(Buffer.concat(lines.filter((line) => !isUtf8(line))));
    let text = "";
    for (const line of lines) text += await decodeAs(line, isUtf8(line) ? "utf-8" : otherEncoding);
    return text;
  }

  return (packet) => {
    const bytes = packet ? Buffer.concat([held, packet]) : held;
    const length = packet ? completeLength(bytes) : bytes.length;
    held = bytes.subarray(length);
    return decode(bytes.subarray(0, length));
  };
}

/** Collects a command's output. Past `maxChars` it keeps the start and the end. */
export function createOutputBuffer(maxChars = 96_000) {
  const half = Math.floor(maxChars / 2);
  let start = "";
  let end = "";
  let total = 0;
  return {
    add(text: string): void {
      const first = total === start.length ? head(text, half - start.length) : "";
      start += first;
      end += text.slice(first.length);
      total += text.length;
      if (end.length > 4 * half) end = tail(end, half);
    },
    result(): Pick<ExecResult, "output" | "droppedChars"> {
      const last = tail(end, half);
      const droppedChars = total - start.length - last.length;
      if (!droppedChars) return { output: start + last };
      return { output: `${start}\n[${droppedChars} characters left out]\n${last}`, droppedChars };
    },
  };
}

/** The result with Belay's own remarks after the output, each on a line. */
export function withNotes(result: ExecResult, notes: string[]): ExecResult {
  if (!notes.length) return result;
  const output = result.output + notes.map((note) => `\n[${note}]`).join("");
  return { ...result, output, notes: [...(result.notes ?? []), ...notes] };
}
