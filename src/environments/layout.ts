import { resolve } from "node:path";
import { type Folder, realPath } from "./local/confine.ts";
import { inside, isDefinition } from "./paths.ts";
import { USERS } from "./rooms.ts";

/** The agent's folders on this machine, with links resolved. */
export interface Layout {
  /** The workspace as the room of callers who have no other. */
  workspace: Folder;
  definition: Folder;
  projectAt(path: string): Folder;
  /** Paths that a sandbox must hide, even when they are inside a system folder that it shows. */
  secrets: string[];
}

/** What plugins keep in the room of the caller with no `userId`. */
const PERSONAL = ["MEMORY.md", "memory", "plans", ".results"];
/** The default home of stores and of other agents' workspaces. */
const HOME = ".belay";

function storeFiles(store: unknown): string[] {
  if (typeof store !== "string" || store === "memory" || /^\w+:\/\//.test(store)) return [];
  const file = realPath(resolve(store));
  return ["", "-wal", "-shm", "-journal", "-holder-*"].map((suffix) => file + suffix);
}

/** `store` is the store's location. A SQLite file inside the workspace or the project is hidden. */
export function layoutOf(settings: { workspace: string; store?: unknown }): Layout {
  const root = realPath(resolve(settings.workspace));
  const stored = storeFiles(settings.store);
  const within = (folder: string, paths: string[]) => paths.flatMap((path) => inside(folder, path) || []);
  const hidden = [USERS, HOME, ...within(root, stored)];
  const unshared = [...hidden, ...PERSONAL];
  return {
    workspace: { root, hidden },
    definition: { root, hidden: unshared, only: isDefinition },
    projectAt(path) {
      const project = realPath(resolve(path));
      return { root: project, hidden: project === root ? unshared : [HOME, ...within(project, [root, ...stored])] };
    },
    secrets: [root, ...stored, process.cwd()],
  };
}
