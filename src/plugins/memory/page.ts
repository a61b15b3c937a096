import { head, tail } from "../../kit.ts";

export const PAGE_CHARS = 8000;

export const OFFSET = { type: "integer", minimum: 0, description: "Where to go on from, as the last page said." };

/** One page of `text`, which ends between lines where it can and says how to get the next. */
export function page(text: string, offset = 0): string {
  return pageOfPart({ text, start: 0, total: text.length }, offset);
}

/** Like `page`, from the part of a text that begins at `start`. The part must reach past the page, or to the end. */
export function pageOfPart(
  { text, start, total }: { text: string; start: number; total: number },
  offset: number,
): string {
  if (offset >= total) return `There is nothing at offset ${offset}: the text ends at ${total}.`;
  const end = start + text.length;
  const rest = tail(text, end - offset);
  if (rest.length <= PAGE_CHARS) return rest;
  const lineEnd = rest.lastIndexOf("\n", PAGE_CHARS) + 1;
  const shown = head(rest, lineEnd > PAGE_CHARS / 2 ? lineEnd : PAGE_CHARS);
  return `${shown.trimEnd()}\n[More: go on with offset ${end - rest.length + shown.length} of ${total}.]`;
}
