import { join } from "node:path";
import { digest } from "../../core/digest.ts";
import { messageOf } from "../../core/errors.ts";
import type { Workspace } from "../../core/workspace.ts";
import { copyFiles, type Shelf, type Skill } from "./skill.ts";

/** Where a room keeps copies of skills that a sandbox could not see otherwise. */
const COPIES = ".skills";

/** The path by which a command reaches a skill's files, or why there is none. */
export async function shellFolderOf(
  { kind, files }: Shelf,
  skill: Skill,
  contents: { path: string; version: string }[],
  workspace: Workspace,
): Promise<{ folder?: string; why?: string }> {
  const { project, sandboxed } = workspace;
  if (kind !== "source" && !project) return { folder: skill.dir };
  if (!sandboxed) {
    return files.folder ? { folder: join(files.folder, skill.dir) } : { why: "they are kept in the store" };
  }
  try {
    const inRoom = kind === "source" ? await copyIntoRoom(files, skill, contents, workspace) : skill.dir;
    if (!project) return { folder: inRoom };
    // Commands start in the project, and only the sandbox knows where it shows the room.
    const { output, exitCode } = await workspace.exec("pwd", { timeoutMs: 30_000 });
    return exitCode === 0 ? { folder: `${output.trim()}/${inRoom}` } : { why: "the sandbox did not start" };
  } catch (error) {
    return { why: messageOf(error) };
  }
}

async function copyIntoRoom(
  files: Shelf["files"],
  skill: Skill,
  contents: { path: string; version: string }[],
  workspace: Workspace,
): Promise<string> {
  const room = workspace.own ?? workspace;
  const dir = `${COPIES}/${skill.name.replace(/[^\w-]+/g, "-")}-${digest(skill.name, 6)}`;
  const stamp = `${dir}.version`;
  const version = digest(JSON.stringify(contents));
  if ((await room.stat(dir)) && (await room.stat(stamp)) && (await room.read(stamp)) === version) return dir;
  await room.remove(dir);
  await copyFiles(files, skill, room, dir);
  await room.write(stamp, version);
  return dir;
}
