import { LRUCache } from "lru-cache";
import { hasCode } from "../core/errors.ts";
import type { FileInfo, Files } from "../core/workspace.ts";

/**
 * Finds the file `name` in a listing, ignoring case. An exact match comes first.
 *
 * @example
 * const file = await findFile(files, await files.list(), "AGENTS.md");
 */
export async function findFile(
  files: Files,
  listing: readonly FileInfo[],
  name: string,
): Promise<FileInfo | undefined> {
  const folded = name.toLowerCase();
  const found = listing.filter((entry) => entry.kind === "file" && entry.path.toLowerCase() === folded);
  const file = found.find((entry) => entry.path === name) ?? found[0];
  // A listing's version can miss an edit made within one tick of the disk's clock. `stat` waits for that tick to end.
  return file && files.stat(file.path);
}

/**
 * A file's text with `\n` line ends, or `""` if the file is missing.
 *
 * @example
 * const notes = await readTextFile(ctx.workspace, "notes.md");
 */
export async function readTextFile(files: Files, path: string): Promise<string> {
  try {
    return (await files.read(path)).replace(/\r\n?/g, "\n");
  } catch (error) {
    if (hasCode(error, "not_found")) return "";
    throw error;
  }
}

export type VersionCache<T> = (key: string, version: string, make: () => Promise<T>) => Promise<T>;

/**
 * Caches a result for each key until the key's version changes. It keeps the `capacity` keys that were used last.
 *
 * @example
 * const cached = createVersionCache<Rates>(100);
 * const rates = await cached(file.path, file.version, () => parseRates(file));
 */
export function createVersionCache<T>(capacity: number): VersionCache<T> {
  // With `max` the cache would allocate room for all of its entries at once.
  const entries = new LRUCache<string, { version: string; value: Promise<T> }>({
    maxSize: capacity,
    sizeCalculation: () => 1,
  });
  return (key, version, make) => {
    const cached = entries.get(key);
    if (cached?.version === version) return cached.value;
    const value = make();
    entries.set(key, { version, value });
    value.catch(() => {
      if (entries.peek(key)?.value === value) entries.delete(key);
    });
    return value;
  };
}
