import { lstat, readdir } from "node:fs/promises";
import { join } from "node:path";
import { LRUCache } from "lru-cache";

const MAX_ROOMS = 100_000;
/** A size is kept this many times as long as it took to measure. So small rooms are exact, and large ones are cheap. */
const KEEP_FACTOR = 10;

/** Links are not followed. What cannot be read, or is deleted meanwhile, counts as empty. */
async function bytesUnder(path: string): Promise<number> {
  const stats = await lstat(path).catch(() => undefined);
  if (!stats?.isDirectory()) return stats?.size ?? 0;
  let bytes = 0;
  for (const name of await readdir(path).catch(() => [])) bytes += await bytesUnder(join(path, name));
  return bytes;
}

/** The bytes in rooms that are folders of this machine. The store counts those that it keeps. */
export interface RoomSizes {
  of(folder: string): Promise<number>;
  /** Corrects a size that is still kept, after a write or a deletion. */
  add(folder: string, change: number): void;
}

export function createRoomSizes(): RoomSizes {
  const sizes = new LRUCache<string, { measured: Promise<number>; changed: number; until: number }>({
    maxSize: MAX_ROOMS,
    sizeCalculation: () => 1,
  });

  function measure(folder: string) {
    const started = performance.now();
    const size = { measured: bytesUnder(folder), changed: 0, until: Infinity };
    void size.measured.then(() => {
      const now = performance.now();
      size.until = now + (now - started) * KEEP_FACTOR;
    });
    sizes.set(folder, size);
    return size;
  }

  return {
    async of(folder) {
      const known = sizes.get(folder);
      const size = known && known.until > performance.now() ? known : measure(folder);
      return (await size.measured) + size.changed;
    },
    add(folder, change) {
      const size = sizes.get(folder);
      if (size) size.changed += change;
    },
  };
}
