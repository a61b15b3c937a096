import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import { type Archive, type Change, type Entry, type Head, packsOf } from "./archive.ts";
import { ignoreRules, isIgnoreFile } from "./ignore-rules.ts";
import {
  foldersAbove,
  isSameStamp,
  isSameState,
  isSettled,
  type Listing,
  MAX_FILE_BYTES,
  type Stamp,
  type Tree,
} from "./tree.ts";

const MAX_LISTS = 50;
const READS_PER_PASS = 200;

export interface SizeLimits {
  maxFiles: number;
  maxMb: number;
}

export class TooLargeError extends Error {}

interface Seen {
  entry: Entry;
  /** Only in memory: another process reads each file once more. */
  stamp?: Stamp;
  /** Whether the file cannot change and keep that stamp. */
  isSettled?: boolean;
}

/** A head's `baseline` in memory. */
export interface Baseline {
  lists: string[];
  files: Map<string, Seen>;
  listings: Map<string, Listing>;
}

export interface SeenChange extends Change {
  stamp?: Stamp;
  stampBefore?: Stamp;
}

function apply({ files }: Baseline, changes: Change[]): void {
  for (const { path, after } of changes) {
    if (after) files.set(path, { entry: after });
    else files.delete(path);
  }
}

/** Brings `cached` up to the head, or reads the baseline anew. */
export async function loadBaseline(archive: Archive, head: Head, cached: Baseline | undefined): Promise<Baseline> {
  const lists = head.baseline?.lists ?? [];
  const isEarlier = cached?.lists.every((name, index) => lists[index] === name);
  const baseline = cached && isEarlier ? cached : { lists: [], files: new Map(), listings: new Map() };
  for (const name of lists.slice(baseline.lists.length)) apply(baseline, await archive.readList(name));
  baseline.lists = lists;
  return baseline;
}

/** The paths whose stamps are new, and those that are gone. */
async function scanForChanges(
  tree: Tree,
  { files, listings }: Baseline,
  named: Set<string>,
  { maxFiles, maxMb }: SizeLimits,
) {
  const stamps = new Map<string, Stamp>();
  const present: string[] = [];
  let bytes = 0;
  let known = 0;
  await tree.scan({
    listings,
    isKnown: (path) => files.has(path) || named.has(path),
    onEntry(path, stamp) {
      if (stamp.size <= MAX_FILE_BYTES) bytes += stamp.size;
      if (present.push(path) > maxFiles) {
        throw new TooLargeError(`there are more than ${maxFiles} files and folders (checkpoints.maxFiles)`);
      }
      if (bytes > maxMb * 2 ** 20) throw new TooLargeError(`the files hold more than ${maxMb} MB (checkpoints.maxMb)`);
      const seen = files.get(path);
      if (seen) known++;
      if (!seen?.isSettled || !isSameStamp(seen.stamp, stamp)) stamps.set(path, stamp);
    },
  });
  if (known === files.size) return { stamps, gone: [] };
  const there = new Set(present);
  return { stamps, gone: [...files.keys()].filter((path) => !there.has(path)) };
}

export const withFolders = (paths: string[]): Set<string> =>
  new Set(paths.flatMap((path) => [...foldersAbove(path), path]));

/** Makes the baseline match the tree, and gives what differed. The new contents are added to the archive. */
export async function updateBaseline(
  archive: Archive,
  tree: Tree,
  baseline: Baseline,
  named: Set<string>,
  limits: SizeLimits,
): Promise<SeenChange[]> {
  const { files } = baseline;
  const startedAt = Date.now();
  const { stamps, gone } = await scanForChanges(tree, baseline, named, limits);
  const changes: SeenChange[] = [];
  let reads = 0;
  for (const path of [...gone, ...stamps.keys()]) {
    if (++reads % READS_PER_PASS === 0) await yieldToEventLoop();
    const stamp = stamps.get(path);
    const { entry: before, stamp: stampBefore } = files.get(path) ?? {};
    const found = stamp && (await tree.read(path));
    let after = before;
    if (!isSameState(before, found?.state)) {
      after = found && (await archive.add(found));
      changes.push({ path, before, after, stamp, stampBefore });
    }
    if (after) files.set(path, { entry: after, stamp, isSettled: isSettled(stamp!, startedAt) });
    else files.delete(path);
  }
  return changes;
}

/**
 * Leaves out the files that only seem new, because a `.gitignore` has stopped hiding them. Undoing such a change would
 * delete a file that was there before, such as `.env`.
 */
export async function withoutUnhidden<T extends Change>(
  archive: Archive,
  { files }: Baseline,
  changes: T[],
  named: Set<string>,
): Promise<T[]> {
  const rules = new Map(changes.filter(({ path }) => isIgnoreFile(path)).map(({ path, before }) => [path, before]));
  if (!rules.size) return changes;
  const wasIgnored = ignoreRules(async (path) => {
    const entry = rules.has(path) ? rules.get(path) : files.get(path)?.entry;
    return entry && archive.contentOf(entry);
  });
  const kept: T[] = [];
  for (const change of changes) {
    const { path, before, after } = change;
    if (before || named.has(path) || !(await wasIgnored(path, after!.kind === "folder"))) kept.push(change);
  }
  return kept;
}

/** Stores the changes that `updateBaseline` gave, or else the whole baseline once it has many lists. */
export async function storeBaseline(archive: Archive, baseline: Baseline, changes: Change[], place: string) {
  const { files, lists } = baseline;
  const isWhole = lists.length >= MAX_LISTS;
  const listed = isWhole
    ? [...files].map(([path, { entry }]) => ({ path, after: entry }))
    : changes.map(({ path, after }) => ({ path, after }));
  baseline.lists = [...(isWhole ? [] : lists), await archive.writeList(listed)];
  return { place, lists: baseline.lists, packs: packsOf([...files.values()].map(({ entry }) => entry)) };
}
