import { posix } from "node:path";
import {
  type ContextSource,
  defineState,
  hasCode,
  type Middleware,
  readTextFile,
  type ToolContext,
} from "../../kit.ts";
import { findInstructionFile } from "./instruction-file.ts";

const MAX_FILES = 8;
const MAX_TOKENS = 4000;

/** The instruction files of the folders that this session has read in, the latest last. */
const found = defineState<string[]>("belay:instructions.folders", []);

/** The folders above a path, outermost first. The top folder's instructions are in the system prompt. */
function foldersAbove(path: string): string[] {
  const folders = [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
  return folders.filter((folder) => !/^\.claude$|(^|\/)node_modules(\/|$)/.test(folder));
}

async function noteFolders(path: string, ctx: ToolContext): Promise<void> {
  const { project } = ctx.workspace;
  if (!project) return;
  const real = (await project.locate?.(path))?.path ?? posix.normalize(path);
  const files = await Promise.all(foldersAbove(real).map((folder) => findInstructionFile(project, folder)));
  const paths = files.flatMap((file) => file?.path ?? []);
  const known = found.get(ctx);
  if (paths.every((each) => known.includes(each))) return;
  found.set(ctx, [...known.filter((each) => !paths.includes(each)), ...paths].slice(-MAX_FILES));
}

export const noteReadFolders: Middleware = {
  async onActing({ name, args }, ctx, next) {
    const result = await next();
    if (name !== "read_file" || result.isError || typeof args.path !== "string") return result;
    await noteFolders(args.path, ctx).catch((error) => {
      // The file was in the room, or its folder cannot be listed.
      if (!hasCode(error, "forbidden") && !hasCode(error, "invalid_input")) throw error;
    });
    return result;
  },
};

export const folderInstructions: ContextSource = {
  name: "belay:instructions",
  every: "step",
  maxTokens: MAX_TOKENS,
  parts: (ctx) => found.get(ctx),
  async load({ workspace: { project } }, path = "") {
    const folder = posix.dirname(path);
    // It is looked for again, since it may have been replaced by a link.
    const file = project && (await findInstructionFile(project, folder));
    const text = file?.path === path ? (await readTextFile(project!, path)).trim() : "";
    return text && `The project's instructions for the files in ${folder}/:\n${text}`;
  },
};
