import { readFileSync } from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import { folder } from "../../../test/folder.ts";
import { callOf, tool } from "../../../test/plugged.ts";
import { RELEASE } from "../../core/release.ts";
import { OLDER_RELEASE_NOTE } from "./older-release.ts";
import { asOlderRelease, record } from "./record.fixture.ts";

const lookup = tool("lookup", () => "Found.");
const mine = { instructions: "Be kind.", tools: [lookup], contextSources: [{ name: "rates", load: () => "1,200" }] };

test("RELEASE is the package's version", () => {
  expect(RELEASE).toBe(JSON.parse(readFileSync(new URL("../../../package.json", import.meta.url), "utf8")).version);
});

test("a session is the same on another day and in another zone", async () => {
  const { again } = await record(["Hello."], { clock: { timeZone: "Asia/Shanghai" } });
  vi.setSystemTime("2040-01-01");
  onTestFinished(() => void vi.useRealTimers());
  expect(await again({ clock: { timeZone: "America/Lima" } })).toMatchObject({ same: true, notes: [] });
});

test("built-ins that an older release lacked or worded otherwise are passed over, with a note", async () => {
  const lacking = { clock: false, memory: false, compaction: false, todos: false };
  const { again, lines } = await record([callOf("read_file"), "Done."], lacking);
  const reworded = lines.map((line) => line.replace("fresh shell", "new shell").replace("was not run", "failed"));
  const today = { clock: true, memory: true, compaction: true, todos: true };
  expect((await again(today, reworded)).same).toBe(false);
  expect(await again(today, asOlderRelease(reworded))).toMatchObject({ same: true, notes: [OLDER_RELEASE_NOTE] });
});

test("so are arguments that a built-in tool took then, and refuses today", async () => {
  const { again, lines } = await record([callOf("write_file", { path: "a.txt", content: "A" }), "Done."]);
  const withAppend = lines.map((line) => line.replaceAll('"content":"A"', '"content":"A","append":true'));
  const withList = lines.map((line) => line.replaceAll('"content":"A"', '"content":[{}]'));
  expect((await again({}, withList)).same).toBe(false);
  expect(await again({}, asOlderRelease(withList))).toMatchObject({ same: true, notes: [OLDER_RELEASE_NOTE] });
  expect((await again({}, withAppend)).same).toBe(false);
  expect(await again({}, asOlderRelease(withAppend))).toMatchObject({ same: true, notes: [OLDER_RELEASE_NOTE] });
});

test("so is a project's set-up that the first release did not read, but not its AGENTS.md", async () => {
  const { again, lines } = await record(["Done."], { project: folder() });
  const replayIn = (files) => again({ project: folder(files) }, asOlderRelease(lines));
  const described = "---\nname: lint\ndescription: Lints.\n---\nLint.";
  const setUp = {
    "CLAUDE.md": "Use pnpm.",
    ".claude/agents/lint.md": described,
    ".claude/skills/lint/SKILL.md": described,
  };
  expect(await replayIn(setUp)).toMatchObject({ same: true, notes: [OLDER_RELEASE_NOTE] });
  expect((await replayIn({ "AGENTS.md": "Use pnpm." })).same).toBe(false);
});

test("so is reference material that a built-in adds today", async () => {
  const page = tool("page", ({ n }) => `Row ${n} of the rates. `.repeat(200), { effect: "read" });
  let n = 0;
  const script = ({ tools }) => (tools.length && n < 4 ? callOf("page", { n: ++n }) : "Done.");
  const { again, lines } = await record(script, { tools: [page], compaction: { triggerTokens: 4000 } });
  const without = lines.map((line, index) => {
    const entry = JSON.parse(line);
    for (const fact of index ? entry.facts.filter(({ type }) => type === "context") : [])
      fact.messages = fact.messages.filter(({ reference }) => reference !== "earlier steps");
    return JSON.stringify(entry);
  });
  expect((await again({}, without)).same).toBe(false);
  expect(await again({}, asOlderRelease(without))).toMatchObject({ same: true, notes: [OLDER_RELEASE_NOTE] });
});

test.each([
  ["instructions", { instructions: "Be rude." }],
  ["tool", { tools: [{ ...lookup, description: "Other." }] }],
  ["removed tool", { tools: [] }],
  ["removed source", { contextSources: [] }],
  ["removed capability", { shell: false }],
  ["rule on a built-in tool", { permissions: { deny: ["write_file(a.txt)"] } }],
])("the user's own change still differs: %s", async (_, change) => {
  const { again, lines } = await record([callOf("write_file", { path: "a.txt", content: "A" }), "Done."], mine);
  expect((await again({}, asOlderRelease(lines))).same).toBe(true);
  expect((await again(change, asOlderRelease(lines))).same).toBe(false);
});

test("a list of the files in knowledge/ is passed over where today's prompt sums them up", async () => {
  const files = Object.fromEntries(Array.from({ length: 120 }, (_, n) => [`knowledge/${n}.md`, "The gate."]));
  const { again, lines } = await record(["Done."], {
    files,
    knowledge: false,
    clock: false,
    memory: false,
    compaction: false,
  });
  expect((await again({ knowledge: true }, lines)).same).toBe(false);
  expect((await again({ knowledge: true, clock: true }, asOlderRelease(lines))).difference).toBeUndefined();
});
