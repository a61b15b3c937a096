import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { mockProvider } from "../../test/mock-provider.ts";
import { belay, folder } from "./belay.fixture.ts";

const CONFIG = "model: deepseek:deepseek-flash\ninstructions: Be kind.\nfilesystem: store\n";

test("a stored and an exported session replay with no key and no effect, until the configuration changes", async () => {
  const mock = await mockProvider([
    { toolCalls: [{ name: "write_file", args: { path: "knowledge/a.md", content: "A" } }] },
    "done",
    "again",
  ]);
  const cwd = folder({ "belay.yaml": `${CONFIG}permissions: { mode: bypass }\n` });
  const ids = ["--session", "s1", "--user", "ana"];
  for (const task of ["one", "two"]) await belay(["run", task, ...ids, "-m", "m", "--base-url", mock.baseURL], { cwd });
  const exported = (await belay(["sessions", "export", ...ids], { cwd })).stdout;
  const stored = readFileSync(join(cwd, ".belay/belay.db"));

  expect(await belay(["replay", ...ids], { cwd })).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^Same: 3 requests in 2 turns/),
  });
  expect(readFileSync(join(cwd, ".belay/belay.db")).equals(stored)).toBe(true);
  writeFileSync(join(cwd, "belay.yaml"), `${CONFIG.replace("kind", "curt")}permissions: { mode: bypass }\n`);
  const changed = await belay(["replay", "-", "--json"], { cwd, input: Buffer.from(`\ufeff${exported}`, "utf16le") });
  expect(changed.code).toBe(1);
  expect(JSON.parse(changed.stdout).difference).toMatchObject({
    part: "system",
    diff: expect.stringContaining("+Be curt."),
  });
  expect(mock.requests).toHaveLength(3);

  const elsewhere = folder({ "s1.jsonl": exported });
  expect((await belay(["replay", "s1.jsonl"], { cwd: elsewhere })).stdout).toMatch(/^Differs at turn 1/);
  expect(readdirSync(elsewhere)).toEqual(["s1.jsonl"]);
  expect(await belay(["replay", "-s", "s1"], { cwd })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("--user"),
  });
});

test("an export goes to the agent that recorded it, and a difference on another says whose it was", async () => {
  const agents = "agents:\n  sales: { instructions: Sell. }\n  support: { instructions: Help. }\n";
  const cwd = folder({ "belay.yaml": `model: fake:fake\n${agents}` });
  const ids = ["--agent", "support", "--session", "s1"];
  await belay(["run", "hello", ...ids], { cwd });
  const input = (await belay(["sessions", "export", ...ids], { cwd })).stdout;
  expect(await belay(["replay", "-"], { cwd, input })).toMatchObject({ code: 0 });
  expect(await belay(["replay", "-", "--agent", "sales"], { cwd, input })).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('The agent "support" recorded it, and "sales" replayed it.'),
  });
});

test.each([
  [[], /Name one export/],
  [["missing.jsonl"], /use --session/],
  [["bad.jsonl"], /line 1 is not the header/],
  [["--session", "s1"], /no store at/],
  [["--session", "s1", "--store", "bad.jsonl"], /bad.jsonl/],
])("replay %j is wrong use", async (args, words) => {
  const cwd = folder({ "bad.jsonl": "{}".padEnd(200) });
  expect(await belay(["replay", ...args], { cwd })).toMatchObject({ code: 2, stderr: expect.stringMatching(words) });
  expect(existsSync(join(cwd, ".belay"))).toBe(false);
});
