import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, readFileSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { encode } from "gpt-tokenizer/encoding/o200k_base";
import { describe, expect, test } from "vitest";
import { folder } from "../../../test/folder.ts";
import { toolUser, writeFiles } from "../../../test/tool-user.ts";
import { shell } from "../shell/index.ts";
import { toolFilter } from "../tool-filter/index.ts";
import { skills } from "./index.ts";

const ana = { userId: "ana" };
const bo = { userId: "bo" };
const skill = (name, description, body = `Steps of ${description}`) =>
  `---\nname: ${name}\ndescription: ${description}\n---\n${body}\n`;
const many = (count) =>
  Object.fromEntries(
    Array.from({ length: count }, (_, n) => [`skills/s${n}/SKILL.md`, skill(`s${n}`, `Handle lane ${n}.`)]),
  );
const open = (files, settings, options) => toolUser([skills(settings), shell(), toolFilter()], files, options);

test("with no skill, or no load_skill, the prompt is empty", async () => {
  expect((await (await open({})).shown()).system).toBe("");
  expect((await (await open({ ...many(1), "tools.json": '{"deny":["load_skill"]}' })).shown()).system).toBe("");
});

test("a nearer layer hides a skill of the same name, for its own user alone", async () => {
  const source = folder({ "quote/SKILL.md": skill("quote", "source"), "book/SKILL.md": skill("book", "booking") });
  const { use, shown } = await open(
    { "skills/quote/SKILL.md": skill("quote", "shared"), "users/bo/skills/mine/SKILL.md": skill("Quote", "private") },
    { sources: [source] },
  );
  expect((await shown(bo)).system).toMatch(/- Quote: private\n- book: booking$/);
  expect((await shown(ana)).system).toMatch(/- quote: shared\n- book: booking$/);
  expect((await use("load_skill", { name: "quote" }, bo)).text).toBe("Steps of private");
  expect((await use("load_skill", { name: "quote" }, ana)).text).toBe("Steps of shared");
});

test("skills open as people save them, and a broken one is one warning", async () => {
  const { shown, use, warnings } = await open({
    "skills/a/skill.md": "# Title\n\nThe first paragraph.\n\nMore.",
    "skills/group/b/Skill.MD": Buffer.from(`\ufeff${skill("船期", "查询: 船期")}`, "utf16le"),
    "skills/c/SKILL.md":
      "---\ndescription: Deploy\ndisable-model-invocation: true\nargument-hint: [env] now\n---\nShip it.",
    "skills/broken/SKILL.md": "---\nname: [\n",
    "skills/README.md": "Not a skill.",
    "skills/.gitkeep": "",
  });
  expect((await shown()).system.split("\n").slice(2)).toEqual(["- a: The first paragraph.", "- 船期: 查询: 船期"]);
  expect((await use("load_skill", { name: "/c" })).text).toBe("Ship it.");
  expect(warnings).toEqual([expect.stringMatching(/skills\/broken\/SKILL\.md is skipped: .*closing/)]);
});

test("a skill's files are listed and paged, and no path leaves it", async () => {
  const outside = folder({ "secret.txt": "classified" });
  const source = folder({ "far/SKILL.md": skill("far", "far") });
  symlinkSync(join(outside, "secret.txt"), join(source, "far/link.txt"));
  const { use, root } = await open(
    { ...many(2), "skills/s0/refs/long.md": `${"line\n".repeat(6000)}end`, "skills/s0/a.bin": "\0\0\x01" },
    { sources: [source] },
  );
  symlinkSync(join(outside, "secret.txt"), join(root, "skills/s0/link.txt"));
  const load = (path, more) => use("load_skill", { name: "s0", path, ...more }, ana);
  expect((await load()).text).toContain("a.bin, refs/long.md\n");
  expect((await load("refs\\long.md")).text).toMatch(/offset 24000\]$/);
  expect((await load("./refs/long.md", { offset: 30_000 })).text).toBe("end");
  for (const path of ["../s1/SKILL.md", join(outside, "secret.txt"), "link.txt", "a.bin", "gone.md"]) {
    for (const name of ["s0", "far"]) expect((await load(path, { name })).isError, `${name} ${path}`).toBe(true);
  }
});

test("1,500 skills keep to the budget, and those left out can be found", async () => {
  const { shown, use } = await open({ ...many(1500), "skills/z/SKILL.md": skill("zoll", "Clear customs 海关清关") });
  const { system } = await shown();
  expect(encode(system).length).toBeLessThan(2200);
  expect(system).toMatch(/\d+ more are not listed/);
  for (const name of ["customs clearing", "清关", "zol"]) {
    expect((await use("load_skill", { name })).text).toMatch(/closest:\n- zoll:/);
  }
  expect((await use("load_skill", { name: "zoll" })).isError).toBe(false);
});

test.each([3, 60])("among %i skills, an edit, a new one and a removal show at the next turn", async (count) => {
  const { shown, write, root } = await open(many(count));
  const settled = async () => {
    const { system } = await shown();
    for (const _ of [1, 2]) expect((await shown()).system).toBe(system);
    return system;
  };
  await settled();
  write({ "skills/s1/SKILL.md": skill("s1", "Handle lane X.") });
  expect(await settled()).toContain("lane X");
  write({ "skills/new/notes.md": "" });
  await settled();
  write({ "skills/new/SKILL.md": skill("new", "Brand new.") });
  expect(await settled()).toContain("Brand new");
  rmSync(join(root, "skills/s1"), { recursive: true });
  expect(await settled()).not.toContain("lane X");
  renameSync(join(root, "skills"), join(root, "old"));
  expect(await settled()).toBe("");
});

test("a git source is fetched at a ref, and its last copy serves when it is gone", async () => {
  const repository = folder({ ".claude/skills/quote/SKILL.md": skill("quote", "first") });
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=t", "-c", "user.email=t@t.test", ...args], {
      cwd: repository,
      stdio: "pipe",
    });
  for (const line of ["init", "add -f .", "commit -m one", "tag v1"]) git(...line.split(" "));
  writeFiles(repository, { ".claude/skills/quote/SKILL.md": skill("quote", "second") });
  git("commit", "-am", "two");
  const cache = folder();
  const from = (source) => open({}, { sources: [source], cache });
  expect((await (await from(`file://${repository}#v1`)).shown()).system).toContain("first");
  expect((await (await from({ git: repository })).shown()).system).toContain("second");
  rmSync(join(repository, ".git"), { recursive: true });
  const offline = await from({ git: repository });
  expect((await offline.shown()).system).toContain("second");
  expect(offline.warnings).toEqual([expect.stringContaining("its last copy is used")]);
  expect((await from(join(repository, "missing"))).warnings).toEqual([expect.stringContaining("is not a folder")]);
});

const noBubblewrap = !process.env.CI && spawnSync("bwrap", ["--version"]).status !== 0;

describe.each([
  [false, false, "local"],
  [false, true, "local"],
  ["bubblewrap", false, "local"],
  ["bubblewrap", true, "local"],
  ["bubblewrap", true, "store"],
])("with sandbox %s, project %s and %s rooms", (sandbox, project, filesystem) => {
  test.skipIf(sandbox && noBubblewrap)("the path that the model is told runs the script", async () => {
    const scripted = (dir, name) => ({
      [`${dir}${name}/SKILL.md`]: skill(name, name, "sh ${CLAUDE_SKILL_DIR}/scripts/run.sh"),
      [`${dir}${name}/scripts/run.sh`]: `#!/bin/sh\necho ran ${name}\n`,
    });
    const source = folder(scripted("", "far"));
    const place = { sandbox, filesystem, project: project ? folder(scripted(".claude/skills/", "repo")) : undefined };
    const { use, agent } = await open(scripted("skills/", "near"), { sources: [source] }, { place });
    const room = agent.workspace(ana);
    for (const [path, text] of Object.entries(scripted("skills/", "own"))) await room.own.write(path, text);
    const follow = async (name) => {
      const [command] = (await use("load_skill", { name }, ana)).text.split("\n");
      return (await (room.project ?? room).exec(command, { timeoutMs: 60_000 })).output;
    };
    for (const name of ["far", "near", "own"]) expect(await follow(name)).toBe(`ran ${name}\n`);
    if (project) expect(await follow("repo")).toBe("ran repo\n");
    if (sandbox) expect(await room.glob(".skills/*/SKILL.md", { limit: 9 })).toHaveLength(1);
    writeFiles(source, { "far/scripts/run.sh": "echo changed" });
    expect(await follow("far")).toBe("changed\n");
  });
});

describe.each(["local", "store"])("propose_skill with %s rooms", (filesystem) => {
  async function proposer() {
    const files = { "skills/quote/SKILL.md": skill("quote", "shared"), "skills/quote/rates.md": "1,900" };
    const user = await open(files, {}, { place: { filesystem } });
    async function propose(args, decision = "approve") {
      const { pending, sessionId } = await user.agent.call(JSON.stringify({ name: "propose_skill", args }), ana);
      expect(pending).toMatchObject([{ kind: "approval", tool: "propose_skill" }]);
      await user.agent.call([], { ...ana, sessionId, answers: { [pending[0].id]: { decision } } });
    }
    return { ...user, propose };
  }

  test("a new skill is live only once approved, and only for its user", async () => {
    const { propose, shown, use } = await proposer();
    const draft = {
      name: "订舱",
      description: 'Use when: "booking"\nname: x',
      content: "Book it.",
      files: { "a/b.md": "B" },
    };
    await propose(draft, "deny");
    await propose({ ...draft, files: { "../quote/rates.md": "0" } });
    expect((await shown(ana)).system).not.toContain("订舱");
    await propose(draft);
    expect((await shown(ana)).system).toContain('- 订舱: Use when: "booking" name: x');
    expect((await use("load_skill", { name: "订舱", path: "a/b.md" }, ana)).text).toBe("B");
    expect((await shown(bo)).system).not.toContain("订舱");
  });

  test("changing and removing a shared skill leave it as it was for others", async () => {
    const { propose, shown, use, root } = await proposer();
    await propose({ name: "quote", content: "Quote in euros." });
    expect((await use("load_skill", { name: "quote" }, ana)).text).toMatch(/^Quote in euros/);
    expect((await use("load_skill", { name: "quote", path: "rates.md" }, ana)).text).toBe("1,900");
    await propose({ name: "quote", remove: true });
    expect((await shown(ana)).system).toBe("");
    expect((await shown(bo)).system).toContain("- quote: shared");
    expect(readFileSync(join(root, "skills/quote/SKILL.md"), "utf8")).toBe(skill("quote", "shared"));
    expect(existsSync(join(root, "skills/quote/rates.md"))).toBe(true);
    await propose({ name: "quote", description: "again", content: "Back." });
    expect((await shown(ana)).system).toContain("- quote: again");
  });
});
