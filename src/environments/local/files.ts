import { closeSync, fstatSync, lstatSync, read, readdirSync, readSync, type Stats, statSync } from "node:fs";
import { rm } from "node:fs/promises";
import { posix } from "node:path";
import { setTimeout as sleep, setImmediate as yieldToEventLoop } from "node:timers/promises";
import { promisify } from "node:util";
import { BelayError } from "../../core/errors.ts";
import type { FileInfo, Files } from "../../core/workspace.ts";
import { decodeText } from "../../lib/encoding.ts";
import { appendByRewriting, encodeLike } from "../append.ts";
import { bytesOf, MAX_FILE_BYTES, tooLarge } from "../file-bytes.ts";
import { byPath, child, isDefinition, isFolder, missing, normalise, outside, parentOf, quoted } from "../paths.ts";
import { confine, type Folder } from "./confine.ts";
import { errnoOf, toFileError } from "./errors.ts";
import { TEMP_PREFIX } from "./lock.ts";
import { isPlaceholder } from "./placeholder-mark.ts";
import { versionOf } from "./versions.ts";
import { appendToFile, inFolderOf, replaceFile } from "./write.ts";

// Small reads and stats are synchronous: a trip through the thread pool costs several times the call itself.
const SMALL_BYTES = 256 * 1024;
const CLOCK_TICK_MS = 12;
const ALLOW_MISSING = { throwIfNoEntry: false } as const;
const readAsync = promisify(read);

/** Files, and where a path among them leads. */
export interface ResolvingFiles extends Files {
  resolve(path: string): string;
}

function infoOf(path: string, stats: Stats): FileInfo | undefined {
  if (!(stats.isFile() || stats.isDirectory()) || isPlaceholder(path, stats)) return undefined;
  const kind = stats.isFile() ? "file" : "directory";
  return { path, kind, size: kind === "file" ? stats.size : 0, modifiedAt: stats.mtimeMs, version: versionOf(stats) };
}

/**
 * `aliases` are other absolute names of the folder, such as the one it has in a sandbox. With `guardsDefinition` no
 * link leads a write into the definition: a sandboxed command could point a note or a saved result at `tools.json`.
 */
export function localFiles(
  folder: Folder,
  aliases: readonly string[] = [],
  { guardsDefinition = false } = {},
): ResolvingFiles {
  const confined = confine(folder);
  const roots = [folder.root, ...aliases];

  async function withPath<T>(asked: string, act: (path: string) => T | Promise<T>): Promise<T> {
    try {
      return await act(normalise(asked, roots));
    } catch (error) {
      throw toFileError(error, asked);
    }
  }

  function targetOf(path: string): string {
    const target = confined.resolve(path);
    if (guardsDefinition && isDefinition(target) && !isDefinition(path)) {
      throw new BelayError(
        "forbidden",
        `${quoted(path)} is a link to ${quoted(target)}, which defines the agent. Name that file itself.`,
      );
    }
    return target;
  }

  function statIfVisible(path: string): Stats | undefined {
    if (!confined.shows(path)) {
      if (folder.only) return undefined;
      throw outside(path);
    }
    try {
      const stats = statSync(confined.hostPath(path), ALLOW_MISSING);
      if (stats && path) confined.resolve(path);
      return stats;
    } catch (error) {
      if (errnoOf(error) === "ENOTDIR" || errnoOf(error) === "ENOENT") return undefined;
      throw error;
    }
  }

  async function readBytes(path: string, range?: { offset: number; length: number }): Promise<Uint8Array> {
    if (!statIfVisible(path)) throw missing(path);
    const fd = confined.open(path);
    try {
      const stats = fstatSync(fd);
      if (stats.isDirectory()) throw isFolder(path);
      if (!stats.isFile()) throw new BelayError("invalid_input", `${quoted(path)} is not a regular file.`);
      if (isPlaceholder(path, stats)) throw missing(path);
      const offset = range?.offset ?? 0;
      const length = Math.max(0, Math.min(range?.length ?? Infinity, stats.size - offset));
      if (length > MAX_FILE_BYTES) throw tooLarge(path);
      const bytes = Buffer.allocUnsafeSlow(length);
      if (length <= SMALL_BYTES) return bytes.subarray(0, readSync(fd, bytes, 0, length, offset));
      return bytes.subarray(0, (await readAsync(fd, bytes, 0, length, offset)).bytesRead);
    } finally {
      closeSync(fd);
    }
  }

  /** A link is listed as what it leads to, if that is inside, and is never walked. */
  async function walk(path: string, recursive: boolean, found: FileInfo[]): Promise<void> {
    const folders: string[] = [];
    const pinned = confined.pin(path);
    try {
      for (const name of readdirSync(pinned.at)) {
        const entry = child(path, name);
        if (name.startsWith(TEMP_PREFIX) || !confined.shows(entry)) continue;
        const own = lstatSync(`${pinned.at}/${name}`, ALLOW_MISSING);
        const stats = own?.isSymbolicLink() ? await withPath(entry, statIfVisible).catch(() => undefined) : own;
        const info = stats && infoOf(entry, stats);
        if (info) {
          found.push(info);
          if (found.length % 2000 === 0) await yieldToEventLoop();
        }
        if (recursive && own?.isDirectory()) folders.push(entry);
      }
    } finally {
      pinned.release();
    }
    for (const entry of folders) {
      await walk(entry, true, found).catch((error) => {
        if (errnoOf(error) !== "ENOENT" && errnoOf(error) !== "EACCES") throw error;
      });
    }
  }

  const files: ResolvingFiles = {
    folder: folder.root,
    resolve(asked) {
      try {
        return confined.resolve(normalise(asked, roots));
      } catch (error) {
        throw toFileError(error, asked);
      }
    },
    read: (asked) => withPath(asked, async (path) => (await decodeText(await readBytes(path))).text),
    readBytes: (asked, range) => withPath(asked, (path) => readBytes(path, range)),
    write: (asked, data, options) =>
      withPath(asked, (path) => {
        const template = options?.modeFrom ? statIfVisible(normalise(options.modeFrom, roots)) : undefined;
        return replaceFile(confined, targetOf(path), bytesOf(data), options?.ifVersion, template);
      }),
    append: (asked, text) =>
      withPath(asked, async (path) => {
        const stats = statIfVisible(path);
        if (stats && isPlaceholder(path, stats)) return appendByRewriting(files, path, text);
        const start = stats ? await readBytes(path, { offset: 0, length: SMALL_BYTES }) : new Uint8Array();
        const data = await encodeLike(start, text);
        return data ? appendToFile(confined, targetOf(path), data) : appendByRewriting(files, path, text);
      }),
    stat: (asked) =>
      withPath(asked, async (path) => {
        let stats = statIfVisible(path);
        // Until the disk's clock has ticked, an editor could change the file and leave its version as it is.
        if (
          stats?.isFile() &&
          stats.mtimeMs === stats.ctimeMs &&
          Math.abs(Date.now() - stats.ctimeMs) < CLOCK_TICK_MS
        ) {
          await sleep(CLOCK_TICK_MS);
          stats = statIfVisible(path);
        }
        return stats && infoOf(path, stats);
      }),
    list: (asked = "", options) =>
      withPath(asked, async (path) => {
        const found: FileInfo[] = [];
        if (statIfVisible(path)?.isDirectory()) await walk(path, options?.recursive ?? false, found);
        return found.sort(byPath);
      }),
    remove: (asked) =>
      withPath(asked, async (path) => {
        if (!path || !confined.shows(path)) throw outside(path);
        // A link is removed itself, so only the folder above it is resolved.
        const above = parentOf(path);
        if (!statIfVisible(above)?.isDirectory()) return;
        const real = child(confined.resolve(above), posix.basename(path));
        if (!confined.shows(real) || folder.hidden.some((each) => each.startsWith(`${real}/`))) throw outside(path);
        await inFolderOf(confined, real, (_, target) => rm(target, { recursive: true, force: true }));
      }),
  };
  return files;
}
