/** Whether `items` is `pattern`, where a star stands for any run of items. No regular expression, which could backtrack. */
export function matchesRuns<T>(
  pattern: ArrayLike<T>,
  items: ArrayLike<T>,
  star: T,
  same: (part: T, item: T) => boolean,
): boolean {
  let p = 0;
  let lastStar = -1;
  let retryAt = 0;
  for (let i = 0; i < items.length; ) {
    if (p < pattern.length && pattern[p] === star) {
      lastStar = p++;
      retryAt = i;
    } else if (p < pattern.length && same(pattern[p]!, items[i]!)) {
      p++;
      i++;
    } else if (lastStar >= 0) {
      p = lastStar + 1;
      i = ++retryAt;
    } else return false;
  }
  while (p < pattern.length && pattern[p] === star) p++;
  return p === pattern.length;
}

/**
 * Whether `text` is `pattern`, where `*` stands for any run of characters.
 *
 * @example
 * matchesWildcards("book_*", "book_container"); // true
 */
export const matchesWildcards = (pattern: string, text: string): boolean =>
  matchesRuns(pattern, text, "*", (a, b) => a === b);
