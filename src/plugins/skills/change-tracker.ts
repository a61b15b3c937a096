import { type FSWatcher, statSync, watch } from "node:fs";
import { setImmediate as nextLoop } from "node:timers/promises";

/** Up to this many paths are checked one by one each time. For more, file notifications are used. */
const MAX_UNWATCHED_PATHS = 48;
/**
 * With no notification, files are still checked this often, because network drives and some container mounts send none.
 */
const RECHECK_MS = 2000;

/** Tells cheaply whether anything that one scan of a folder read has changed since. */
export interface ChangeTracker {
  /**
   * Call this before reading `path`, so that a change during the scan is noticed. Returns the path's current version.
   */
  track(path: string, kind: "file" | "directory"): string;
  hasChanged(): Promise<boolean>;
  close(): void;
}

function versionOf(path: string): string {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats ? `${stats.ino}:${stats.size}:${stats.mtimeMs}:${stats.ctimeMs}` : "";
  } catch {
    return "";
  }
}

export function trackChanges(root: string): ChangeTracker {
  const versions = new Map([[root, versionOf(root)]]);
  const folders = new Set([root]);
  const watchers: FSWatcher[] = [];
  /** `undefined` until watching is tried, and `false` once it has failed or been closed. */
  let watching: boolean | undefined;
  let nextCheckAt = 0;

  function onNotification(): void {
    nextCheckAt = 0;
  }

  function close(): void {
    watching = false;
    for (const watcher of watchers.splice(0)) watcher.close();
  }

  function startWatching(): void {
    // Only these two watch a whole tree natively.
    const recursive = process.platform === "darwin" || process.platform === "win32";
    try {
      for (const folder of recursive ? [root] : folders) {
        watchers.push(watch(folder, { recursive, persistent: false }, onNotification).on("error", close));
      }
      watching = true;
    } catch {
      // The system has no watches left. Checking every file is slower, but still correct.
      close();
    }
  }

  return {
    close,
    track(path, kind) {
      if (!versions.has(path)) versions.set(path, versionOf(path));
      if (kind === "directory") folders.add(path);
      return versions.get(path)!;
    },
    async hasChanged() {
      if (watching) {
        // Let the event loop poll for I/O once, so that the notification of a very recent edit arrives.
        await nextLoop();
        await nextLoop();
        // Check the root anyway: if a deployment swaps a symbolic link above it, the watch stays on the old folder.
        if (watching && performance.now() < nextCheckAt) return versionOf(root) !== versions.get(root);
      } else if (watching === undefined && versions.size > MAX_UNWATCHED_PATHS) startWatching();
      for (const [path, version] of versions) if (versionOf(path) !== version) return true;
      nextCheckAt = performance.now() + RECHECK_MS;
      return false;
    },
  };
}
