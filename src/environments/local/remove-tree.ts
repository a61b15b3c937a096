import { randomUUID } from "node:crypto";
import { chmod, lstat, readdir, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { errnoOf } from "./errors.ts";

const RECURSIVE = { recursive: true, force: true, maxRetries: 3 };

function ignoreMissing(error: unknown): undefined {
  if (errnoOf(error) !== "ENOENT") throw error;
}

/** Moves every folder beneath `root` up to be its child, and makes it writable. Links are not followed. */
async function flatten(root: string): Promise<void> {
  await chmod(root, 0o700);
  const folders = [root];
  for (const folder of folders) {
    const entries = await readdir(folder, { withFileTypes: true }).catch(ignoreMissing);
    for (const entry of entries?.filter((each) => each.isDirectory()) ?? []) {
      const [from, to] = [join(folder, entry.name), join(root, randomUUID())];
      await chmod(from, 0o700).catch(ignoreMissing);
      await rename(from, to).catch(ignoreMissing);
      folders.push(to);
    }
  }
}

/** Removes a file or folder, even if a command has made it read-only or deeper than the longest path. */
export async function removeTree(path: string): Promise<void> {
  try {
    await rm(path, RECURSIVE);
  } catch (error) {
    const code = errnoOf(error);
    if (code !== "ENAMETOOLONG" && code !== "EACCES") throw error;
    if (!(await lstat(path)).isDirectory()) throw error;
    await flatten(path);
    await rm(path, RECURSIVE);
  }
}
