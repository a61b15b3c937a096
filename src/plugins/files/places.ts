import { posix } from "node:path";
import { BelayError, type Environment, hasCode, type Location, type Subject, type ToolContext } from "../../kit.ts";
import { foldLookAlikes } from "./look-alikes.ts";

/** Where results too long to show are saved, in the room. */
export const RESULTS = /^\.results(\/|$)/;
/** Attached files, which are in the room even if a project has a folder of this name. */
const UPLOADS = /^uploads(\/|$)/;
/** The prompt and other tools point to these in the room, even when the work is in a project. */
const ROOM_FOLDERS = /^(plans|skills|knowledge)(\/|$)/;
/** How shells name a home folder. A file such as `~$report.docx` is not one. */
const IN_HOME = /^(~|\$HOME|\$\{HOME\}|%USERPROFILE%)([\\/]|$)|^~[a-z][\w.-]*\//;
const MAY_HAVE_LOOK_ALIKES = /[^\w./]/;

export const normalisePath = (path: string): string => posix.normalize(path).replace(/(?<=.)\/$/, "");

/** The room or the project, whichever `path` refers to. With `creating`, it need not exist yet. */
async function environmentFor(path: string, { workspace }: ToolContext, creating = false): Promise<Environment> {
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

/** A file that a tool was asked for: where it is kept, and its path as it is spelled there. */
export interface Place {
  files: Environment;
  path: string;
}

/** `path`, with each name that does not exist replaced by the one name beside it that looks the same. */
async function respell(files: Environment, path: string): Promise<string> {
  if (!MAY_HAVE_LOOK_ALIKES.test(path) || (await files.stat(path))) return path;
  const names = ((await files.locate?.(path))?.path ?? normalisePath(path)).split("/");
  let respelled = path;
  for (const [depth, name] of names.entries()) {
    const folder = names.slice(0, depth).join("/");
    if (!MAY_HAVE_LOOK_ALIKES.test(name) || (await files.stat(posix.join(folder, name)))) continue;
    const alike = (await files.list(folder))
      .map((entry) => posix.basename(entry.path))
      .filter((each) => foldLookAlikes(each) === foldLookAlikes(name));
    if (alike.length > 1) {
      const spellings = alike.map(withEscapes).join(" and ");
      throw new BelayError("invalid_input", `Several names look like ${name}: ${spellings}. Give one exactly.`);
    }
    if (!alike[0]) break;
    names[depth] = alike[0];
    respelled = names.join("/");
  }
  return respelled;
}

const withEscapes = (name: string) =>
  JSON.stringify(name).replace(
    /[^\p{L}\p{N} -~]/gu,
    (each) => `\\u${each.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );

/** With `creating`, the file need not exist yet. */
export async function placeOf(path: string, ctx: ToolContext, creating = false): Promise<Place> {
  if (IN_HOME.test(path)) {
    const advice = `Use a relative path that stays inside them, or ./${path} if a folder there has that name.`;
    throw new BelayError("forbidden", `${path} is in a home folder, which is outside your files. ${advice}`);
  }
  const files = await environmentFor(path, ctx, creating);
  return { files, path: await respell(files, path) };
}

/** Every tool that could give a file's text to the model or the user calls this first. */
export async function refuseSecretFile({ files, path }: Place): Promise<void> {
  if (!(await files.locate?.(path))?.isSecret) return;
  throw new Error(`${path} names MCP servers and may hold the operator's secrets, so only the operator can open it.`);
}

/** `undefined` for a path that the tool will refuse, so that nobody is asked about it. */
async function locate(
  path: string,
  ctx: ToolContext,
  creating: boolean,
): Promise<(Location & { inProject: boolean }) | undefined> {
  try {
    const { files, path: found } = await placeOf(path, ctx, creating);
    // If the environment cannot resolve paths, assume that this one may be a definition file.
    const location = (await files.locate?.(found)) ?? { path: normalisePath(found), defines: true };
    return { ...location, inProject: files !== ctx.workspace };
  } catch (error) {
    if (hasCode(error, "forbidden") || hasCode(error, "invalid_input")) return undefined;
    throw error;
  }
}

/** Rules see where the path really leads; deny and ask rules also see how it was spelled. */
export async function pathSubject(path: string, ctx: ToolContext, creating = false): Promise<Subject> {
  const location = await locate(path, ctx, creating);
  const real = location ? location.path || "." : normalisePath(path);
  return { texts: [real], aliases: [normalisePath(path), foldLookAlikes(real)], paths: true };
}

export async function writeNeedsApproval(path: string, ctx: ToolContext, creating = false): Promise<boolean> {
  const location = await locate(path, ctx, creating);
  // The write will be refused, so nobody is asked about it.
  if (location?.defines && ctx.definitionLocked) return false;
  return location !== undefined && (location.defines || (location.inProject && ctx.permissionMode !== "acceptEdits"));
}
