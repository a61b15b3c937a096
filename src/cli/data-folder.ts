// Tells a `.belay` folder that was made here from one that came with a repository or an archive.
import { lstatSync, readFileSync, writeFileSync } from "node:fs";

export const DATA_FOLDER = ".belay";
const MARK = `${DATA_FOLDER}/folder-id`;

/** A copy of the folder has another inode and time, and whoever ships one cannot know them. */
function folderId(): string {
  const { ino, birthtimeNs } = lstatSync(DATA_FOLDER, { bigint: true });
  return `${ino}-${birthtimeNs}\n`;
}

export const hasDataFolder = (): boolean => lstatSync(DATA_FOLDER, { throwIfNoEntry: false }) !== undefined;

/** Call it only if this process has made the folder. */
export function markDataFolder(): void {
  try {
    writeFileSync(MARK, folderId());
  } catch {
    // There is no folder, or it cannot be written. With no mark, `belay chat` asks about it.
  }
}

export function hasForeignDataFolder(): boolean {
  try {
    return !lstatSync(MARK).isFile() || readFileSync(MARK, "utf8") !== folderId();
  } catch {
    return hasDataFolder();
  }
}
