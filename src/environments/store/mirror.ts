import { chmodSync, lstatSync, mkdirSync, readdirSync, rmdirSync, rmSync, symlinkSync, utimesSync } from "node:fs";
import { readFile, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { hasCode } from "../../core/errors.ts";
import type { FileScope, FileStore } from "../../core/store.ts";
import { conflictCopyOf } from "../conflicts.ts";
import { MAX_FILE_BYTES } from "../file-bytes.ts";
import { inParallel } from "../in-parallel.ts";
import { uniqueTime, versionOf } from "../local/versions.ts";
import { isScript } from "../local/write.ts";
import { foldersAbove, quoted } from "../paths.ts";
import { type Extras, loadExtras, saveExtras } from "./extras.ts";
import { scan } from "./scan.ts";

export interface Mirror {
  /** Makes the folder hold what the store does. */
  pull(): Promise<void>;
  /** Saves what has changed in the folder since. Gives a note for each file that could not be saved as it is. */
  push(): Promise<string[]>;
}

/** Keeps `root` in step with a room of the store. Nothing else may use the folder during `pull` or `push`. */
export function mirror(store: FileStore, scope: FileScope, root: string): Mirror {
  /** Each file's version in the store and on disk, when the two were last the same. */
  const known = new Map<string, { stored: string; local: string }>();
  let extras: Extras = new Map();
  const at = (path: string) => join(root, path);
  const entry = (path: string) => lstatSync(at(path), { throwIfNoEntry: false });

  function record(path: string, stored: string, modifiedAt: number): void {
    utimesSync(at(path), new Date(), uniqueTime(modifiedAt));
    known.set(path, { stored, local: versionOf(entry(path)!) });
  }

  /** Makes the folders above `path`, unless a file or link is in the way: nothing is written through a link. */
  function makeParents(path: string): boolean {
    return foldersAbove(path).every((folder) => {
      if (!entry(folder)) mkdirSync(at(folder));
      return entry(folder)!.isDirectory();
    });
  }

  function drop(path: string): void {
    rmSync(at(path), { recursive: true, force: true });
    known.delete(path);
    for (let folder = dirname(path); folder !== "." && !readdirSync(at(folder)).length; folder = dirname(folder)) {
      rmdirSync(at(folder));
    }
  }

  return {
    async pull() {
      const [listed, loaded] = await Promise.all([store.list(scope, ""), loadExtras(store, scope)]);
      const stored = new Map(listed.map((file) => [file.path, file.version]));
      const wanted = loaded.extras;
      for (const [path, extra] of extras) {
        const isFile = extra === "executable";
        const stale =
          wanted.get(path) !== extra || (!isFile && listed.some((file) => `${file.path}/`.startsWith(`${path}/`)));
        if (stale && makeParents(path)) drop(path);
      }
      for (const [path, { stored: version }] of known) {
        const newlyExecutable = wanted.get(path) === "executable" && !extras.has(path);
        if (stored.get(path) !== version || newlyExecutable) drop(path);
      }

      extras = new Map([...extras].filter(([path, extra]) => extra === "executable" && known.has(path)));
      const absent = [...stored.keys()].filter((path) => !known.has(path));
      await inParallel(absent, async (path) => {
        const file = await store.get(scope, path);
        if (!file || !makeParents(path) || entry(path)) return;
        await writeFile(at(path), file.data, { flag: "wx" });
        if (wanted.get(path) === "executable" || isScript(file.data)) {
          chmodSync(at(path), 0o755);
          extras.set(path, "executable");
        }
        record(path, file.version, file.modifiedAt);
      });
      for (const [path, extra] of wanted) {
        if (extra === "executable") continue;
        extras.set(path, extra);
        if (!makeParents(path) || entry(path)) continue;
        if (extra === "folder") mkdirSync(at(path));
        else symlinkSync(extra.slice("link:".length), at(path));
      }
    },

    async push() {
      const notes: string[] = [];
      const now = await scan(root);
      await inParallel(
        [...known].filter(([path]) => !now.files.has(path)),
        async ([path, { stored }]) => {
          known.delete(path);
          if ((await store.get(scope, path, { offset: 0, length: 0 }))?.version === stored)
            await store.remove(scope, path);
        },
      );
      await inParallel(now.files, async ([path, stats]) => {
        const before = known.get(path);
        if (before?.local === versionOf(stats)) return;
        if (stats.size > MAX_FILE_BYTES) {
          notes.push(`${quoted(path)} was not kept: a file may have at most ${MAX_FILE_BYTES >> 20} MB.`);
          return drop(path);
        }
        const data = await readFile(at(path));
        try {
          const saved = await store.put(scope, path, data, { ifVersion: before?.stored ?? null });
          record(path, saved.version, stats.mtimeMs);
        } catch (error) {
          if (!hasCode(error, "conflict")) throw error;
          const theirs = await store.get(scope, path);
          if (theirs && data.equals(theirs.data)) return record(path, theirs.version, stats.mtimeMs);
          const aside = conflictCopyOf(path);
          await store.put(scope, aside.path, data);
          notes.push(aside.note);
          drop(path);
        }
      });
      await saveExtras(store, scope, extras, now.extras);
      extras = now.extras;
      return notes;
    },
  };
}
