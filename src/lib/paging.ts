import { head, tail } from "./text.ts";

/** Below the default size at which a result is moved out of the context. */
const PAGE_CHARS = 24_000;

/**
 * The page of `text` that starts at character `offset`. Its last line tells the model how to get the next page.
 *
 * @example
 * return paginate(await report(), offset); // in a tool's run
 */
export function paginate(text: string, offset = 0): string {
  if (offset > 0 && offset >= text.length) throw new Error(`The offset is past the end, which is at ${text.length}.`);
  const rest = tail(text, text.length - offset);
  if (rest.length <= PAGE_CHARS) return rest;
  const lineEnd = rest.lastIndexOf("\n", PAGE_CHARS - 1) + 1;
  const page = head(rest, lineEnd > PAGE_CHARS / 2 ? lineEnd : PAGE_CHARS);
  const left = rest.length - page.length;
  return `${page}\n[${left} more characters: call again with offset ${text.length - left}]`;
}
