import { head, tail } from "../../kit.ts";

const PAGE_CHARS = 8000;

export const OFFSET = { type: "integer", minimum: 0, description: "Where to go on from, as the last page said." };

/** One page of `text`, which ends between lines where it can and says how to get the next. */
export function page(text: string, offset = 0): string {
  if (offset >= text.length) return `There is nothing at offset ${offset}: the text ends at ${text.length}.`;
  const rest = tail(text, text.length - offset);
  if (rest.length <= PAGE_CHARS) return rest;
  const lineEnd = rest.lastIndexOf("\n", PAGE_CHARS) + 1;
  const shown = head(rest, lineEnd > PAGE_CHARS / 2 ? lineEnd : PAGE_CHARS);
  return `${shown.trimEnd()}\n[More: go on with offset ${text.length - rest.length + shown.length} of ${text.length}.]`;
}
