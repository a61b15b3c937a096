import { LRUCache } from "lru-cache";
import type { Logger, Workspace } from "../../kit.ts";
import { type Catalog, createCatalog } from "./catalog.ts";
import { createLayerScanner, type LayerScanner, NO_SKILLS } from "./layer-scanner.ts";
import type { LayerLocation, Skill, SkillFiles } from "./skill.ts";

export const SKILLS_FOLDER = "skills";
/** How many rooms' skills are cached. A room that was dropped is scanned again when its user comes back. */
const MAX_ROOMS = 500;

/**
 * One caller's skills. `locations[i]` is where `layers[i]` is kept. The lowest layer is first, and the caller's own is
 * last.
 */
export interface CallerSkills {
  catalog: Catalog;
  locations: LayerLocation[];
  layers: (readonly Skill[])[];
}

export interface Library {
  view(workspace: Workspace): Promise<CallerSkills>;
  close(): void;
}

/** The last catalog, which is reused while its layers are unchanged. */
type CatalogCache = { last?: Pick<CallerSkills, "catalog" | "layers"> };

export function createLibrary(sources: LayerLocation[], maxTokens: number, warn: Logger["warn"]): Library {
  const common = [...sources, { kind: "shared", base: SKILLS_FOLDER } as const].map((location) =>
    createLayerScanner(location, warn),
  );
  const commonCache: CatalogCache = {};
  const rooms = new LRUCache<string, CatalogCache & { scanner: LayerScanner }>({
    max: MAX_ROOMS,
    dispose: (room) => room.scanner.close(),
  });

  /** The room's scanner, or `undefined` if it has no `skills/`. Most rooms have none, and are not cached. */
  async function openRoom(id: string, own: SkillFiles) {
    const present = await own.stat(SKILLS_FOLDER).catch(() => undefined);
    if (!present) {
      rooms.delete(id);
      return undefined;
    }
    let room = rooms.get(id);
    if (!room) {
      room = { scanner: createLayerScanner({ kind: "room", base: SKILLS_FOLDER }, warn) };
      rooms.set(id, room);
    }
    return room;
  }

  return {
    async view(workspace) {
      const { shared, own } = workspace;
      const locations: LayerLocation[] = [...sources, { kind: "shared", files: shared, base: SKILLS_FOLDER }];
      const layers = await Promise.all(common.map((scanner, index) => scanner.skills(locations[index]!.files)));
      let cache = commonCache;
      let catalogLayers = layers;
      if (own) {
        const room = await openRoom(workspace.id, own);
        const skills = room ? await room.scanner.skills(own) : NO_SKILLS;
        // Rooms with no skills share one catalog, which is made from the common layers alone.
        if (room && skills.length) cache = room;
        else catalogLayers = [...layers];
        locations.push({ kind: "room", files: own, base: SKILLS_FOLDER });
        layers.push(skills);
      }
      if (!cache.last?.layers.every((skills, index) => skills === catalogLayers[index])) {
        cache.last = { layers: catalogLayers, catalog: createCatalog(catalogLayers, maxTokens) };
      }
      return { catalog: cache.last.catalog, locations, layers };
    },
    close() {
      for (const scanner of common) scanner.close();
      for (const room of rooms.values()) room.scanner.close();
    },
  };
}
