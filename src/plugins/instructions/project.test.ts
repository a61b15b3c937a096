// What a repository's own files tell the model, in a whole harness.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ana, harness } from "../../../test/agents.ts";
import { folder } from "../../../test/folder.ts";
import { writeFiles } from "../../../test/tool-user.ts";
import { readRecording, replay } from "../../testing/replay/index.ts";
import { scriptedModel } from "../../testing/scripted-model.ts";

const front = (description, more = "") => `---\ndescription: ${description}\n${more}---\nSteps.\n`;
const git = (cwd, ...args) =>
  execFileSync("git", ["-c", "user.name=Ana", "-c", "user.email=ana@example.com", ...args], { cwd });

async function open(project, more = {}) {
  const queue = [];
  const warnings = [];
  const quiet = () => {};
  const logger = { debug: quiet, info: quiet, error: quiet, warn: (_, message) => warnings.push(message) };
  const model = scriptedModel(() => queue.shift() ?? "Done.");
  const options = { model, project, logger, workspace: folder(), memory: false, ...more };
  const agent = await harness(options);
  /** Runs a turn that makes these calls, and gives its last request as text. */
  async function turn(...calls) {
    queue.push(...calls.map(([name, args]) => ({ calls: [{ name, args }] })));
    await agent.call("Go.", ana);
    return JSON.stringify(model.requests.at(-1));
  }
  async function replayed() {
    let lines = "";
    for await (const line of agent.session(ana).export()) lines += `${line.trimEnd()}\n`;
    return replay(await readRecording(lines), options, { harness: true });
  }
  return { agent, model, session: agent.session(ana), turn, replayed, warnings };
}
const read = (path) => ["read_file", { path }];

test.each([
  [{ "AGENTS.md": "RULE a", "CLAUDE.md": "RULE b" }, "RULE a"],
  [{ "claude.md": Buffer.from("\ufeffRULE b\r\n", "utf16le"), ".claude/CLAUDE.md": "RULE c" }, "RULE b"],
  [{ ".claude/CLAUDE.md": "RULE c" }, "RULE c"],
])("the project's instructions are its first file: %#", async (files, expected) => {
  expect((await (await open(folder(files))).turn()).match(/RULE \w/g)).toEqual([expected]);
});

const NESTED = {
  "api/CLAUDE.md": "RULE api",
  "api/v1/AGENTS.md": "RULE v1",
  "api/v1/a": "a",
  "api/b": "b",
  "web/AGENTS.md": "RULE web",
  "web/c": "c",
};
const rules = (request) => request.match(/RULE \w+/g);

test("a folder's instructions come once, with the first read in it, and follow compaction and rewind", async () => {
  const compaction = { model: scriptedModel(() => "A summary.") };
  const { turn, session, model } = await open(folder(NESTED), { compaction });
  expect(rules(await turn(read("api/missing")))).toBeNull();
  expect(rules(await turn(read("api/b")))).toEqual(["RULE api"]);
  expect(rules(await turn(read("./api/v1/a"), read("api/b")))).toEqual(["RULE api", "RULE v1"]);
  expect(new Set(model.requests.map(({ system }) => system)).size).toBe(1);

  await session.rewind({ beforeTurn: (await session.status()).turnId });
  expect(rules(await turn())).toEqual(["RULE api"]);
  expect(rules(await turn(read("api/v1/a")))).toEqual(["RULE api", "RULE v1"]);
  await session.compact();
  const compacted = await turn(read("api/b"));
  expect([compacted.includes("A summary."), rules(compacted)]).toEqual([true, ["RULE api", "RULE v1"]]);
});

test("the model is told where it is, and a new branch changes neither the prompt nor a replay", async () => {
  const repository = folder(NESTED);
  for (const args of [
    ["init", "-qb", "main"],
    ["add", "."],
    ["commit", "-qm", "First"],
  ])
    git(repository, ...args);
  const project = join(folder(), "tree");
  git(repository, "worktree", "add", "-qb", "fix/船期", project);
  git(repository, "config", "core.fsmonitor", `touch ${join(repository, "started")}`);
  const { turn, model, replayed, session } = await open(project);
  const edit = (old_string) => ["edit_file", { path: "api/b", old_string, new_string: "B" }];
  expect(await turn(read("api/b"), edit("absent"))).toMatch(`Folder: ${project}\\nPlatform: `);
  expect(await turn(edit("b"))).toContain("Git: branch fix/船期\\nSandbox: none");
  await session.respond((await session.pending())[0].id, { decision: "approve" });
  await session.wait((await session.status()).turnId);
  expect(existsSync(join(repository, "started"))).toBe(false);

  git(project, "-c", "core.fsmonitor=", "checkout", "-q", "--detach");
  const before = model.requests.at(-1);
  expect(await turn()).toMatch(/Git: detached at \w{7}/);
  const after = model.requests.at(-1);
  expect([after.system, after.messages.slice(0, before.messages.length)]).toEqual([before.system, before.messages]);

  writeFiles(project, { "api/CLAUDE.md": "Another rule." });
  expect((await replayed()).difference).toBeUndefined();
});

test("a remote user's model is not told the host's folder", async () => {
  const project = folder();
  const { agent, model } = await open(project);
  await agent.call("Go.", { ...ana, untrusted: true });
  expect(JSON.stringify(model.requests)).toMatch(/environment[^/]*Platform/);
  expect(JSON.stringify(model.requests)).not.toContain(project);
});

test("a project's skills and subagents are offered, below the operator's, and grant nothing", async () => {
  const project = folder({
    ".agents/skills/release/SKILL.md": `${front("Cuts a release", "allowed-tools: Bash\n")}Run \${SKILL_DIR}/cut.sh`,
    ".agents/skills/release/cut.sh": "",
    ".claude/skills/triage/SKILL.md": front("Sorts bugs"),
    ".claude/skills/quote/SKILL.md": front("Replaced", "disabled: true\n"),
    ".claude/agents/team/a.md": front(
      "Reviews a diff",
      "name: critic\ntools: Bash\nmodel: fake:fake\npermissionMode: bypassPermissions\n",
    ),
    ".claude/agents/clerk.md": front("Replaced"),
  });
  symlinkSync("../../.agents/skills/release", join(project, ".claude/skills/release"));
  const workspace = folder({ "skills/quote/SKILL.md": front("Quotes"), "subagents/clerk.md": front("Files") });
  const { turn, session, warnings } = await open(project, { workspace });
  const request = await turn(["load_skill", { name: "release" }]);
  expect(request.match(/Cuts a release|Sorts bugs|Quotes|critic: Reviews|clerk: Files|Replaced/g)).toEqual([
    "Quotes",
    "Cuts a release",
    "Sorts bugs",
    "clerk: Files",
    "critic: Reviews",
  ]);
  expect(request).toContain(`Run ${project}/.agents/skills/release/cut.sh`);
  await turn(["agent_spawn", { agent_id: "critic", task: "Review." }], ["execute", { command: "touch made" }]);
  expect(await session.pending()).toMatchObject([{ kind: "approval", tool: "execute", from: { label: "critic" } }]);
  expect(warnings).toEqual([]);
});

test("links to other folders or to secrets are not followed", async () => {
  const outside = folder({
    "CLAUDE.md": "SECRET",
    "skills/a/SKILL.md": front("SECRET"),
    "agents/a.md": front("SECRET"),
  });
  const project = folder({ ".env": "KEY=SECRET", "api/a": "a" });
  mkdirSync(join(project, ".agents/skills/env"), { recursive: true });
  const links = {
    ".claude": outside,
    "CLAUDE.md": join(outside, "CLAUDE.md"),
    "AGENTS.md": ".env",
    "api/AGENTS.md": "../.env",
    ".agents/skills/env/SKILL.md": "../../../.env",
  };
  for (const [path, target] of Object.entries(links)) symlinkSync(target, join(project, path));
  const { turn, warnings } = await open(project);
  await turn();
  expect(await turn(read("api/a"))).not.toContain("SECRET");
  expect(warnings.toSorted()).toEqual(
    [/\.claude\/agents.*outside/, /not Markdown/, /\.claude\/skills.*outside/].map((each) =>
      expect.stringMatching(each),
    ),
  );
});
