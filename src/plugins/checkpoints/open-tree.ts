import { digest, type Workspace } from "../../kit.ts";
import { localTree } from "./local-tree.ts";
import { storedTree } from "./stored-tree.ts";
import type { Tree } from "./tree.ts";

/** What memory and eviction keep in a room. They write it at any time, and it is not the turn's work. */
const NOT_WORK = new Set(["MEMORY.md", "memory", ".results"]);

/** The project if there is one, and otherwise the room without the shared files beneath it. */
export function openTree(workspace: Workspace): Tree {
  const { project, own } = workspace;
  const files = project ?? own ?? workspace;
  const skips = (name: string) => !project && NOT_WORK.has(name);
  // A room keeps its id when the workspace is moved.
  const place = digest(project ? `project ${project.folder}` : `room ${workspace.id} ${Boolean(files.folder)}`);
  const parts = { files, environment: project ?? workspace, place, skips };
  return files.folder ? localTree(files.folder, parts) : storedTree(parts);
}
