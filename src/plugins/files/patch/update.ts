import { decodeAs, detectEncoding, encodeText } from "../../../kit.ts";
import { locateHunks, type Splice } from "./hunks.ts";
import type { Hunk } from "./parse.ts";

const LINE_END = /\r?\n$|\r$/;

/** Each line with its own line end. CR alone ends lines only in a file that has no LF. */
function splitLines(text: string): string[] {
  if (!text) return [];
  return text.split(text.includes("\n") ? /(?<=\n)/ : /(?<=\r)/);
}

/** New lines end as the line beside them does, and a file with no last line end stays so. */
function applySplices(text: string, splices: Splice[]): string {
  const lines = splitLines(text);
  const endOf = (line = "") => LINE_END.exec(line)?.[0];
  const isOpen = lines.length > 0 && !endOf(lines.at(-1));
  if (isOpen) lines[lines.length - 1] += endOf(lines.at(-2)) ?? "\n";
  let result = "";
  let copied = 0;
  for (const { start, count, added } of splices) {
    const end = endOf(lines[start] ?? lines.at(-1)) ?? "\n";
    result += lines.slice(copied, start).join("") + added.map((line) => line + end).join("");
    copied = start + count;
  }
  result += lines.slice(copied).join("");
  return isOpen ? result.replace(LINE_END, "") : result;
}

/** The file after `hunks`, with every other byte as it was. */
export async function applyHunks(path: string, bytes: Uint8Array, hunks: Hunk[]) {
  const encoding = await detectEncoding(bytes);
  const decoded = await decodeAs(bytes, encoding);
  const bom = decoded.startsWith("\ufeff") ? "\ufeff" : "";
  const text = decoded.slice(bom.length);
  const lines = splitLines(text).map((line) => line.replace(LINE_END, ""));
  const { splices, notes } = locateHunks(path, lines, hunks);
  const edited = bom + applySplices(text, splices);
  const encodedAgain = await encodeText(decoded, encoding).catch(() => undefined);
  if (encodedAgain?.equals(bytes)) return { bytes: await encodeText(edited, encoding), notes };

  // Some bytes would not survive decoding, so the lines are replaced in the bytes, each held as one Latin-1 character.
  const asBytes = async (part: string) => (await encodeText(part, encoding)).toString("latin1");
  for (const splice of splices) splice.added = await Promise.all(splice.added.map(asBytes));
  const bomBytes = await asBytes(bom);
  const rest = Buffer.from(bytes).toString("latin1").slice(bomBytes.length);
  const result = Buffer.from(bomBytes + applySplices(rest, splices), "latin1");
  if ((await decodeAs(result, encoding)) === edited) return { bytes: result, notes };
  throw new Error(
    `${path} has bytes that are not ${encoding}, and a patch would change them. Write the whole file again.`,
  );
}
