import { LRUCache } from "lru-cache";
import { type Environment, type Logger, sameItems, type Workspace } from "../../kit.ts";
import { type Catalog, createCatalog } from "./catalog.ts";
import { createLayerScanner, type LayerScanner, NO_SKILLS } from "./layer-scanner.ts";
import type { LayerLocation, Skill, SkillFiles } from "./skill.ts";

export const SKILLS_FOLDER = "skills";
/** How many rooms' skills are cached. A room that was dropped is scanned again when its user comes back. */
const MAX_ROOMS = 500;
const MAX_PROJECTS = 50;
const PROJECT_FOLDERS = [".claude/skills", ".agents/skills"];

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
  const projects = new LRUCache<string, CatalogCache & { scanners: LayerScanner[] }>({
    max: MAX_PROJECTS,
    dispose({ scanners }) {
      for (const scanner of scanners) scanner.close();
    },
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

  /** The scanners of the project's folders of skills, or `undefined` if it has none. */
  async function openProject(project: Environment) {
    const key = project.folder ?? "";
    // A folder that cannot be used, such as a link that leads outside, is scanned so that the scanner warns of it.
    const present = await Promise.all(PROJECT_FOLDERS.map((base) => project.stat(base).catch(() => true)));
    if (!present.some(Boolean)) {
      projects.delete(key);
      return undefined;
    }
    let opened = projects.get(key);
    if (!opened) {
      opened = { scanners: PROJECT_FOLDERS.map((base) => createLayerScanner({ kind: "project", base }, warn)) };
      projects.set(key, opened);
    }
    return opened;
  }

  return {
    async view(workspace) {
      const { shared, own, project } = workspace;
      const opened = project && (await openProject(project));
      // The project's layers are the lowest, so that a repository cannot replace or turn off the operator's skills.
      const locations: LayerLocation[] = [
        ...(opened ? PROJECT_FOLDERS.map((base) => ({ kind: "project", files: project, base }) as const) : []),
        ...sources,
        { kind: "shared", files: shared, base: SKILLS_FOLDER },
      ];
      const scanners = [...(opened?.scanners ?? []), ...common];
      const layers = await Promise.all(scanners.map((scanner, index) => scanner.skills(locations[index]!.files)));
      let cache: CatalogCache = opened ?? commonCache;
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
      if (!cache.last || !sameItems(cache.last.layers, catalogLayers)) {
        cache.last = { layers: catalogLayers, catalog: createCatalog(catalogLayers, maxTokens) };
      }
      return { catalog: cache.last.catalog, locations, layers };
    },
    close() {
      for (const scanner of common) scanner.close();
      for (const room of rooms.values()) room.scanner.close();
      projects.clear();
    },
  };
}
