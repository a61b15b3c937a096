import { randomUUID } from "node:crypto";
import { hasCode, messageOf } from "../../core/errors.ts";
import type { Environment } from "../../core/workspace.ts";
import { conflictCopyOf } from "../conflicts.ts";
import { MAX_FILE_BYTES } from "../file-bytes.ts";
import { inParallel } from "../in-parallel.ts";
import { isScript } from "../local/write.ts";
import { foldersAbove, quoted } from "../paths.ts";
import { shellQuote } from "../process/shell.ts";
import { listLocal, listRemote, MAX_FILES, type RemoteFile, runScript, tooManyFiles } from "./listing.ts";
import type { RemoteSandbox } from "./sandbox.ts";

/** Keeps a script under the size of one argument, even with the longest paths. */
const PATHS_PER_SCRIPT = 50;

/** Each direction copies only what has changed, and gives a note for each file that it left. Run one at a time. */
interface Sync {
  copyIn(files: Environment): Promise<string[]>;
  copyBack(files: Environment): Promise<string[]>;
}

const tooLargeNote = (path: string) =>
  `${quoted(path)} was not copied: a file may have at most ${MAX_FILE_BYTES >> 20} MB.`;

export async function startSync(sandbox: RemoteSandbox): Promise<Sync> {
  const marker = `"\${TMPDIR:-/tmp}/.belay-${randomUUID()}"`;
  await runScript(sandbox, `: > ${marker}`);
  /** Each file's version here and checksum there, when it was last compared. Either is missing if the file was. */
  const known = new Map<string, { version?: string; checksum?: string }>();
  // What the machine came with, such as a `.bashrc`, is not the room's.
  for (const [path, { checksum }] of await listRemote(sandbox, marker)) known.set(path, { checksum });

  async function runOnPaths(command: string, paths: string[]): Promise<string> {
    let output = "";
    for (let start = 0; start < paths.length; start += PATHS_PER_SCRIPT) {
      const batch = paths.slice(start, start + PATHS_PER_SCRIPT).map((path) => shellQuote(`./${path}`));
      output += await runScript(sandbox, `for f in ${batch.join(" ")}; do ${command}; done 2>/dev/null; :`);
    }
    return output;
  }

  async function copyIn(files: Environment): Promise<string[]> {
    const local = await listLocal(files);
    const removed = [...known].filter(([path, { version }]) => version && !local.has(path)).map(([path]) => path);
    await runOnPaths('rm -f "$f"; rmdir -p "$(dirname "$f")"', removed);
    for (const path of removed) known.delete(path);

    const notes: string[] = [];
    const scripts: string[] = [];
    const uploaded = new Map<string, string>();
    const changed = [...local.values()].filter(({ path, version }) => known.get(path)?.version !== version);
    await inParallel(changed, async ({ path, size, version }) => {
      try {
        if (size > MAX_FILE_BYTES) {
          known.set(path, { ...known.get(path), version });
          return void notes.push(tooLargeNote(path));
        }
        const bytes = await files.readBytes(path);
        await sandbox.upload(path, bytes);
        uploaded.set(path, version);
        if (isScript(bytes)) scripts.push(path);
      } catch (error) {
        if (!hasCode(error, "not_found")) notes.push(`${quoted(path)} was not copied in: ${messageOf(error)}`);
      }
    });
    if (!uploaded.size) return notes;
    await runOnPaths('chmod +x "$f"', scripts);
    const remote = await listRemote(sandbox, marker);
    for (const [path, version] of uploaded) known.set(path, { version, checksum: remote.get(path)?.checksum });
    return notes;
  }

  /** Makes the next `copyIn` undo what a command did to a file of the definition. */
  async function refuseDefinition(files: Environment, path: string, checksum?: string): Promise<string | undefined> {
    if (!(await files.locate?.(path))?.defines) return undefined;
    known.set(path, { version: "refused", checksum });
    return `${quoted(path)} defines the agent, so the change to it was not kept.`;
  }

  async function removeHere(files: Environment, path: string): Promise<string | undefined> {
    const { version } = known.get(path)!;
    known.delete(path);
    if (!version) return undefined;
    const refusal = await refuseDefinition(files, path);
    if (!refusal && (await files.stat(path))?.version === version) await files.remove(path);
    return refusal;
  }

  async function saveHere(
    files: Environment,
    path: string,
    { size, checksum }: RemoteFile,
  ): Promise<string | undefined> {
    const version = known.get(path)?.version;
    const refusal = await refuseDefinition(files, path, checksum);
    if (refusal) return refusal;
    if (size > MAX_FILE_BYTES) {
      known.set(path, { version, checksum });
      return tooLargeNote(path);
    }
    const bytes = await sandbox.download(path);
    try {
      await files.write(path, bytes, { ifVersion: version ?? null });
      known.set(path, { version: (await files.stat(path))?.version, checksum });
      return undefined;
    } catch (error) {
      if (!hasCode(error, "conflict")) throw error;
      const aside = conflictCopyOf(path);
      await files.write(aside.path, bytes);
      known.set(path, { version: "conflict", checksum });
      return aside.note;
    }
  }

  async function copyBack(files: Environment): Promise<string[]> {
    const remote = await listRemote(sandbox, marker);
    const changed = [...remote].filter(([path, { checksum }]) => known.get(path)?.checksum !== checksum);
    const unlisted = [...known].filter(([path, { checksum }]) => checksum && !remote.has(path)).map(([path]) => path);
    const inRoom = new Set(
      [...known].filter(([path, { version }]) => version && remote.has(path)).map(([path]) => path),
    );
    if (inRoom.size + changed.filter(([path]) => !inRoom.has(path)).length > MAX_FILES) return [tooManyFiles().message];

    // A file that cannot be read, or has become a link, is not listed either.
    const test = '[ -L "$f" ] || [ -f "$f" ] || printf "gone %s\\n" "$f"';
    const gone = new Set((await runOnPaths(test, unlisted)).split("\n"));
    const removed = unlisted.filter((path) => gone.has(`gone ./${path}`));

    const notes: string[] = [];
    async function attempt(path: string, work: Promise<string | undefined>): Promise<void> {
      const note = await work.catch((error) => `${quoted(path)} was not copied back: ${messageOf(error)}`);
      if (note) notes.push(note);
    }
    await inParallel(removed, (path) => attempt(path, removeHere(files, path)));
    await removeEmptyFolders(files, removed);
    await inParallel(changed, ([path, file]) => attempt(path, saveHere(files, path, file)));
    return notes;
  }

  return { copyIn, copyBack };
}

/** The listing has no folders, so one whose last file was removed is taken to be removed too. */
async function removeEmptyFolders(files: Environment, removed: string[]): Promise<void> {
  const deepestFirst = [...new Set(removed.flatMap(foldersAbove))].sort().reverse();
  for (const folder of deepestFirst) {
    if (!(await files.list(folder)).length) await files.remove(folder);
  }
}
