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
  const entries = new Map<string, { version: string; value: Promise<T> }>();
  return (key, version, make) => {
    let entry = entries.get(key);
    entries.delete(key);
    if (entry?.version !== version) {
      const value = make();
      entry = { version, value };
      value.catch(() => entries.get(key)?.value === value && entries.delete(key));
    }
    entries.set(key, entry);
    if (entries.size > capacity) entries.delete(entries.keys().next().value!);
    return entry.value;
  };
}
