// Search against ripgrep itself, and a sandboxed command against bubblewrap itself. Tools are timed inside a real turn.
import assert from "node:assert/strict";
import { execFile, spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { rgPath } from "@vscode/ripgrep";
import { createHarnessAgent } from "belay-harness";
import { scriptedModel } from "belay-harness/testing";
import { medians, scratchFolder, wallMs } from "../kit/index.mjs";

const FILES = 20_000;
const run = promisify(execFile);

/** Gives the milliseconds of one tool call, from the outermost middleware: rules, the commit and the tool. */
async function timedTools(options) {
  const queue = [];
  let last;
  const stopwatch = {
    async onActing(call, _, next) {
      last = {};
      last.ms = await wallMs(async () => {
        last.result = await next(call);
      });
      return last.result;
    },
  };
  const model = scriptedModel(() => queue.shift() ?? "Done.");
  const agent = await createHarnessAgent({
    model,
    store: "memory",
    memory: false,
    middleware: [stopwatch],
    ...options,
  });
  async function time(name, args, expected, sessionId) {
    queue.push({ calls: [{ name, args }] });
    await agent.call("Go.", { userId: "ana", sessionId });
    assert.match(last.result.content, expected);
    return last.ms;
  }
  return { time, close: () => agent.close() };
}

const row = (name, against, ms, atMost) => ({
  name,
  value: ms.own / ms.bare,
  unit: `× ${against}`,
  atMost,
  detail: `${ms.own.toFixed(1)} ms against ${ms.bare.toFixed(1)} ms`,
});

async function search() {
  const workspace = scratchFolder();
  const cwd = join(workspace, "users/ana");
  const text = "The vessel waits at the berth for its pilot.\n".repeat(45);
  for (let n = 0; n < FILES; n++) {
    const folder = join(cwd, `part-${Math.floor(n / 100)}`);
    if (n % 100 === 0) mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, `${n}.md`), n % 1000 ? text : `${text}booking B${n} 上海\n`);
  }
  const tools = await timedTools({ workspace });
  const rows = [];
  for (const [name, pattern, glob, atMost] of [
    ["", "booking B\\d+", undefined, 1.5],
    [", with a glob", "booking B\\d+", "*.md", 1.5],
    [", for Chinese (GBK files too)", "上海"],
  ]) {
    const ms = await medians({
      bare: () => wallMs(() => run(rgPath, ["-n", ...(glob ? ["-g", glob] : []), pattern, "."], { cwd })),
      own: () => tools.time("grep_files", { pattern, glob }, /B19000/),
    });
    rows.push(row(`grep_files on 20,000 files${name}`, "rg", ms, atMost));
  }
  await tools.close();
  return rows;
}

async function command() {
  if (spawnSync("bwrap", ["--version"]).error) return [];
  const tools = await timedTools({ workspace: scratchFolder(), sandbox: "bubblewrap" });
  const bare = [
    ...["--unshare-all", "--die-with-parent", "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"],
    ...["/usr", "/bin", "/lib", "/lib64"].filter(existsSync).flatMap((path) => ["--ro-bind", path, path]),
    ...["--bind", scratchFolder(), "/workspace", "--chdir", "/workspace", "bash", "-c", "echo hello"],
  ];
  const ms = await medians(
    {
      bare: () => wallMs(() => run("bwrap", bare)),
      own: () => tools.time("execute", { command: "echo hello" }, /hello/, "live"),
      first: () => tools.time("execute", { command: "echo hello" }, /hello/, randomUUID()),
    },
    { rounds: 61, warmUps: 10 },
  );
  await tools.close();
  return [
    row("execute in a live bubblewrap sandbox", "bwrap", ms, 2),
    row("a session's first execute, which starts its sandbox", "bwrap", { ...ms, own: ms.first }),
  ];
}

export default async function () {
  return [...(await search()), ...(await command())];
}
