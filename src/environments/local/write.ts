import { randomUUID } from "node:crypto";
import {
  closeSync,
  constants,
  futimesSync,
  lstatSync,
  openSync,
  readdirSync,
  renameSync,
  rmSync,
  type Stats,
  writeFileSync,
} from "node:fs";
import { open, rm } from "node:fs/promises";
import { join, posix } from "node:path";
import { LRUCache } from "lru-cache";
import { changed, isFolder, parentOf } from "../paths.ts";
import { hasProcessEnded, processTag } from "../process/process-tag.ts";
import type { Confinement } from "./confine.ts";
import { TEMP_PREFIX, withFolderLock } from "./lock.ts";
import { isPlaceholder } from "./placeholder-mark.ts";
import { uniqueTime, versionOf } from "./versions.ts";

/** Calls `act` with a resolved path's folder, pinned, and the path's name in it. */
export async function inFolderOf<T>(
  folder: Confinement,
  path: string,
  act: (at: string, target: string) => Promise<T>,
): Promise<T> {
  if (!path) throw isFolder(path);
  const { at, release } = folder.pin(parentOf(path), true);
  try {
    return await act(at, join(at, posix.basename(path)));
  } finally {
    release();
  }
}

function existing(target: string, path: string): Stats | undefined {
  const stats = lstatSync(target, { throwIfNoEntry: false });
  if (stats?.isDirectory()) throw isFolder(path);
  return stats?.isFile() && !isPlaceholder(path, stats) ? stats : undefined;
}

const DRAFT_PREFIX = `${TEMP_PREFIX}draft.`;
const sweptFolders = new LRUCache<string, true>({ max: 10_000 });

/** A process that is killed in a write leaves its draft. The first write of another process in that folder removes it. */
function removeAbandonedDrafts(at: string, hostPath: string): void {
  if (sweptFolders.has(hostPath)) return;
  sweptFolders.set(hostPath, true);
  for (const name of readdirSync(at).filter((each) => each.startsWith(DRAFT_PREFIX))) {
    const [tag] = name.slice(DRAFT_PREFIX.length).split(".");
    if (hasProcessEnded(tag!)) rmSync(join(at, name), { force: true, recursive: true });
  }
}

/** Whether the file starts with `#!`. */
export const isScript = (data: Uint8Array): boolean => data[0] === 0x23 && data[1] === 0x21;

/** A new file takes the owner and the mode of `template`, if there is one. */
export function replaceFile(
  folder: Confinement,
  path: string,
  data: Uint8Array,
  ifVersion?: string | null,
  template?: Stats,
): Promise<void> {
  return inFolderOf(folder, path, async (at, target) => {
    const before = existing(target, path) ?? template;
    removeAbandonedDrafts(at, folder.hostPath(posix.dirname(path)));
    const draft = join(at, `${DRAFT_PREFIX}${processTag()}.${randomUUID()}`);
    try {
      const newFileMode = isScript(data) ? 0o777 : 0o666;
      const file = await open(draft, "wx", before ? 0o600 : newFileMode);
      try {
        await file.writeFile(data);
        if (before) {
          // Only root can keep another user's ownership. For anyone else the file becomes theirs, as with an editor.
          await file.chown(before.uid, before.gid).catch(() => {});
          await file.chmod(before.mode & 0o777);
        }
        futimesSync(file.fd, new Date(), uniqueTime());
        await file.datasync();
      } finally {
        await file.close();
      }
      await withFolderLock(at, () => {
        const now = existing(target, path);
        if (ifVersion !== undefined && ifVersion !== (now ? versionOf(now) : null)) throw changed(path);
        renameSync(draft, target);
      });
    } catch (error) {
      await rm(draft, { force: true });
      throw error;
    }
  });
}

export function appendToFile(folder: Confinement, path: string, data: Uint8Array): Promise<void> {
  const { O_WRONLY, O_APPEND, O_CREAT, O_NOFOLLOW, O_NONBLOCK } = constants;
  return inFolderOf(folder, path, (at, target) =>
    withFolderLock(at, () => {
      const fd = openSync(target, O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_NONBLOCK);
      try {
        writeFileSync(fd, data);
      } finally {
        closeSync(fd);
      }
    }),
  );
}
