import { statSync } from "node:fs";
import type { Caller } from "../core/context.ts";
import { BelayError } from "../core/errors.ts";
import type { Layout } from "./layout.ts";
import type { Folder } from "./local/confine.ts";
import type { WorkspaceSettings } from "./settings.ts";

/** An id that would lead out of a folder that it is joined to: it starts with a slash, or has a `.` or `..` part. */
const LEADS_OUT = /^[\\/]|(^|[\\/])\.\.?([\\/]|$)/;

function existingFolder(path: string, layout: Layout): Folder {
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) return layout.projectAt(path);
  throw new BelayError("invalid_config", `project must name a folder, but ${path} is not one.`);
}

/** Gives the function that finds a caller's project. A fixed folder is checked at once. */
export function projectFinder(
  project: WorkspaceSettings["project"],
  layout: Layout,
): (caller: Caller) => Folder | undefined {
  if (typeof project !== "function") {
    const folder = project === undefined ? undefined : existingFolder(project, layout);
    return () => folder;
  }
  return ({ userId, sessionId }) => {
    if (!sessionId) return undefined;
    // Callers choose their ids, and such a function often builds its path from them.
    const unsafe = [userId, sessionId].find((id) => id && LEADS_OUT.test(id));
    if (unsafe) {
      const message = `The id ${JSON.stringify(unsafe)} reads as a path, so it gets no project. Use another id.`;
      throw new BelayError("invalid_input", message);
    }
    const path: unknown = project({ userId: userId || undefined, sessionId });
    if (path === undefined) return undefined;
    if (typeof path === "string") return existingFolder(path, layout);
    const message = "The project function must return a folder's path or undefined, and cannot be async.";
    throw new BelayError("invalid_config", message);
  };
}
