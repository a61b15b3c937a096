import { type FileInfo, type Files, linesWithin } from "../../kit.ts";

const MAX_TOKENS = 1000;

/** The paths under `knowledge/`, given the listing of the folder above it. Hidden files are left out. */
export async function knowledgeIn(files: Files, listing: readonly FileInfo[]): Promise<string[]> {
  const folder = listing.find(({ kind, path }) => kind === "directory" && path.toLowerCase() === "knowledge");
  if (!folder) return [];
  const entries = await files.list(folder.path, { recursive: true });
  return entries.filter(({ kind, path }) => kind === "file" && !/\/\.|\p{Cc}/u.test(path)).map(({ path }) => path);
}

const depthOf = (path: string) => path.split("/").length;

/** Paths alone, so that editing a file leaves the system prompt as it was. */
export function knowledgeIndex(paths: readonly string[]): string {
  // When the list is cut, the files nearest the top are the likeliest to lead to the rest.
  const all = [...new Set(paths)].sort().sort((a, b) => depthOf(a) - depthOf(b));
  const shown = linesWithin(all, MAX_TOKENS);
  const rest = shown.length < all.length ? [`…and ${all.length - shown.length} more: list or search knowledge/.`] : [];
  return ["Reference files that you can read when they bear on the task:", ...shown, ...rest].join("\n");
}
