import { hasCode } from "../core/errors.ts";
import type { FileInfo, Files } from "../core/workspace.ts";

/**
 * Finds the file `name` in a listing, ignoring case. An exact match comes first.
 *
 * @example
 * const file = await findFile(ctx.workspace, await ctx.workspace.list(), "AGENTS.md");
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
