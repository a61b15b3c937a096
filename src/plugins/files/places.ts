import { posix } from "node:path";
import { type Environment, hasCode, type Location, type Subject, type ToolContext } from "../../kit.ts";

/** Where results too long to show are saved, in the room. */
export const RESULTS = /^\.results(\/|$)/;
/** The prompt and other tools point to these in the room, even when the work is in a project. */
const ROOM_FOLDERS = /^(plans|skills|knowledge)(\/|$)/;

export const tidy = (path: string): string => posix.normalize(path).replace(/(?<=.)\/$/, "");

/** The files that `path` is among. With `making`, it need not exist yet. */
export async function placeOf(path: string, { workspace }: ToolContext, making = false): Promise<Environment> {
  const { project, shellPaths } = workspace;
  if (!project) return workspace;
  const clean = tidy(path);
  if (RESULTS.test(clean) || (workspace.sandboxed && `${clean}/`.startsWith(`${shellPaths?.room}/`))) return workspace;
  if (making || !ROOM_FOLDERS.test(clean) || (await project.stat(clean))) return project;
  return (await workspace.stat(clean)) ? workspace : project;
}

/** `undefined` for a path that the tool will refuse, so that nobody is asked about it. */
async function locate(
  path: string,
  ctx: ToolContext,
  making: boolean,
): Promise<(Location & { inProject: boolean }) | undefined> {
  try {
    const place = await placeOf(path, ctx, making);
    // An environment that cannot say where a path leads is taken to lead anywhere.
    const location = (await place.locate?.(path)) ?? { path: tidy(path), defines: true };
    return { ...location, inProject: place !== ctx.workspace };
  } catch (error) {
    if (hasCode(error, "forbidden") || hasCode(error, "invalid_input")) return undefined;
    throw error;
  }
}

/** Rules see where the path really leads; deny and ask rules also see how it was spelled. */
export async function pathSubject(path: string, ctx: ToolContext, making = false): Promise<Subject> {
  const location = await locate(path, ctx, making);
  return { texts: [location ? location.path || "." : tidy(path)], aliases: [tidy(path)], paths: true };
}

export async function writeNeedsApproval(path: string, ctx: ToolContext, making = false): Promise<boolean> {
  const location = await locate(path, ctx, making);
  return location !== undefined && (location.defines || (location.inProject && ctx.permissionMode !== "acceptEdits"));
}
