import * as fs from "node:fs";
import { open } from "node:fs/promises";
import { join, posix } from "node:path";
import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import { digest, hasCode } from "../../kit.ts";
import { ignoreRules } from "./ignore-rules.ts";
import { type ShortStats, statInThread } from "./stat-thread.ts";
import {
  FOLDER_HASH,
  type Found,
  foldersAbove,
  isSameStamp,
  isSameState,
  isSettled,
  type Listing,
  MAX_FILE_BYTES,
  type ScanOptions,
  type Stamp,
  type State,
  type Tree,
  type TreeParts,
  unkept,
  withContent,
} from "./tree.ts";

/** The workspace hides names that start with this. */
const TEMP_PREFIX = ".belay-tmp-";
/** While a command runs, a room holds placeholders for shared files. They are dated 1970, and `files` hides them. */
const PLACEHOLDERS_BEFORE = Date.UTC(1971, 0);
const OPEN_FILES = "/proc/self/fd";
const ENTRIES_PER_PASS = 2000;
const MIN_ENTRIES_FOR_THREAD = 5000;
const GONE = ["ENOENT", "ENOTDIR", "ELOOP", "ENAMETOOLONG"];
const DENIED = ["EACCES", "EPERM"];
const ALLOW_MISSING = { throwIfNoEntry: false } as const;

/** Gives `undefined` if `act` fails with one of these codes. */
function unless<T>(codes: string[], act: () => T): T | undefined {
  try {
    return act();
  } catch (error) {
    if (codes.includes((error as NodeJS.ErrnoException).code ?? "")) return undefined;
    throw error;
  }
}

const GONE_OR_DENIED = [...GONE, ...DENIED];
const lstat = (path: string) => unless(GONE_OR_DENIED, () => fs.lstatSync(path, ALLOW_MISSING));

const { S_IFMT, S_IFDIR, S_IFREG, S_IFLNK } = fs.constants;
const typeOf = ({ mode }: ShortStats) => mode & S_IFMT;

const stampOf = (stats: ShortStats): Stamp => ({
  id: stats.ino,
  size: stats.size,
  changedAt: stats.ctimeMs,
  bornAt: stats.birthtimeMs,
});

/**
 * Has another thread look at the entries of the later half of the folders, if there are many. `starts` says where each
 * of those folders begins in its answer.
 */
function lookAhead(listings: Listing[]) {
  const total = listings.reduce((sum, { entries }) => sum + entries.length, 0);
  const starts = new Map<Listing, number>();
  if (total < MIN_ENTRIES_FOR_THREAD) return { starts };
  const paths: string[] = [];
  for (const listing of listings.toReversed()) {
    if (paths.length >= total / 2) break;
    starts.set(listing, paths.length);
    for (const { hostPath } of listing.entries) paths.push(hostPath);
  }
  return { starts, answer: statInThread(paths) };
}

function readFile(target: string, stats: fs.Stats): Found {
  const { O_RDONLY, O_NOFOLLOW, O_NONBLOCK } = fs.constants;
  const openFile = () => fs.openSync(target, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
  const fd = stats.size > MAX_FILE_BYTES ? undefined : unless(GONE_OR_DENIED, openFile);
  if (fd === undefined) return unkept(stats.size, stats.mtimeMs);
  try {
    const content = Buffer.allocUnsafe(stats.size);
    return withContent("file", content.subarray(0, fs.readSync(fd, content)), stats.mode & 0o777);
  } finally {
    fs.closeSync(fd);
  }
}

function readEntry(target: string): Found | undefined {
  const stats = lstat(target);
  if (!stats) return undefined;
  if (stats.isDirectory()) return { state: { kind: "folder", hash: FOLDER_HASH, mode: stats.mode & 0o777 } };
  if (stats.isSymbolicLink()) return withContent("link", fs.readlinkSync(target, "buffer"));
  return stats.isFile() ? readFile(target, stats) : unkept(0, 0);
}

async function writeDraft(draft: string, { state, content }: Found): Promise<void> {
  fs.rmSync(draft, { force: true });
  if (state.kind === "link") return fs.symlinkSync(Buffer.from(content!), draft);
  const file = await open(draft, "wx", 0o600);
  try {
    await file.writeFile(content!);
    await file.chmod(state.mode!);
    await file.datasync();
  } finally {
    await file.close();
  }
}

/** The new content is whole on disk before it takes the path, so a kill leaves either the old file or the new. */
async function replaceEntry(at: string, name: string, expected?: State, wanted?: Found): Promise<boolean> {
  const target = `${at}/${name}`;
  // The name is the same each time, so a second try removes the draft that a kill left.
  const draft = wanted?.content && `${at}/${TEMP_PREFIX}${digest(name)}`;
  try {
    if (draft) await writeDraft(draft, wanted);
    if (!isSameState(readEntry(target)?.state, expected)) return false;
    if (expected?.kind === "folder") {
      if (fs.readdirSync(target).length) return false;
      fs.rmdirSync(target);
    } else if (expected && !draft) {
      fs.unlinkSync(target);
    }
    if (draft) fs.renameSync(draft, target);
    else if (wanted) fs.mkdirSync(target, { mode: wanted.state.mode! | 0o700 });
    return true;
  } finally {
    if (draft) fs.rmSync(draft, { force: true });
  }
}

/** Files that are the folder `root` of this machine. */
export function localTree(root: string, { files, environment, place, skips }: TreeParts): Tree {
  const canPin = fs.existsSync(OPEN_FILES);
  let realRoot: string | undefined;
  const hostPath = (path: string) => (path ? `${root}/${path}` : root);
  const folderOf = (path: string) => path.slice(0, Math.max(0, path.lastIndexOf("/")));

  /**
   * Calls `act` with a path to the folder, unless it is missing or is reached through a link. On Linux that path stays
   * with the same folder, even if a command puts a link in its place meanwhile.
   */
  async function inFolder<T>(folder: string, act: (at: string) => T | Promise<T>): Promise<T | undefined> {
    const { O_RDONLY, O_DIRECTORY } = fs.constants;
    const fd = unless(GONE_OR_DENIED, () => fs.openSync(hostPath(folder), O_RDONLY | O_DIRECTORY));
    if (fd === undefined) return undefined;
    try {
      const at = canPin ? `${OPEN_FILES}/${fd}` : hostPath(folder);
      realRoot ??= fs.realpathSync.native(root);
      const real = canPin ? fs.readlinkSync(at) : fs.realpathSync.native(at);
      return real === join(realRoot, folder) ? await act(at) : undefined;
    } finally {
      fs.closeSync(fd);
    }
  }

  async function resolve(path: string): Promise<string | undefined> {
    try {
      return (await environment.locate?.(path))?.path ?? path;
    } catch (error) {
      if (hasCode(error, "forbidden") || hasCode(error, "invalid_input")) return undefined;
      throw error;
    }
  }

  function read(path: string): Promise<Found | undefined> {
    return inFolder(folderOf(path), async (at) => {
      const target = `${at}/${posix.basename(path)}`;
      const stats = lstat(target);
      // A hidden file must not even be opened: closing a SQLite file ends this process's locks on it.
      if (stats?.isFile() && (await resolve(path)) !== path) return undefined;
      const mayBePlaceholder = stats && stats.mtimeMs < PLACEHOLDERS_BEFORE && !stats.isSymbolicLink();
      return mayBePlaceholder && !(await files.stat(path)) ? undefined : readEntry(target);
    });
  }

  function entriesOf(folder: string): Listing["entries"] {
    const names = unless(GONE_OR_DENIED, () => fs.readdirSync(hostPath(folder))) ?? [];
    return names
      .filter((name) => name !== ".git" && !name.startsWith(TEMP_PREFIX) && (folder || !skips(name)))
      .map((name) => (folder ? `${folder}/${name}` : name))
      .map((path) => ({ path, hostPath: hostPath(path) }));
  }

  async function scan({ listings, isKnown, onEntry }: ScanOptions): Promise<void> {
    const isIgnored = ignoreRules(async (path) => (await read(path))?.content);
    async function isListed(path: string, type: number): Promise<boolean> {
      if (await isIgnored(path, type === S_IFDIR)) return false;
      // `read` checks whether a file is hidden, so that a folder which is too large is refused sooner.
      return type === S_IFDIR ? (await resolve(path)) === path : type === S_IFREG || type === S_IFLNK;
    }

    const startedAt = Date.now();
    const earlier = new Map(listings);
    const ahead = lookAhead([...earlier.values()]);
    listings.clear();
    let count = 0;
    const folders: { path: string; stamp?: Stamp }[] = [{ path: "" }];
    for (const folder of folders) {
      const listing = earlier.get(folder.path);
      const isCurrent = listing && folder.stamp && isSameStamp(listing.stamp, folder.stamp);
      const entries = isCurrent ? listing.entries : entriesOf(folder.path);
      if (folder.stamp && isSettled(folder.stamp, startedAt))
        listings.set(folder.path, { stamp: folder.stamp, entries });
      const start = isCurrent ? ahead.starts.get(listing) : undefined;
      const statsAt = start === undefined ? undefined : await ahead.answer;
      for (const [index, { path, hostPath }] of entries.entries()) {
        if (++count % ENTRIES_PER_PASS === 0) await yieldToEventLoop();
        const stats = statsAt?.(start! + index) ?? lstat(hostPath);
        if (!stats || !(isKnown(path) || (await isListed(path, typeOf(stats))))) continue;
        const stamp = stampOf(stats);
        onEntry(path, stamp);
        if (typeOf(stats) === S_IFDIR) folders.push({ path, stamp });
      }
    }
  }

  return {
    place,
    resolve,
    scan,
    read,
    async replace(path, expected, wanted) {
      for (const folder of wanted ? foldersAbove(path) : []) {
        const make = (at: string) => unless(["EEXIST"], () => fs.mkdirSync(`${at}/${posix.basename(folder)}`));
        await inFolder(folderOf(folder), make);
      }
      return (
        (await inFolder(folderOf(path), (at) => replaceEntry(at, posix.basename(path), expected, wanted))) ?? false
      );
    },
  };
}
