import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { call, harness, PIXEL } from "../../test/agents.ts";
import { mockProvider, wireText } from "../../test/mock-provider.ts";
import { caseProblems } from "../eval/case-problems.ts";
import { scriptedModel } from "../testing/scripted-model.ts";
import { belay, folder, PAY_TOOL } from "./belay.fixture.ts";

test("a chat is retried and edited, and a turn is rated, rewound and drafted as a case", async () => {
  const pay = { calls: [{ name: "pay", args: { usd: 7 } }] };
  const mock = await mockProvider(["Hello.", "Friday.", "Sunday.", pay, "Paid.", "Monday."]);
  const yaml = `model: ${JSON.stringify(mock.model)}\ntools: ./tools.mjs\nmemory: false`;
  const cwd = folder({ "belay.yaml": yaml, "tools.mjs": PAY_TOOL });
  const input = "Hi.\nWhen?\n/retry\n/edit Pay.\ny\n/edit Why?\n/edit Why?\n";
  const chat = await belay(["chat", "--session", "s1"], { cwd, input });
  expect(chat.stdout).toMatch(/Sunday.*Paid.*did happen.*pay {"usd":7}.*Monday/s);
  const asked = (index) => mock.requests[index].messages.map(({ content }) => wireText(content)).join();
  expect(asked(2).match(/When\?|Friday\./g)).toEqual(["When?"]);

  const sessions = (...args) => belay(["sessions", ...args], { cwd });
  const { turnId } = JSON.parse((await sessions("turns", "s1", "--json")).stdout).turns[1];
  await sessions("feedback", "s1", turnId, "down", "Wrong\nday: 周二");
  expect((await sessions("rewind", "s1", turnId)).stderr).toContain("Rewound.");
  await belay(["eval", "--from-feedback", "cases.yaml"], { cwd });
  const text = readFileSync(join(cwd, "cases.yaml"), "utf8");
  expect(text).toContain("Wrong day: 周二");
  expect(parse(text).cases[0].turns).toEqual([{ input: "Hi." }, { input: "Why?", expect: { notText: "Monday." } }]);
  expect(caseProblems(parse(text), () => [])).toEqual([]);
}, 120_000);

test("an edit that a guardrail refuses rewinds nothing", async () => {
  const mock = await mockProvider(["Friday."]);
  const cwd = folder({
    "belay.yaml": `model: ${JSON.stringify(mock.model)}\nmiddleware: ./guard.mjs\nmemory: false`,
    "guard.mjs": `export default [{ onInput(message) {
      if (JSON.stringify(message).includes("opium")) throw new Error("Not that cargo.");
      return message;
    } }];`,
  });
  const chat = await belay(["chat", "--session", "s1"], { cwd, input: "Ship tea.\n/edit Ship opium.\n" });
  expect(chat.stdout + chat.stderr).toContain("Not that cargo.");
  expect((await belay(["sessions", "turns", "s1"], { cwd })).stdout).toContain("Ship tea.");
}, 120_000);

test("a session's changes are listed and restored in its own project only", async () => {
  const [cwd, project] = [folder({}), folder({ "a.txt": "old" })];
  const write = (path) => call("write_file", { path, content: "new" });
  const model = scriptedModel([write("a.txt"), write("b.txt"), "Done."]);
  const store = join(cwd, "belay.db");
  const agent = await harness({ model, store, project, checkpoints: true, permissions: { mode: "bypass" } });
  const { turnId } = await agent.call("Go.", { sessionId: "s1" });
  await agent.close();
  writeFileSync(join(project, "b.txt"), "mine");

  const sessions = (...args) => belay(["sessions", ...args, "--store", store], { cwd });
  expect((await sessions("changes", "s1", "--project", project)).stdout).toMatch(/modified +a.txt\nadded +b.txt/);
  expect((await sessions("rewind", "s1", turnId, "--files")).stderr).toContain("--project");
  expect((await sessions("rewind", "s1", turnId, "--files", "--project", project)).stderr).toMatch(/left.*\n +b.txt/);
  expect(["a.txt", "b.txt"].map((name) => readFileSync(join(project, name), "utf8"))).toEqual(["old", "mine"]);
}, 120_000);

test("a turn that is marked down in a fork too gives two valid cases, and a picture alone gives none", async () => {
  const cwd = folder({});
  const store = join(cwd, "belay.db");
  const agent = await harness({ model: scriptedModel(["Friday.", "A cat."]), store, memory: false });
  const session = agent.session({ sessionId: "s1" });
  const { turnId } = await agent.call("When?", { sessionId: "s1" });
  for (const each of [session, await session.fork()]) await each.feedback(turnId, { score: -1 });
  const picture = await agent.call([{ role: "user", content: [{ type: "image", url: PIXEL }] }], { sessionId: "s1" });
  await session.feedback(picture.turnId, { score: -1 });
  await agent.close();
  const drafted = parse((await belay(["eval", "--from-feedback", "--store", store], { cwd })).stdout);
  expect([drafted.cases.map(({ input }) => input), caseProblems(drafted, () => [])]).toEqual([["When?", "When?"], []]);
}, 120_000);
