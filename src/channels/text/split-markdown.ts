import { isBlank } from "../../lib/text.ts";

export interface SplitOptions {
  /** The most that one message may hold, measured after `convert`. */
  limit: number;
  /** Characters are UTF-16 units, which is the strictest count that a platform uses. Bytes are UTF-8. */
  unit?: "characters" | "bytes";
  /** Puts Markdown in the platform's dialect. */
  convert?: (markdown: string) => string;
}

/** A fenced code block. Its code runs from `codeStart` to `codeEnd`, and its closing line stops at `end`. */
interface Fence {
  codeStart: number;
  codeEnd: number;
  end: number;
  indent: number;
  marks: string;
  language: string;
}

/** The fences of `text` that open before `before`. */
function findFences(text: string, before: number): Fence[] {
  const fences: Fence[] = [];
  const opening = /^( {0,20}(?:[-*+] |\d{1,3}[.)] )?)(`{3,12}(?!.*`)|~{3,12}(?!~))([\w+#.-]{0,20}).*\n/gm;
  for (let open = opening.exec(text); open && open.index < before; open = opening.exec(text)) {
    const [, lead = "", marks = "", language = ""] = open;
    const codeStart = opening.lastIndex;
    const closing = new RegExp(`^ {0,${lead.length + 3}}${marks}+[ \\t]*$`, "gm");
    closing.lastIndex = codeStart;
    const close = closing.exec(text);
    const end = close ? closing.lastIndex : text.length;
    fences.push({ codeStart, codeEnd: close?.index ?? end, end, indent: lead.length, marks, language });
    opening.lastIndex = end;
  }
  return fences;
}

const graphemes = new Intl.Segmenter();

/** The places at which `text` may be cut, up to `most`: the best kind first, and the last of each kind first. */
function* cutPoints(text: string, most: number, fences: Fence[]): Generator<number> {
  // Two more units show whether a break or a character ends exactly at `most`.
  const window = text.slice(0, most + 2);
  const find = (pattern: RegExp) =>
    Array.from(window.matchAll(pattern), (match) => match.index + match[0].length)
      .filter((at) => at <= most)
      .reverse();
  const isInCode = (at: number) => fences.some((fence) => at >= fence.codeStart - 1 && at < fence.end);
  const characters = graphemes.segment(window);
  const isBetweenCharacters = (at: number) => characters.containing(at)?.index === at;

  yield* find(/(?=\n[ \t]*\n)/g).filter((at) => !isInCode(at));
  const lineEnds = find(/(?=\n)/g);
  yield* lineEnds.filter((at) => !isInCode(at));
  yield* lineEnds.filter(isInCode);
  for (const pattern of [/[.!?] |[。！？；][”’）」]?/g, /[ \t，、]/g, /./gsu]) {
    for (const at of find(pattern)) if (isBetweenCharacters(at)) yield at;
  }
  // A letter can carry more accents than a message holds.
  yield* find(/./gsu);
}

/** Cuts `text` at `at`. A code block is closed and opened again. Gives nothing for a cut that would not advance. */
function cutAt(text: string, at: number, fences: Fence[]): [piece: string, rest: string] | undefined {
  const piece = text.slice(0, at);
  const fence = fences.find(({ codeStart, end }) => at >= codeStart - 1 && at < end);
  if (!fence) return at > 0 ? [piece, text.slice(at).replace(/^([ \t]*\n)+/, "")] : undefined;
  if (at <= fence.codeStart || at >= fence.codeEnd - 1) return undefined;
  // The rest stands outside the list that the block may have been in, so it loses the list's indent.
  const code = text.slice(at, fence.end).replace(new RegExp(`\\n {0,${fence.indent}}`, "g"), "\n");
  return [
    `${piece}\n${" ".repeat(fence.indent)}${fence.marks}`,
    `${fence.marks}${fence.language}\n${code.replace(/^\n/, "")}${text.slice(fence.end)}`,
  ];
}

/** The header of the table that `piece` ends in, if `rest` goes on with its rows. */
function openTableHeader(piece: string, rest: string): string {
  if (!rest.startsWith("|") || !piece.endsWith("|")) return "";
  const lastBlock = piece.split("\n\n").at(-1)!;
  return lastBlock.match(/^\|.*\n\|[ :|-]+\n(?=\|)/m)?.[0] ?? "";
}

/** The length of a long start of `text` that fits. */
function longestFit(text: string, limit: number, fits: (markdown: string) => boolean): number {
  let [low, high] = [0, Math.min(text.length, limit)];
  if (fits(text.slice(0, high))) return high;
  while (high - low > 1) {
    const middle = Math.floor((low + high) / 2);
    if (fits(text.slice(0, middle))) low = middle;
    else high = middle;
  }
  return low;
}

function takePiece(text: string, limit: number, fits: (markdown: string) => boolean): [piece: string, rest: string] {
  const most = longestFit(text, limit, fits);
  if (most === text.length) return [text, ""];
  const fences = findFences(text, most);
  for (const at of cutPoints(text, most, fences)) {
    const cut = cutAt(text, at, fences);
    if (!cut || !fits(cut[0])) continue;
    const [piece, rest] = cut;
    const header = text.startsWith("\n|", at) ? openTableHeader(piece, rest) : "";
    return [piece, header.length <= most / 4 ? header + rest : rest];
  }
  throw new RangeError(`A limit of ${limit} is too small for a message.`);
}

/**
 * Splits Markdown into messages that fit a platform, and converts each. It cuts between paragraphs if it can, then
 * between lines, sentences, words and characters. Blank text gives no message.
 */
export function splitMarkdown(markdown: string, { limit, unit, convert = (text) => text }: SplitOptions): string[] {
  const sizeOf = (text: string) => (unit === "bytes" ? Buffer.byteLength(text) : text.length);
  const fits = (piece: string) => sizeOf(convert(piece)) <= limit;
  const pieces: string[] = [];
  let rest = markdown.replace(/\r\n?/g, "\n");
  while (!isBlank(rest)) {
    const [piece, after] = takePiece(rest, limit, fits);
    pieces.push(convert(piece));
    rest = after;
  }
  return pieces.filter((piece) => !isBlank(piece));
}
