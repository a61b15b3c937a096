import { constants, copyFileSync, existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import type { FileInfo } from "../core/workspace.ts";
import { localFiles } from "./local/files.ts";
import { markStandIn } from "./local/stamps.ts";
import { foldersAbove } from "./paths.ts";
import { inShell, locale, runProcess, watched } from "./process.ts";
import type { Runner, Site } from "./runner.ts";
import { withStandIns } from "./stand-ins.ts";

const NAMED_DEFINITION =
  /\b(?:skills(?:\/[\p{L}\p{N}_-][\p{L}\p{N}_.-]*)?|knowledge|subagents|AGENTS\.md|tools\.json)/gu;

/** The shared files that a command line names, with all that is beneath them. */
async function namedIn(command: string, { definition }: Site): Promise<FileInfo[]> {
  const shared = localFiles(definition);
  const found = [...new Set(command.match(NAMED_DEFINITION))].map(async (path) => {
    const info = await shared.stat(path).catch(() => undefined);
    return info?.kind === "directory" ? shared.list(path, { recursive: true }) : info ? [info] : [];
  });
  return (await Promise.all(found)).flat().filter((info) => info.kind === "file");
}

/** Copies, not links: a command that writes to one must change only its own room. */
function lend(files: FileInfo[], { room, definition }: Site): void {
  const lacks = (path: string) => !existsSync(join(room.root, path));
  const absent = files.map(({ path }) => path).filter(lacks);
  const folders = [...new Set(absent.flatMap(foldersAbove))].filter(lacks);
  for (const path of folders) mkdirSync(join(room.root, path));
  for (const path of absent) {
    copyFileSync(
      join(definition.root, path),
      join(room.root, path),
      constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE,
    );
    markStandIn(room.root, path);
  }
  for (const path of folders) markStandIn(room.root, path);
}

/** Commands on the host, which nothing confines. With no mounts to show the shared definition, it is lent on demand. */
export function hostRunner(): Runner {
  return {
    async run(command, site, options) {
      const cwd = (site.project ?? site.room).root;
      const env = { PATH: process.env.PATH, HOME: process.env.HOME, ...locale(), ...options.env };
      const run = () => runProcess(watched({ argv: inShell(command), cwd, env }), options);
      if (site.project || cwd === site.definition.root) return run();
      mkdirSync(cwd, { recursive: true });
      const named = await namedIn(command, site);
      return named.length ? withStandIns(site.running, cwd, () => lend(named, site), run) : run();
    },
  };
}
