// Git's files are read here, and git is not run: a repository's configuration can make git start any program.
import { readFile, stat } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";

const MAX_BYTES = 4096;

/** `""` unless `path` is a small regular file. */
async function readSmallFile(path: string): Promise<string> {
  const stats = await stat(path).catch(() => undefined);
  if (!stats?.isFile() || stats.size > MAX_BYTES) return "";
  return (await readFile(path, "utf8").catch(() => "")).trim();
}

/** In a worktree or a submodule, `.git` is a file that names the real folder. */
async function readHead(folder: string): Promise<string> {
  const dotGit = join(folder, ".git");
  const elsewhere = /^gitdir: (.+)$/.exec(await readSmallFile(dotGit))?.[1];
  const head = await readSmallFile(join(elsewhere ? resolve(folder, elsewhere) : dotGit, "HEAD"));
  return head || dirname(folder) === folder ? head : readHead(dirname(folder));
}

/** What is checked out in the repository that holds `folder`, or `undefined` if there is none. */
export async function describeCheckout(folder: string): Promise<string | undefined> {
  const head = await readHead(folder);
  if (/^[0-9a-f]{40,64}$/.test(head)) return `detached at ${head.slice(0, 7)}`;
  const branch = /^ref: refs\/heads\/(\S{1,255})$/.exec(head)?.[1];
  // With the reftable format, HEAD holds only this placeholder.
  if (branch === ".invalid") return "a repository";
  return branch && `branch ${branch}`;
}
