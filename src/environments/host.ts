import { constants, copyFileSync, existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import type { FileInfo } from "../core/workspace.ts";
import { localFiles } from "./local/files.ts";
import { markPlaceholder } from "./local/placeholder-mark.ts";
import { foldersAbove } from "./paths.ts";
import { withPlaceholders } from "./placeholders.ts";
import { runProcess } from "./process/run-process.ts";
import { assertPosix, inShell, localeVariables, withWatchdog } from "./process/shell.ts";
import type { CommandFolders, Runner } from "./runner.ts";

const NAMED_DEFINITION = /\b(?:skills(?:\/[\p{L}\p{N}_-][\p{L}\p{N}_.-]*)?|knowledge|subagents|AGENTS\.md)/gu;

/** The shared files that a command line names, with all that is beneath them. */
async function sharedFilesNamedIn(command: string, { definition }: CommandFolders): Promise<FileInfo[]> {
  const shared = localFiles(definition);
  const found = [...new Set(command.match(NAMED_DEFINITION))].map(async (path) => {
    const info = await shared.stat(path).catch(() => undefined);
    if (!info) return [];
    return info.kind === "directory" ? shared.list(path, { recursive: true }) : [info];
  });
  return (await Promise.all(found)).flat().filter((info) => info.kind === "file");
}

/** Copies, not links: a command that writes to one must change only its own room. */
function copyIntoRoom(files: FileInfo[], { room, definition }: CommandFolders): void {
  const lacks = (path: string) => !existsSync(join(room.root, path));
  const absent = files.map(({ path }) => path).filter(lacks);
  const newFolders = [...new Set(absent.flatMap(foldersAbove))].filter(lacks);
  for (const path of newFolders) mkdirSync(join(room.root, path));
  for (const path of absent) {
    copyFileSync(
      join(definition.root, path),
      join(room.root, path),
      constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE,
    );
    markPlaceholder(room.root, path);
  }
  for (const path of newFolders) markPlaceholder(room.root, path);
}

/** Commands on the host, which nothing confines. The shared files that a command names are copied into the room. */
export function hostRunner(): Runner {
  return {
    async run(command, folders, options) {
      assertPosix();
      const cwd = (folders.project ?? folders.room).root;
      const env = { PATH: process.env.PATH, HOME: process.env.HOME, ...localeVariables(), ...options.env };
      const run = () => runProcess(withWatchdog({ argv: inShell(command), cwd, env }), options);
      if (folders.project || cwd === folders.definition.root) return run();
      mkdirSync(cwd, { recursive: true });
      const named = await sharedFilesNamedIn(command, folders);
      return named.length ? withPlaceholders(folders.running, cwd, () => copyIntoRoom(named, folders), run) : run();
    },
  };
}
