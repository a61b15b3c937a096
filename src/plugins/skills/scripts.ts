import { join } from "node:path";
import { digest, errorMessage, type Workspace } from "../../kit.ts";
import { copyFiles, type LayerLocation, lastSegment, type Skill } from "./skill.ts";

/** Where a room keeps copies of skills that a sandbox could not see otherwise. */
const COPIES_FOLDER = ".skills";

/** The path by which a command reaches a skill's files, or why there is none. */
export async function shellFolderOf(
  { kind, files }: LayerLocation,
  skill: Skill,
  contents: { path: string; version: string }[],
  workspace: Workspace,
): Promise<{ folder?: string; why?: string }> {
  const { project, sandboxed, shellPaths } = workspace;
  if (kind === "project") {
    const projectRoot = sandboxed ? shellPaths?.project : project?.folder;
    return { folder: projectRoot ? `${projectRoot}/${skill.dir}` : skill.dir };
  }
  if (kind !== "source" && !project) return { folder: skill.dir };
  if (kind === "source" && !sandboxed) return { folder: join(files.folder!, skill.dir) };
  const root = kind === "shared" ? shellPaths?.shared : shellPaths?.room;
  if (root === undefined) return { why: sandboxed ? "the sandbox has only the project" : "they are kept in the store" };
  try {
    return {
      folder: `${root}/${kind === "source" ? await copyIntoRoom(files, skill, contents, workspace) : skill.dir}`,
    };
  } catch (error) {
    return { why: errorMessage(error) };
  }
}

async function copyIntoRoom(
  files: LayerLocation["files"],
  skill: Skill,
  contents: { path: string; version: string }[],
  workspace: Workspace,
): Promise<string> {
  const room = workspace.own ?? workspace;
  const dir = `${COPIES_FOLDER}/${skill.name.replace(/[^\w-]+/g, "-")}-${digest(skill.name, 6)}`;
  const versionFile = `${dir}.version`;
  const version = digest(JSON.stringify([skill.version, contents]));
  if ((await room.stat(dir)) && (await room.stat(versionFile)) && (await room.read(versionFile)) === version)
    return dir;
  await room.remove(dir);
  await copyFiles(files, skill, room, dir);
  await room.write(`${dir}/${lastSegment(skill.file)}`, await files.readBytes(skill.file));
  await room.write(versionFile, version);
  return dir;
}
