import { createHash } from "node:crypto";

/**
 * A short name for a text, safe in a path. Equal texts get equal names.
 *
 * @example
 * const path = `pages/${digest(url)}.md`;
 */
export function digest(text: string, length = 16): string {
  return createHash("sha256").update(text).digest("hex").slice(0, length);
}
