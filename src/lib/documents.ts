import { LRUCache } from "lru-cache";
import { hasCode } from "../core/errors.ts";
import type { FileInfo, Files } from "../core/workspace.ts";

/** The file of that name in a listing, however its letters are cased. The exact spelling wins. */
export async function findFile(
  files: Files,
  listing: readonly FileInfo[],
  name: string,
): Promise<FileInfo | undefined> {
  const folded = name.toLowerCase();
  const found = listing.filter((entry) => entry.kind === "file" && entry.path.toLowerCase() === folded);
  const file = found.find((entry) => entry.path === name) ?? found[0];
  // Only `stat` waits out the tick of the disk's clock within which an edit would leave the version as it is.
  return file && files.stat(file.path);
}

/** A file's text with plain line ends; empty if it is missing. */
export async function readTextFile(files: Files, path: string): Promise<string> {
  try {
    return (await files.read(path)).replace(/\r\n?/g, "\n");
  } catch (error) {
    if (hasCode(error, "not_found")) return "";
    throw error;
  }
}

export type VersionCache<T> = (key: string, version: string, make: () => Promise<T>) => Promise<T>;

/** Keeps what was made of a file until its version changes, for the `capacity` keys used last. */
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
