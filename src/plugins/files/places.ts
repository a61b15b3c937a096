import { posix } from "node:path";
import { type Environment, hasCode, type Location, type Subject, type ToolContext } from "../../kit.ts";

/** Where results too long to show are saved, in the room. */
export const RESULTS = /^\.results(\/|$)/;
/** Attached files, which are in the room even if a project has a folder of this name. */
const UPLOADS = /^uploads(\/|$)/;
/** The prompt and other tools point to these in the room, even when the work is in a project. */
const ROOM_FOLDERS = /^(plans|skills|knowledge)(\/|$)/;

export const normalisePath = (path: string): string => posix.normalize(path).replace(/(?<=.)\/$/, "");

/** The room or the project, whichever `path` refers to. With `creating`, it need not exist yet. */
export async function environmentFor(path: string, { workspace }: ToolContext, creating = false): Promise<Environment> {
  const { project, shellPaths } = workspace;
  if (!project) return workspace;
  const clean = normalisePath(path);
  if (
    RESULTS.test(clean) ||
    UPLOADS.test(clean) ||
    (workspace.sandboxed && `${clean}/`.startsWith(`${shellPaths?.room}/`))
  )
    return workspace;
  if (creating || !ROOM_FOLDERS.test(clean) || (await project.stat(clean))) return project;
  return (await workspace.stat(clean)) ? workspace : project;
}

/** `undefined` for a path that the tool will refuse, so that nobody is asked about it. */
async function locate(
  path: string,
  ctx: ToolContext,
  creating: boolean,
): Promise<(Location & { inProject: boolean }) | undefined> {
  try {
    const place = await environmentFor(path, ctx, creating);
    // If the environment cannot resolve paths, assume that this one may be a definition file.
    const location = (await place.locate?.(path)) ?? { path: normalisePath(path), defines: true };
    return { ...location, inProject: place !== ctx.workspace };
  } catch (error) {
    if (hasCode(error, "forbidden") || hasCode(error, "invalid_input")) return undefined;
    throw error;
  }
}

/** Rules see where the path really leads; deny and ask rules also see how it was spelled. */
export async function pathSubject(path: string, ctx: ToolContext, creating = false): Promise<Subject> {
  const location = await locate(path, ctx, creating);
  return {
    texts: [location ? location.path || "." : normalisePath(path)],
    aliases: [normalisePath(path)],
    paths: true,
  };
}

export async function writeNeedsApproval(path: string, ctx: ToolContext, creating = false): Promise<boolean> {
  const location = await locate(path, ctx, creating);
  // The write will be refused, so nobody is asked about it.
  if (location?.defines && ctx.definitionLocked) return false;
  return location !== undefined && (location.defines || (location.inProject && ctx.permissionMode !== "acceptEdits"));
}
