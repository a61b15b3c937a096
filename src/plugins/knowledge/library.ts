import { LRUCache } from "lru-cache";
import type { Caller, Context, FileInfo, PluginHost } from "../../kit.ts";
import { findFolder, listFolder, type Place } from "./folders.ts";
import { createOverviewReader, type Overview } from "./overview.ts";

/** A folder with more files than this is not listed at the start of each turn. */
const SMALL_FOLDER = 200;
/** A turn that finds a large folder's listing older than this asks for a new one in the background. */
const LISTING_LIFE_MS = 60_000;
const CACHED_PLACES = 1000;

/** What this process knows of one place. */
interface Known {
  place: Place;
  listed?: { overview: Overview; folderVersion: string | undefined; at: number };
  /** The version of the overview that was last indexed, or for which a job was ordered. */
  indexedVersion?: string;
  seen: Map<string, string>;
  /** Settles when the updates that have been asked for are over. */
  queue: Promise<unknown>;
  /** An update that has not started yet. All who ask meanwhile share it. */
  waiting?: Promise<void>;
}

/** The `knowledge/` folders that this process has met, and their indexes. */
export interface Library {
  /** For the start of a turn. `isIndexDue` is true once for each change that it notices. */
  look(place: Place, options: { ordersJob: boolean }): Promise<{ overview?: Overview; isIndexDue: boolean }>;
  /** Brings the index up to date with the files as they are now. */
  update(place: Place, ctx?: Context): Promise<void>;
  isLarge(place: Place): boolean;
  /** The owners of the rooms that have had a `knowledge/`. */
  rooms(): Caller[];
  /** Forgets the rooms of these owners. */
  drop(matches: (owner: Caller) => boolean): void;
  close(): Promise<void>;
}

export function createLibrary(host: PluginHost): Library {
  const cache = new LRUCache<string, Known>({ maxSize: CACHED_PLACES, sizeCalculation: () => 1 });
  const readOverview = createOverviewReader();
  const closing = new AbortController();

  function knownOf(place: Place): Known {
    const known = cache.get(place.id) ?? { place, seen: new Map(), queue: Promise.resolve() };
    cache.set(place.id, known);
    return known;
  }

  const rooms = () => [...cache.values()].map(({ place }) => place).filter(({ isRoom }) => isRoom);
  const isLarge = (place: Place) => (cache.get(place.id)?.listed?.overview.count ?? 0) > SMALL_FOLDER;

  async function list(known: Known, place: Place, folder: FileInfo | undefined) {
    const listing = await listFolder(place, folder);
    const overview = await readOverview(place, listing);
    known.listed = { overview, folderVersion: folder?.version, at: Date.now() };
    return { listing, overview };
  }

  async function runUpdate(known: Known, place: Place, ctx: Context | undefined): Promise<void> {
    known.waiting = undefined;
    const { listing, overview } = await list(known, place, await findFolder(place));
    const index = host.indexes.open(place.index, place.isRoom ? ctx : undefined);
    const { logger } = host;
    const { updateIndex } = await import("./update-index.ts");
    await updateIndex({ files: place.files, listing, index, seen: known.seen, logger, signal: closing.signal });
    known.indexedVersion = overview.version;
  }

  return {
    async look(place, { ordersJob }) {
      const folder = await findFolder(place);
      // Most rooms have no such folder, and take no place in the cache.
      if (!folder && !cache.has(place.id)) return { isIndexDue: false };
      const known = knownOf(place);
      if (!isLarge(place) || known.listed?.folderVersion !== folder?.version) await list(known, place, folder);
      const listed = known.listed!;
      const isDue = listed.overview.version !== known.indexedVersion || Date.now() - listed.at > LISTING_LIFE_MS;
      const isIndexDue = ordersJob && isDue;
      if (isIndexDue) {
        known.indexedVersion = listed.overview.version;
        // The job may run in another process, so this process must refresh its own listing.
        if (Date.now() - listed.at > LISTING_LIFE_MS) list(known, place, folder).catch(() => {});
        listed.at = Date.now();
      }
      return { overview: listed.overview.count ? listed.overview : undefined, isIndexDue };
    },
    update(place, ctx) {
      const known = knownOf(place);
      known.waiting ??= known.queue.then(() => runUpdate(known, place, ctx));
      known.queue = known.waiting.catch(() => {});
      return known.waiting;
    },
    isLarge,
    rooms: () => rooms().map(({ index }) => index),
    drop(matches) {
      for (const { id, index } of rooms()) if (matches(index)) cache.delete(id);
    },
    async close() {
      closing.abort();
      await Promise.all([...cache.values()].map(({ queue }) => queue));
    },
  };
}
