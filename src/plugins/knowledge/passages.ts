import { head, type Passage } from "../../kit.ts";

const MAX_LENGTH = 1000;
const MAX_HEADING_LENGTH = 200;

const HEADING = /^ {0,3}(#{1,6})[ \t]+(\S.*)$/;
const UNDERLINE = /^(?:={3,}|-{3,})\s*$/;
const FENCE = /^\s*(`{3,}|~{3,})/;
const FRONT_MATTER = /^---[ \t]*\n((?:[\w-]+:.*\n)(?:.*\n){0,50}?)---[ \t]*\n/;
const TABLE_HEADER = /^\|.*\n\|[ :|-]+\n/;
/** Where a long text is cut, best first: after a paragraph, a line, a sentence, a word. */
const BREAKS = [/(?<=\n[ \t]{0,8}\n)/, /(?<=\n)/, /(?<=[.!?] |[。！？；])/, /(?<=[\s，、])/];

interface Section {
  /** The headings above the text, outermost first. */
  headings: string[];
  lines: string[];
}

/** The title in an article's front matter becomes its first heading. The other fields stay as text. */
function withTitleAsHeading(markdown: string): string {
  return markdown.replace(FRONT_MATTER, (_, fields: string) => {
    const title = /^title:[ \t]*["']?(.+?)["']?$/m.exec(fields);
    return title ? `# ${title[1]}\n${fields.replace(title[0], "")}\n` : `${fields}\n`;
  });
}

function splitAtHeadings(markdown: string): Section[] {
  const sections: Section[] = [{ headings: [], lines: [] }];
  let open: { level: number; title: string }[] = [];
  let fence: string | undefined;
  function startSection(level: number, title: string): void {
    open = [...open.filter((each) => each.level < level), { level, title: head(title.trim(), MAX_HEADING_LENGTH) }];
    sections.push({ headings: open.map((each) => each.title), lines: [] });
  }

  for (const line of markdown.split("\n")) {
    const { lines } = sections.at(-1)!;
    const mark = FENCE.exec(line)?.[1];
    if (mark && (!fence || mark.startsWith(fence))) fence = fence ? undefined : mark;
    const heading = fence ? null : HEADING.exec(line);
    const above = lines.at(-1)?.trim() ?? "";
    const isUnderline = !fence && UNDERLINE.test(line) && above && !lines.at(-2)?.trim();
    if (heading && heading[2]!.length <= MAX_HEADING_LENGTH) {
      startSection(heading[1]!.length, heading[2]!.replace(/ #+\s*$/, ""));
    } else if (isUnderline && above.length <= MAX_HEADING_LENGTH) {
      startSection(line.startsWith("=") ? 1 : 2, lines.pop()!);
    } else {
      lines.push(line);
    }
  }
  return sections;
}

/** Joins neighbouring pieces as long as they fit. */
function pack(pieces: string[], maxLength: number): string[] {
  const packed: string[] = [];
  for (const piece of pieces) {
    const last = packed.at(-1);
    if (last !== undefined && last.length + piece.length <= maxLength) packed[packed.length - 1] = last + piece;
    else packed.push(piece);
  }
  return packed;
}

/** Cuts a text into pieces of at most `maxLength`, at the best kind of break that it has. */
function cut(text: string, maxLength: number, depth = 0): string[] {
  if (text.length <= maxLength) return [text];
  const header = depth === 1 ? TABLE_HEADER.exec(text)?.[0] : undefined;
  // A row means little without the names of its columns, so each piece of a table repeats them.
  if (header && header.length <= maxLength / 2) {
    return cut(text.slice(header.length), maxLength - header.length, depth).map((rows) => header + rows);
  }
  if (depth === BREAKS.length) return pack(Array.from(text), maxLength);
  const pieces = text.split(BREAKS[depth]!).flatMap((part) => cut(part, maxLength, depth + 1));
  return pack(pieces, maxLength);
}

/** The passages of a document's section. None crosses a heading, and each has the headings above it. */
export function passagesOf({ markdown, page }: { markdown: string; page?: number }): Passage[] {
  // A page's first line only gives its number, which is kept apart from the headings.
  const body = page === undefined ? withTitleAsHeading(markdown) : markdown.slice(markdown.indexOf("\n") + 1);
  const sections = splitAtHeadings(body);
  return sections.flatMap(({ headings, lines }, index) => {
    const hasSubsection = (sections[index + 1]?.headings.length ?? 0) > headings.length;
    // A heading with nothing under it is still to be found.
    const text = lines.join("\n").trim() || (hasSubsection ? "" : (headings.at(-1) ?? ""));
    const place = {
      ...(headings.length > 0 && { heading: headings.join(" > ") }),
      ...(page !== undefined && { meta: { page } }),
    };
    const pieces = cut(text, MAX_LENGTH).map((piece) => piece.trim());
    return pieces.filter(Boolean).map((piece) => ({ text: piece, ...place }));
  });
}
