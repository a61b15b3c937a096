import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { mockProvider, wireText } from "../../test/mock-provider.ts";
import { caseProblems } from "../eval/cases.ts";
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
