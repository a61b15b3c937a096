import { decodeAs, detectEncoding, encodeText } from "../../kit.ts";

export interface Edit {
  old_string: string;
  new_string: string;
  replace_all?: boolean;
}

export const withLf = (text: string): string => text.replaceAll("\r\n", "\n");

/** Also for a file whose lines end in CR alone. */
export const withLfLines = (text: string): string => (text.includes("\n") ? withLf(text) : text.replaceAll("\r", "\n"));

function findMatches(text: string, { old_string, replace_all }: Edit): number[] {
  const matches: number[] = [];
  const stride = replace_all ? old_string.length : 1;
  for (let at = text.indexOf(old_string); at >= 0; at = text.indexOf(old_string, at + stride)) {
    matches.push(at);
    if (matches.length > 1000 && !replace_all) break;
  }
  if (!matches.length) throw new Error("old_string is not in the file. Copy the text exactly, without line numbers.");
  if (matches.length > 1 && !replace_all) {
    const times = matches.length > 1000 ? "over 1000" : matches.length;
    throw new Error(
      `old_string is in the file ${times} times. Include more of the text around it, or set replace_all.`,
    );
  }
  return matches;
}

/** `\n` in the edit stands for any line end, and new lines end as the line that is edited does. */
function replaceText(text: string, edit: Edit): { text: string; count: number } {
  if (text.includes("\r") && !text.includes("\n") && `${edit.old_string}${edit.new_string}`.includes("\n")) {
    const withCr = (each: string) => each.replace(/\r?\n/g, "\r");
    return replaceText(text, { ...edit, old_string: withCr(edit.old_string), new_string: withCr(edit.new_string) });
  }
  const verbatim = edit.old_string.includes("\r") && text.includes(edit.old_string);
  const flatten = verbatim ? (each: string) => each : withLf;
  const [old_string, added] = [flatten(edit.old_string), flatten(edit.new_string)];
  const matches = findMatches(flatten(text), { ...edit, old_string });

  let dropped = 0;
  let nextCrlf = verbatim ? -1 : text.indexOf("\r\n");
  /** Maps an index in the text with LF line ends to the original text. Indexes must be asked for in order. */
  function toOriginalIndex(match: number): number {
    while (nextCrlf >= 0 && nextCrlf - dropped < match) {
      dropped++;
      nextCrlf = text.indexOf("\r\n", nextCrlf + 2);
    }
    return match + dropped;
  }

  const parts: string[] = [];
  const lastLineEnd = text.lastIndexOf("\n");
  let lineEnd = -1;
  let copied = 0;
  for (const match of matches) {
    const start = toOriginalIndex(match);
    if (lineEnd < start) lineEnd = start > lastLineEnd ? lastLineEnd : text.indexOf("\n", start);
    parts.push(
      text.slice(copied, start),
      !verbatim && text[lineEnd - 1] === "\r" ? added.replaceAll("\n", "\r\n") : added,
    );
    copied = toOriginalIndex(match + old_string.length);
  }
  return { text: parts.join("") + text.slice(copied), count: matches.length };
}

/** The edit itself if its text is in the file, or else the same edit for the one place that looks like it. */
async function fitEdit(text: string, edit: Edit): Promise<Edit & { line?: number }> {
  const [plain, old_string] = [withLfLines(text), withLf(edit.old_string)];
  if (text.includes(edit.old_string) || plain.includes(old_string)) return edit;
  const { findNearMatch } = await import("./near-match.ts");
  return findNearMatch(plain.replace(/^\ufeff/, ""), old_string, withLf(edit.new_string));
}

export interface Edited {
  bytes: Uint8Array;
  count: number;
  /** Set if `old_string` only looked like the file's text: the line where that starts. */
  nearLine?: number;
}

/** The file after the edit, with every other byte as it was. */
export async function applyEdit(bytes: Uint8Array, given: Edit): Promise<Edited> {
  if (/\p{Surrogate}/u.test(given.old_string)) throw new Error("old_string holds half of a character. Copy it whole.");
  const encoding = await detectEncoding(bytes);
  const text = await decodeAs(bytes, encoding);
  const edit = await fitEdit(text, given);
  const edited = replaceText(text, edit);
  const outcome = { count: edited.count, nearLine: edit.line };
  const encodedAgain = await encodeText(text, encoding).catch(() => undefined);
  if (encodedAgain?.equals(bytes)) return { bytes: await encodeText(edited.text, encoding), ...outcome };

  // Some bytes would not survive decoding, so the edit is made on the bytes, each held as one Latin-1 character.
  const asBytes = async (part: string) => (await encodeText(part, encoding)).toString("latin1");
  const byteEdit = { ...edit, old_string: await asBytes(edit.old_string), new_string: await asBytes(edit.new_string) };
  const result = Buffer.from(replaceText(Buffer.from(bytes).toString("latin1"), byteEdit).text, "latin1");
  // The same bytes can also occur inside other characters.
  if ((await decodeAs(result, encoding)) !== edited.text) {
    throw new Error(
      `The file has bytes that are not ${encoding}, and this edit would change other text too. Include more of the text around old_string, or write the whole file again.`,
    );
  }
  return { bytes: result, ...outcome };
}
