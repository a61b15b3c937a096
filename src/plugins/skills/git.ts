import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { mkdir, mkdtemp, readdir, readFile, rename, rm, stat, utimes, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { digest } from "../../kit.ts";

const FIRST_FETCH_TIMEOUT_MS = 120_000;
/** Shorter, since there is a copy to fall back on. */
const UPDATE_TIMEOUT_MS = 20_000;
const KEEP_UNUSED_MS = 90 * 24 * 3600_000;

export const withoutCredentials = (text: string): string => text.replace(/(:\/\/)[^/\s]*@/g, "$1");

/**
 * Checks out `ref` into the cache. Each commit has its own folder, so no process changes files that another is reading.
 * If the fetch fails, `problem` says why, and `folder` is the last copy if there is one.
 */
export async function checkOut(
  url: string,
  ref: string,
  cache?: string,
): Promise<{ folder?: string; problem?: string }> {
  const key = digest(`${withoutCredentials(url)}#${ref}`);
  const userCache = process.env.XDG_CACHE_HOME || join(homedir(), ".cache");
  const cacheFolder = join(cache ?? join(userCache, "belay", "skills"), key);
  const lastCommit = await readFile(join(cacheFolder, "current"), "utf8").catch(() => undefined);
  const fallback = lastCommit && existsSync(join(cacheFolder, lastCommit)) ? join(cacheFolder, lastCommit) : undefined;
  // `ref` is the id of the commit that we have, so it cannot have changed.
  if (fallback && lastCommit === ref) return { folder: fallback };
  try {
    return { folder: await fetchInto(cacheFolder, url, ref, fallback ? UPDATE_TIMEOUT_MS : FIRST_FETCH_TIMEOUT_MS) };
  } catch (error) {
    const { code, syscall, killed, stderr, message } = error as Record<string, string | undefined>;
    if (code === "ENOENT" && syscall?.startsWith("spawn")) return { folder: fallback, problem: "git is not installed" };
    if (killed) return { folder: fallback, problem: "it did not answer in time" };
    const firstLine = (stderr ?? message ?? "").trim().split("\n")[0];
    return { folder: fallback, problem: withoutCredentials(firstLine || "git failed") };
  }
}

async function fetchInto(cacheFolder: string, url: string, ref: string, timeout: number): Promise<string> {
  await mkdir(cacheFolder, { recursive: true, mode: 0o700 });
  const scratch = await mkdtemp(join(cacheFolder, "fetch-"));
  const repository = join(scratch, "repository");
  const tree = join(scratch, "tree");
  // Inside a git hook these would point at the user's own repository.
  const { GIT_DIR, GIT_WORK_TREE, GIT_INDEX_FILE, ...inherited } = process.env;
  const env = { ...inherited, GIT_TERMINAL_PROMPT: "0" };
  const git = async (...args: string[]) =>
    (await promisify(execFile)("git", ["--git-dir", repository, ...args], { env, timeout })).stdout.trim();
  try {
    await mkdir(tree);
    await git("init", "--quiet", "--bare");
    await git("-c", "protocol.ext.allow=never", "fetch", "--quiet", "--depth=1", "--", url, ref);
    const commit = await git("rev-parse", "FETCH_HEAD^{commit}");
    const folder = join(cacheFolder, commit);
    if (!existsSync(folder)) {
      // A link in someone else's repository could point at any file of this machine.
      await git(
        "--work-tree",
        tree,
        "-c",
        "core.symlinks=false",
        "-c",
        "core.autocrlf=false",
        "read-tree",
        "--reset",
        "-u",
        commit,
      );
      // Another process may have checked out the same commit first.
      await rename(tree, folder).catch((error) => (existsSync(folder) ? undefined : Promise.reject(error)));
    }
    await utimes(folder, new Date(), new Date());
    await writeFile(join(scratch, "current"), commit);
    await rename(join(scratch, "current"), join(cacheFolder, "current"));
    for (const name of await readdir(cacheFolder)) {
      const usedAt = (await stat(join(cacheFolder, name)).catch(() => undefined))?.mtimeMs ?? Date.now();
      if (Date.now() - usedAt > KEEP_UNUSED_MS) await rm(join(cacheFolder, name), { recursive: true, force: true });
    }
    return folder;
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}
