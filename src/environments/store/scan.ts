import type { Stats } from "node:fs";
import { lstat, readdir, readlink } from "node:fs/promises";
import { join } from "node:path";
import { TEMP_PREFIX } from "../local/lock.ts";
import { isPlaceholder } from "../local/placeholder-mark.ts";
import { child } from "../paths.ts";
import type { Extras } from "./extras.ts";

interface Scan {
  files: Map<string, Stats>;
  extras: Extras;
}

/** All that a folder holds, following no link. */
export async function scan(root: string, skips: (path: string) => boolean = () => false): Promise<Scan> {
  const found: Scan = { files: new Map(), extras: new Map() };
  async function visit(path: string): Promise<void> {
    // A name that is not UTF-8 cannot be found again by its text.
    const stats = await lstat(join(root, path)).catch((error) => {
      if (error.code !== "ENOENT") throw error;
    });
    if (!stats) return;
    if (stats.isDirectory()) {
      const names = (await readdir(join(root, path))).filter((name) => !name.startsWith(TEMP_PREFIX));
      if (path && !names.length && !isPlaceholder(path, stats)) found.extras.set(path, "folder");
      await Promise.all(names.map((name) => (skips(child(path, name)) ? undefined : visit(child(path, name)))));
    } else if (stats.isSymbolicLink()) found.extras.set(path, `link:${await readlink(join(root, path))}`);
    else if (stats.isFile() && !isPlaceholder(path, stats)) {
      found.files.set(path, stats);
      if (stats.mode & 0o100) found.extras.set(path, "executable");
    }
  }
  await visit("");
  return found;
}
