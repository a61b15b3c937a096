import type { Logger, Workspace } from "../../kit.ts";
import { type Catalog, catalogOf } from "./catalog.ts";
import { createLayer, type Layer, NO_SKILLS } from "./layer.ts";
import type { Reader, Shelf, Skill } from "./skill.ts";

export const SKILLS = "skills";
/** Rooms with skills of their own that are remembered; another is read again when its user comes back. */
const MAX_ROOMS = 500;

/** One caller's skills now. `shelves` and `layers` are in step, lowest first, and the last is the caller's own. */
export interface View {
  catalog: Catalog;
  shelves: Shelf[];
  layers: (readonly Skill[])[];
}

export interface Library {
  view(workspace: Workspace): Promise<View>;
  close(): void;
}

type Memo = { last?: Pick<View, "catalog" | "layers"> };

export function createLibrary(sources: Shelf[], maxTokens: number, warn: Logger["warn"]): Library {
  const common = [...sources, { kind: "shared", base: SKILLS } as const].map((shelf) => createLayer(shelf, warn));
  const commonMemo: Memo = {};
  const rooms = new Map<string, Memo & { layer: Layer }>();

  /** Most rooms have no skills, and cost one look and no memory. */
  async function roomOf(id: string, own: Reader) {
    const present = await own.stat(SKILLS).catch(() => undefined);
    const known = rooms.get(id);
    rooms.delete(id);
    if (!present) return known?.layer.close();
    const room = known ?? { layer: createLayer({ kind: "room", base: SKILLS }, warn) };
    rooms.set(id, room);
    for (const [oldest, { layer }] of rooms) {
      if (rooms.size <= MAX_ROOMS) break;
      layer.close();
      rooms.delete(oldest);
    }
    return room;
  }

  return {
    async view(workspace) {
      const { shared, own } = workspace;
      const shelves: Shelf[] = [...sources, { kind: "shared", files: shared, base: SKILLS }];
      const layers = await Promise.all(common.map((layer, index) => layer.skills(shelves[index]!.files)));
      let memo = commonMemo;
      let relevant = layers;
      if (own) {
        const room = await roomOf(workspace.id, own);
        const skills = room ? await room.layer.skills(own) : NO_SKILLS;
        if (room && skills.length) memo = room;
        else relevant = [...layers];
        shelves.push({ kind: "room", files: own, base: SKILLS });
        layers.push(skills);
      }
      if (!memo.last?.layers.every((skills, index) => skills === relevant[index])) {
        memo.last = { layers: relevant, catalog: catalogOf(relevant, maxTokens) };
      }
      return { catalog: memo.last.catalog, shelves, layers };
    },
    close() {
      for (const layer of [...common, ...[...rooms.values()].map((room) => room.layer)]) layer.close();
    },
  };
}
