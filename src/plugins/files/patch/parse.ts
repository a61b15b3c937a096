import { clip } from "../../../kit.ts";

export interface Hunk {
  /** The texts after `@@`: lines of the file that come before the change, in order. */
  anchors: string[];
  lines: { mark: " " | "-" | "+"; text: string }[];
  /** Its lines are the file's last. */
  atEnd: boolean;
}

export type Operation =
  | { kind: "add"; path: string; content: string }
  | { kind: "delete"; path: string }
  | { kind: "update"; path: string; moveTo?: string; hunks: Hunk[] };

const MAX_OPERATIONS = 500;
const BEGIN = /^\s*\*\*\* Begin Patch\b/i;
const END = /^\s*\*\*\* End Patch( \*\*\*)?\s*$/i;
const HEADER = /^\*\*\* (Add|Delete|Update) File:(.*)$/i;
const MOVE = /^\*\*\* Move to:(.*)$/i;
const END_OF_FILE = /^\*\*\* End of File\s*$/i;
const NO_NEWLINE = /^\\ No newline/;
/** The line numbers of a unified diff, which models add from habit. */
const LINE_NUMBERS = /^-\d+(,\d+)? \+\d+(,\d+)?\s*(@@|$)/;
const HEADERS = '"*** Add File: path", "*** Update File: path" or "*** Delete File: path"';

interface Line {
  text: string;
  number: number;
}

const wrongLine = ({ number, text }: Line, why: string) =>
  new Error(`Line ${number} of the patch, ${JSON.stringify(clip(text, 200))}, ${why}.`);

function pathIn(line: Line, written: string): string {
  const path = written.trim();
  if (!path) throw wrongLine(line, "names no file");
  return path;
}

function parseContent(body: Line[]): string {
  const lines = body.filter(({ text }) => !END_OF_FILE.test(text) && !NO_NEWLINE.test(text));
  const wrong = lines.find(({ text }) => text !== "" && !text.startsWith("+"));
  if (wrong) throw wrongLine(wrong, "must start with +, as every line of a new file does");
  const content = lines.map(({ text }) => text.slice(1)).join("\n");
  return !lines.length || NO_NEWLINE.test(body.at(-1)!.text) ? content : `${content}\n`;
}

function parseHunks(body: Line[]): Hunk[] {
  const hunks: Hunk[] = [];
  let hunk: Hunk = { anchors: [], lines: [], atEnd: false };
  let blankLines = 0;
  function endHunk(): void {
    if (hunk.lines.length) {
      hunks.push(hunk);
      hunk = { anchors: [], lines: [], atEnd: false };
    }
    blankLines = 0;
  }

  for (const line of body) {
    const { text } = line;
    const mark = text[0];
    if (text.startsWith("@@")) {
      endHunk();
      const anchor = text.slice(2).trim().replace(LINE_NUMBERS, "").replace(/@@$/, "").trim();
      if (anchor) hunk.anchors.push(anchor);
    } else if (END_OF_FILE.test(text)) {
      hunk.atEnd = hunk.lines.length > 0;
      endHunk();
    } else if (text === "") {
      // Inside a hunk this is an empty line that lost its space. At either end it only parts the hunks.
      if (hunk.lines.length) blankLines++;
    } else if (mark === " " || mark === "-" || mark === "+") {
      for (; blankLines > 0; blankLines--) hunk.lines.push({ mark: " ", text: "" });
      hunk.lines.push({ mark, text: text.slice(1) });
    } else if (!NO_NEWLINE.test(text)) {
      throw wrongLine(line, "must start with @@, or with a space (kept), - (removed) or + (added)");
    }
  }
  endHunk();
  return hunks;
}

function parseOperation(header: Line, body: Line[]): Operation {
  const [, verb, written] = HEADER.exec(header.text)!;
  const kind = verb!.toLowerCase() as Operation["kind"];
  const path = pathIn(header, written!);
  while (body.at(-1)?.text === "") body.pop();
  if (kind === "add") return { kind, path, content: parseContent(body) };
  if (kind === "delete") {
    // Some models list the lines that go.
    const wrong = body.find(({ text }) => !/^(-|@@|$)/.test(text));
    if (wrong) throw wrongLine(wrong, "follows a Delete File, which takes no lines");
    return { kind, path };
  }
  const move = MOVE.exec(body[0]?.text ?? "");
  const hunks = parseHunks(move ? body.slice(1) : body);
  if (move) return { kind, path, moveTo: pathIn(body[0]!, move[1]!), hunks };
  const changesLines = hunks.some(({ lines }) => lines.some(({ mark }) => mark !== " "));
  if (!changesLines) throw wrongLine(header, "is followed by no line that starts with + or -");
  return { kind, path, hunks };
}

/** Throws an error that names the wrong line. Text around the patch, such as a code fence, is ignored. */
export function parsePatch(patch: string): Operation[] {
  const all = patch.split(/\r?\n/).map((text, index) => ({ text, number: index + 1 }));
  const begin = all.findIndex(({ text }) => BEGIN.test(text));
  const end = all.findLastIndex(({ text }) => END.test(text));
  const stray = [...all.slice(0, Math.max(0, begin)), ...(end < 0 ? [] : all.slice(end))].find(({ text }) =>
    HEADER.test(text),
  );
  if (begin < 0) throw new Error(`A patch must start with "*** Begin Patch", and then ${HEADERS}.`);
  if (end < begin) throw new Error('The patch does not end with "*** End Patch", so it may have been cut short.');
  if (stray) throw wrongLine(stray, 'is outside "*** Begin Patch" and "*** End Patch"');

  // The whole patch may be indented, and several patches may be joined.
  const margin = /^\s*/.exec(all[begin]!.text)![0];
  const isIndented = all.slice(begin, end).every(({ text }) => text.startsWith(margin) || !text.trim());
  const sections: { header: Line; body: Line[] }[] = [];
  for (const { text, number } of all.slice(begin + 1, end)) {
    const line = { text: isIndented ? text.slice(margin.length) : text, number };
    if (line.text.startsWith("*") && (BEGIN.test(line.text) || END.test(line.text))) continue;
    if (HEADER.test(line.text)) sections.push({ header: line, body: [] });
    else if (sections.length) sections.at(-1)!.body.push(line);
    else if (line.text.trim()) throw wrongLine(line, `must be ${HEADERS}`);
  }
  if (!sections.length) throw new Error(`The patch names no file. Give ${HEADERS}.`);
  if (sections.length > MAX_OPERATIONS) throw new Error(`A patch may name ${MAX_OPERATIONS} files. Split this one.`);
  return sections.map(({ header, body }) => parseOperation(header, body));
}
