import { linkedController, readDocument } from "../../kit.ts";

const TIME_MS = 15_000;
const MAX_DEPTH = 1000;

/** Parsing such a page would only use up the time allowed. */
function isTooDeep(html: string): boolean {
  let depth = 0;
  for (const [, closes] of html.matchAll(/<(\/?)(?:div|section|table|[uo]l|blockquote)[\s>]/gi)) {
    depth = closes ? Math.max(0, depth - 1) : depth + 1;
    if (depth > MAX_DEPTH) return true;
  }
  return false;
}

export async function markdownOf(html: string, url: URL, signal: AbortSignal): Promise<string> {
  signal.throwIfAborted();
  if (isTooDeep(html)) return plainTextOf(html);
  const { controller: stop, unlink } = linkedController(signal);
  const timer = setTimeout(() => stop.abort(), TIME_MS);
  try {
    return (await readDocument(Buffer.from(html), { name: "page.html", url: url.href, signal: stop.signal })).markdown;
  } catch {
    signal.throwIfAborted();
    return plainTextOf(html);
  } finally {
    clearTimeout(timer);
    unlink();
  }
}

/** For a page too large or too deep to parse. It takes linear time. */
function plainTextOf(html: string): string {
  return html
    .replace(/<(script|style)\b[\s\S]*?(?:<\/\1\s*>|$)/gi, " ")
    .replace(/<[^<>]*>/g, " ")
    .replace(/\s+/g, (gap) => (gap.includes("\n") ? "\n" : " "))
    .trim();
}
