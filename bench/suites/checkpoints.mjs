// What it costs to take a checkpoint of a project in which nothing has changed, beside `git status`.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { createReActAgent } from "belay-harness";
import { checkpoints, workspace } from "belay-harness/plugins";
import { median, scratchFolder, wallMs } from "../kit/index.mjs";

const FOLDERS = 1000;
const FILES_PER_FOLDER = 20;
const ROUNDS = { warmUps: 3, timed: 15 };
/** A file that is newer than two seconds is read again at each checkpoint, and by git too. */
const SETTLE_MS = 2100;
/** One before a call that may write, and one after it. */
const CHECKPOINTS_PER_CALL = 2;

function makeProject() {
  const project = scratchFolder();
  for (let folder = 0; folder < FOLDERS; folder++) {
    const path = join(project, `package${folder % 50}`, `module${folder}`);
    mkdirSync(path, { recursive: true });
    for (let file = 0; file < FILES_PER_FOLDER; file++)
      writeFileSync(join(path, `f${file}.ts`), `// ${folder} ${file}\n`);
  }
  writeFileSync(join(project, ".gitignore"), "dist/\n*.log\n");
  return project;
}

function createAgent(project, plugins) {
  const calling = { text: "", toolCalls: [{ name: "act", arguments: "{}" }] };
  const generate = async ({ messages }) => (messages.at(-1).role === "user" ? calling : { text: "Done." });
  return createReActAgent({
    model: { id: "bench", generate },
    tools: [{ name: "act", description: "Changes nothing.", input: { type: "object" }, run: () => "ok" }],
    plugins: [workspace({ workspace: scratchFolder(), project }), ...plugins],
    store: join(scratchFolder(), "belay.db"),
  });
}

export default async function () {
  const project = makeProject();
  const settings = ["-c", "user.name=bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0"];
  const git = (...args) => execFileSync("git", [...settings, ...args], { cwd: project, encoding: "utf8" });
  await sleep(SETTLE_MS);
  for (const args of [
    ["init", "-q"],
    ["add", "."],
    ["commit", "-qm", "First"],
  ])
    git(...args);

  const [on, off] = [await createAgent(project, [checkpoints()]), await createAgent(project, [])];
  const turn = (agent) => wallMs(() => agent.call("Go.", { sessionId: "s" }));
  const firstMs = await turn(on);
  const samples = { git: [], checkpoint: [] };
  for (let round = 0; round < ROUNDS.warmUps + ROUNDS.timed; round++) {
    const gitMs = await wallMs(() => git("status", "--porcelain"));
    const addedMs = (await turn(on)) - (await turn(off));
    if (round < ROUNDS.warmUps) continue;
    samples.git.push(gitMs);
    samples.checkpoint.push(addedMs / CHECKPOINTS_PER_CALL);
  }
  // This rejects if the turn had no checkpoint.
  const session = on.session({ sessionId: "s" });
  assert.deepEqual(await session.changes({ sinceTurn: (await session.status()).turnId }), []);
  await Promise.all([on.close(), off.close()]);

  const [gitMs, checkpointMs] = [median(samples.git), median(samples.checkpoint)];
  return [
    {
      name: "Checkpoint of an unchanged 20,000-file project, against git status",
      value: checkpointMs / gitMs,
      unit: "×",
      atMost: 2,
      detail: `${checkpointMs.toFixed(0)} ms against ${gitMs.toFixed(0)} ms; a call that writes takes two, and a session's first took ${firstMs.toFixed(0)} ms`,
    },
  ];
}
