import { lstat, readdir } from "node:fs/promises";
import { join } from "node:path";
import { LRUCache } from "lru-cache";
import type { Workspace } from "../core/workspace.ts";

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

/** A room that is a folder of this machine. */
export interface Room {
  folder: string;
  measure(): Promise<number>;
}

/** A user's folder also holds the rooms of their sessions. */
export function roomOf(workspace: Workspace): Room | undefined {
  const { folder } = workspace.own ?? workspace.shared;
  if (!folder) return undefined;
  if (workspace.own) return { folder, measure: () => bytesUnder(folder) };
  // The workspace's own list leaves out the store and the users' rooms.
  async function measure(): Promise<number> {
    const files = await workspace.list("", { recursive: true }).catch(() => []);
    return files.reduce((bytes, { kind, size }) => bytes + (kind === "file" ? size : 0), 0);
  }
  return { folder, measure };
}

/** The bytes in rooms that are folders of this machine. The store counts those that it keeps. */
export interface RoomSizes {
  of(room: Room): Promise<number>;
  /** Corrects a size that is still kept, after a write or a deletion. */
  add(folder: string, change: number): void;
}

export function createRoomSizes(): RoomSizes {
  const sizes = new LRUCache<string, { measured: Promise<number>; changed: number; until: number }>({
    maxSize: MAX_ROOMS,
    sizeCalculation: () => 1,
  });

  function measure(room: Room) {
    const started = performance.now();
    const size = { measured: room.measure(), changed: 0, until: Infinity };
    void size.measured.then(() => {
      const now = performance.now();
      size.until = now + (now - started) * KEEP_FACTOR;
    });
    sizes.set(room.folder, size);
    return size;
  }

  return {
    async of(room) {
      const known = sizes.get(room.folder);
      const size = known && known.until > performance.now() ? known : measure(room);
      return (await size.measured) + size.changed;
    },
    add(folder, change) {
      const size = sizes.get(folder);
      if (size) size.changed += change;
    },
  };
}
