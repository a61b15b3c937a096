import { type FSWatcher, statSync, watch } from "node:fs";
import { setImmediate as nextLoop } from "node:timers/promises";

/** Up to this many paths are simply looked at each time. */
const FEW = 48;
/** How long the system's silence is believed, since network drives and some container mounts report nothing. */
const TRUST_MS = 2000;

/** Tells cheaply whether anything that one scan of a folder read has changed since. */
export interface Changes {
  /** Call it before reading `path`, so that a change during the scan counts. Gives its stamp. */
  track(path: string, kind: "file" | "directory"): string;
  happened(): Promise<boolean>;
  close(): void;
}

function stampOf(path: string): string {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats ? `${stats.ino}:${stats.size}:${stats.mtimeMs}:${stats.ctimeMs}` : "";
  } catch {
    return "";
  }
}

export function trackChanges(root: string): Changes {
  const stamps = new Map([[root, stampOf(root)]]);
  const folders = new Set([root]);
  const watchers: FSWatcher[] = [];
  let watching: boolean | undefined;
  let quietUntil = 0;

  function stir(): void {
    quietUntil = 0;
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
        watchers.push(watch(folder, { recursive, persistent: false }, stir).on("error", close));
      }
      watching = true;
    } catch {
      // Out of watches: slower, and still right.
      close();
    }
  }

  return {
    close,
    track(path, kind) {
      if (!stamps.has(path)) stamps.set(path, stampOf(path));
      if (kind === "directory") folders.add(path);
      return stamps.get(path)!;
    },
    async happened() {
      if (watching) {
        // The report of an edit made just before this call is read in the event loop's next poll for I/O.
        await nextLoop();
        await nextLoop();
        // A watch follows the old folder when a release swaps a link above it.
        if (watching && performance.now() < quietUntil) return stampOf(root) !== stamps.get(root);
      } else if (watching === undefined && stamps.size > FEW) startWatching();
      for (const [path, stamp] of stamps) if (stampOf(path) !== stamp) return true;
      quietUntil = performance.now() + TRUST_MS;
      return false;
    },
  };
}
