import { type FileInfo, type Files, linesWithin } from "../../kit.ts";

const MAX_TOKENS = 1000;

/** The paths under `knowledge/`, given the listing of the folder above it. Hidden files are left out. */
export async function listKnowledge(files: Files, listing: readonly FileInfo[]): Promise<string[]> {
  const folder = listing.find(({ kind, path }) => kind === "directory" && path.toLowerCase() === "knowledge");
  if (!folder) return [];
  const entries = await files.list(folder.path, { recursive: true });
  return entries.filter(({ kind, path }) => kind === "file" && !/\/\.|\p{Cc}/u.test(path)).map(({ path }) => path);
}

const depthOf = (path: string) => path.split("/").length;

/** Lists only paths, so that editing a file does not change the system prompt. */
export function knowledgeIndex(paths: readonly string[]): string {
  // Shallow paths come first. If the list is cut, they are the most likely to lead to the other files.
  const all = [...new Set(paths)].sort().sort((a, b) => depthOf(a) - depthOf(b));
  const shown = linesWithin(all, MAX_TOKENS);
  const rest = shown.length < all.length ? [`…and ${all.length - shown.length} more: list or search knowledge/.`] : [];
  return ["Reference files that you can read when they bear on the task:", ...shown, ...rest].join("\n");
}
