import { type Check, check, type Plugin, type Tool } from "../../kit.ts";
import { editFile } from "./edit.ts";
import { globFiles, grepFiles, listFiles } from "./find.ts";
import { createPatching } from "./patch/index.ts";
import { normalisePath, RESULTS } from "./places.ts";
import { type ReadArgs, readFile } from "./read.ts";
import { shareFile } from "./share.ts";
import { writeFile } from "./write.ts";

export type FilesSettings = Record<string, never>;

export const filesSettings: Check = check.object({});

/**
 * Reading, writing and searching in the project, or else in the caller's room.
 *
 * @example
 * const plugins = [workspace({ workspace: "./desk" }), files()];
 */
export function files(settings: FilesSettings = {}): Plugin {
  check.settings("files", settings, filesSettings);
  const patching = createPatching();
  return {
    ...patching.hooks,
    name: "files",
    tools: [readFile, writeFile, editFile, grepFiles, globFiles, listFiles, shareFile, patching.tool],
    readsUploads: true,
  };
}

const readResult: Tool<ReadArgs> = {
  ...readFile,
  description: "Read a saved result. offset and limit count lines.",
  run(args, ctx) {
    if (!RESULTS.test(normalisePath(args.path)))
      throw new Error("Only saved results can be read. Their paths start with .results/");
    return readFile.run(args, ctx);
  },
};

/** Only `read_file`, and only for results that were saved as too long. */
export function readOnlyFiles(): Plugin {
  return { name: "files", tools: [readResult] };
}
