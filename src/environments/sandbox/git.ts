import { execFile } from "node:child_process";
import { existsSync, lstatSync, readFileSync, realpathSync } from "node:fs";
import { basename, dirname, isAbsolute, join, posix, resolve } from "node:path";
import { promisify } from "node:util";
import { inside } from "../paths.ts";
import { PROJECT_MOUNT } from "../runner.ts";
import type { BindMount } from "./mounts.ts";

const quote = (value: string) => `"${value.replace(/["\\]/g, "\\$&").replaceAll("\n", " ")}"`;

async function hostSetting(project: string | undefined, name: string): Promise<string | undefined> {
  if (!project) return undefined;
  const asked = promisify(execFile)("git", ["-C", project, "config", "--get", name], { timeout: 5000 });
  return (await asked.catch(() => undefined))?.stdout.trim() || undefined;
}

/** The sandbox's `/etc/gitconfig`. In a project, commits get the name and address that they would get on the host. */
export async function gitConfigFor(project: string | undefined): Promise<string> {
  const [name = "Agent", email = "agent@localhost"] = await Promise.all([
    hostSetting(project, "user.name"),
    hostSetting(project, "user.email"),
  ]);
  return [
    `[user]\nname = ${quote(name)}\nemail = ${quote(email)}`,
    "[safe]\ndirectory = *",
    // No worktree is at its recorded path in the sandbox, so git would take them all for deleted.
    "[gc]\nworktreePruneExpire = never\n",
  ].join("\n");
}

function readSmallFile(path: string): string | undefined {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  return stats?.isFile() && stats.size < 8192 ? readFileSync(path, "utf8").trim() : undefined;
}

/**
 * If the project is a git worktree, the mount of its repository. A command can rewrite the project's `.git` file, so
 * the repository must point back at the project, from outside the `writable` folders.
 */
export function worktreeMount(project: string, writable: string[]): BindMount | undefined {
  const pointer = /^gitdir: (.+)$/.exec(readSmallFile(join(project, ".git")) ?? "")?.[1];
  if (!pointer || !existsSync(resolve(project, pointer, "gitdir"))) return undefined;
  const own = realpathSync(resolve(project, pointer));
  const repository = dirname(dirname(own));
  if (basename(dirname(own)) !== "worktrees" || !existsSync(join(repository, "HEAD"))) return undefined;
  if (writable.some((folder) => inside(folder, own) !== undefined)) return undefined;
  const back = resolve(own, readSmallFile(join(own, "gitdir")) ?? "");
  if (!existsSync(back) || realpathSync(back) !== join(project, ".git")) return undefined;

  const at = posix.resolve(PROJECT_MOUNT, pointer, "../..");
  const isPlain = (isAbsolute(pointer) ? realpathSync(at) : resolve(project, pointer, "../..")) === repository;
  return isPlain && at !== "/" ? { kind: "write", source: repository, at } : undefined;
}
