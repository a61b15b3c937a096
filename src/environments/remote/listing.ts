import { BelayError } from "../../core/errors.ts";
import type { Environment, FileInfo } from "../../core/workspace.ts";
import { clip } from "../../lib/text.ts";
import { TOOLS_FILE } from "../servers-file.ts";
import type { RemoteSandbox } from "./sandbox.ts";

export const MAX_FILES = 10_000;
const TIMEOUT_MS = 300_000;
const END = "end of the list";

/** These are large, made again by a command, and often fit only the machine that made them. Each side keeps its own. */
const UNCOPIED_FOLDERS = ["node_modules", ".venv", "__pycache__"];

export const tooManyFiles = (): BelayError =>
  new BelayError(
    "invalid_input",
    `At most ${MAX_FILES} files are copied to and from a remote sandbox, and the working folder has more. Remove some, or move them to $TMPDIR or /tmp.`,
  );

/** The files that belong in the sandbox. A name with a line break could not be listed there. */
export async function listLocal(files: Environment): Promise<Map<string, FileInfo>> {
  const found = new Map<string, FileInfo>();
  const folders = [""];
  for (const folder of folders) {
    for (const info of await files.list(folder)) {
      if (info.path.includes("\n") || UNCOPIED_FOLDERS.includes(info.path.split("/").at(-1)!)) continue;
      if (info.kind === "file") found.set(info.path, info);
      // A link to a folder is not followed, since it could lead in a circle.
      else if ((await files.locate?.(info.path))?.path === info.path) folders.push(info.path);
    }
    if (found.size > MAX_FILES) throw tooManyFiles();
  }
  const toolsFile = found.has(TOOLS_FILE) ? await files.locate?.(TOOLS_FILE) : undefined;
  if (toolsFile?.isSecret) for (const path of [TOOLS_FILE, toolsFile.path]) found.delete(path);
  return found;
}

export interface RemoteFile {
  size: number;
  /** Changes with the content. */
  checksum: string;
}

/** Runs one of Belay's own scripts, and gives its output. */
export async function runScript(sandbox: RemoteSandbox, script: string): Promise<string> {
  const { output, exitCode } = await sandbox.exec(script, { timeoutMs: TIMEOUT_MS, maxOutputChars: 32_000_000 });
  if (exitCode === 0) return output;
  throw new BelayError("sandbox_error", clip(output.trim(), 600) || "it gave no answer");
}

/**
 * The sandbox's files. One that is missing here is deleted from the room, so this rejects unless the list is whole, and
 * `marker` shows that it is still the same machine.
 */
export async function listRemote(sandbox: RemoteSandbox, marker: string): Promise<Map<string, RemoteFile>> {
  const skipped = [...UNCOPIED_FOLDERS, "'*\n*'"].map((name) => `-name ${name}`).join(" -o ");
  const script = [
    "{ command -v find && command -v cksum; } >/dev/null || { echo it needs the programs find and cksum; exit 1; }",
    `LC_ALL=C find . \\( ${skipped} \\) -prune -o -type f -exec cksum {} + 2>/dev/null`,
    `[ -e ${marker} ] || { echo its files are gone; exit 1; }`,
    `echo ${END}`,
  ];
  const output = await runScript(sandbox, script.join("\n"));
  if (!output.includes(END)) throw new BelayError("sandbox_error", "the list of its files was cut short");
  const lines = [...output.matchAll(/^(\d+) (\d+) \.\/([^\n]+)$/gm)];
  return new Map(lines.map(([, crc, size, path]) => [path!, { size: Number(size), checksum: `${crc} ${size}` }]));
}
