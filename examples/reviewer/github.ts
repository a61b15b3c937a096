import { execFile } from "node:child_process";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";

const { GITHUB_SERVER_URL, GITHUB_TOKEN, GITHUB_TOKEN_FILE } = process.env;
const server = new URL(GITHUB_SERVER_URL || "https://github.com").origin;
// The same two places that `$secret:GITHUB_TOKEN` reads.
const token = GITHUB_TOKEN || (GITHUB_TOKEN_FILE ? await readFile(GITHUB_TOKEN_FILE, "utf8") : "");

/** Git gets the token in a variable, so that it is in no file, command line or error. It sends it only to GitHub. */
const env = {
  ...process.env,
  GIT_TERMINAL_PROMPT: "0",
  GIT_CONFIG_COUNT: "2",
  GIT_CONFIG_KEY_0: `http.${server}.extraHeader`,
  GIT_CONFIG_VALUE_0: `Authorization: Basic ${btoa(`x-access-token:${token.trim()}`)}`,
  // If the token is refused, git must not try the host user's own sign-in.
  GIT_CONFIG_KEY_1: "credential.helper",
  GIT_CONFIG_VALUE_1: "",
};

/**
 * A git bundle with the branches `pull` and `base`. Git runs in a new folder, and never in the room: code in the
 * sandbox could leave a hook there, which would then run outside it with the token.
 */
export async function bundlePullRequest(repository: string, number: number, signal: AbortSignal): Promise<Uint8Array> {
  const cwd = await mkdtemp(join(tmpdir(), "reviewer-"));
  const git = (...args: string[]) => promisify(execFile)("git", args, { cwd, env, signal, timeout: 600_000 });
  try {
    await git("init", "--quiet", "--bare");
    const refs = [`refs/pull/${number}/*:refs/pull/*`, "HEAD:refs/default"];
    await git("fetch", "--quiet", "--no-tags", `${server}/${repository}.git`, ...refs).catch((error) => {
      const hint = "Check that GITHUB_TOKEN may read its contents.";
      throw new Error(`Git could not fetch ${repository}. ${hint}\n${error.stderr || error.message}`);
    });
    // GitHub's trial merge has the base as its first parent. A pull request with conflicts may have none.
    const { stdout: merge } = await git("for-each-ref", "refs/pull/merge");
    await git("update-ref", "refs/heads/base", merge ? "refs/pull/merge^" : "refs/default");
    await git("update-ref", "refs/heads/pull", "refs/pull/head");
    await git("bundle", "create", "--quiet", "pull.bundle", "base", "pull");
    return await readFile(join(cwd, "pull.bundle"));
  } finally {
    await rm(cwd, { recursive: true, force: true });
  }
}
