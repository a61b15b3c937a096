import { readdir, readFile, realpath, stat } from "node:fs/promises";
import { join, sep } from "node:path";
import { BelayError, decodeText, type FileInfo } from "../../kit.ts";
import { joinPath, type SkillFiles } from "./skill.ts";

const MAX_DEPTH = 12;

/**
 * Reads a folder of `sources`. A skill's own folder may be a link to anywhere, because installers make such links. A
 * link inside a skill may not lead out of it.
 */
export function folderReader(folder: string): SkillFiles {
  async function resolveSafely(path: string): Promise<string> {
    const [root, real] = await Promise.all([realpath(folder), realpath(join(folder, path))]);
    const isInside = (top: string) => (real + sep).startsWith(top + sep);
    if (isInside(root)) return real;
    const top = await realpath(join(folder, path.split("/")[0]!));
    if (isInside(top) && (await readdir(top)).some((name) => name.toLowerCase() === "skill.md")) return real;
    throw new BelayError("forbidden", `${path} leads out of the skill.`);
  }

  async function statPath(path: string): Promise<FileInfo | undefined> {
    const stats = await resolveSafely(path).then(
      (real) => stat(real),
      () => undefined,
    );
    if (!stats?.isFile() && !stats?.isDirectory()) return undefined;
    const { size, mtimeMs, ctimeMs, ino } = stats;
    const kind = stats.isFile() ? "file" : "directory";
    return { path, kind, size, modifiedAt: mtimeMs, version: `${ino}:${size}:${mtimeMs}:${ctimeMs}` };
  }

  async function list(path: string, depth: number, seen: Set<string>): Promise<FileInfo[]> {
    const real = await resolveSafely(path).catch(() => undefined);
    if (real === undefined || seen.has(real)) return [];
    seen.add(real);
    const names = (await readdir(real)).sort().filter((name) => name !== ".git" && name !== "node_modules");
    const found: FileInfo[] = [];
    for (const info of await Promise.all(names.map((name) => statPath(joinPath(path, name))))) {
      if (info) found.push(info);
      if (info?.kind === "directory" && depth > 0) found.push(...(await list(info.path, depth - 1, seen)));
    }
    return found;
  }

  const readBytes = async (path: string) => readFile(await resolveSafely(path));
  return {
    folder,
    readBytes,
    read: async (path) => (await decodeText(await readBytes(path))).text,
    stat: statPath,
    list: (path = "", options) => list(path, options?.recursive ? MAX_DEPTH : 0, new Set()),
  };
}
