import type { Archive, Change, Head } from "./archive.ts";
import { isSameState, type State, type Tree } from "./tree.ts";

/** Each path's state before the first of these records and after the last, sorted by path. */
export async function netChanges(archive: Archive, records: Head["records"]): Promise<Change[]> {
  const byPath = new Map<string, Change>();
  for (const { list, only } of records) {
    const left = only && new Set(only);
    for (const change of await archive.readList(list)) {
      if (left && !left.has(change.path)) continue;
      const earlier = byPath.get(change.path);
      // Someone else changed the file between two calls, and going back would undo that too.
      const wasEdited = earlier && !isSameState(earlier.after, change.before);
      const unsure = wasEdited ? true : (earlier?.unsure ?? change.unsure);
      byPath.set(change.path, { ...change, before: earlier ? earlier.before : change.before, unsure });
    }
  }
  return [...byPath.values()]
    .filter(({ before, after, unsure }) => unsure || !isSameState(before, after))
    .sort((a, b) => (a.path < b.path ? -1 : 1));
}

export const isFile = (state: State | undefined): boolean => state !== undefined && state.kind !== "folder";

function mayRestore({ before, after, unsure }: Change, now: State | undefined): boolean {
  if (unsure || before?.kind === "unkept" || after?.kind === "unkept") return false;
  // A kill can fall between removing a file and making a folder in its place, or the other way round.
  const isHalfSwapped = !now && before && after && isFile(before) !== isFile(after);
  return isHalfSwapped || isSameState(now, after);
}

/**
 * Puts each path back, unless someone else has changed it, and gives the files that were left. A path that is already
 * back counts as done, so calling this again finishes what a kill cut short.
 */
export async function restoreChanges(
  archive: Archive,
  tree: Tree,
  changes: Change[],
  dryRun: boolean,
): Promise<string[]> {
  async function restore(change: Change): Promise<boolean> {
    const { path, before } = change;
    const now = (await tree.read(path))?.state;
    if (isSameState(now, before)) return true;
    if (!mayRestore(change, now)) return false;
    if (dryRun) return true;
    const wanted = before && { state: before, content: await archive.contentOf(before) };
    return tree.replace(path, now, wanted).catch((error) => {
      if (["EACCES", "EPERM", "EROFS", "EBUSY"].includes(error.code)) return false;
      throw error;
    });
  }

  // What was added goes first, the deepest first, since it may be in the way of what comes back.
  const added = changes.filter(({ before }) => !before).reverse();
  const conflicts: string[] = [];
  for (const change of [...added, ...changes.filter(({ before }) => before)]) {
    // A new folder that holds other files stays, and is no conflict.
    if (!(await restore(change)) && (isFile(change.before) || isFile(change.after))) conflicts.push(change.path);
  }
  return conflicts.sort();
}
