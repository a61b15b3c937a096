import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { mockProvider } from "../../test/mock-provider.ts";
import { belay, eventually, folder, PAY_TOOL, startBelay } from "./belay.fixture.ts";

/** A project whose model has no key, and a session of ana's that was made with another. */
async function project(script) {
  const mock = await mockProvider(script);
  const yaml = "model: deepseek:deepseek-flash\nmemory: { model: 'openai:x' }\nworkspace: ./w\ntools: ./tools.mjs";
  const cwd = folder({ "belay.yaml": yaml, "tools.mjs": PAY_TOOL });
  const withModel = { cwd, env: { BELAY_MODEL: "mock", BELAY_MODEL_BASE_URL: mock.baseURL, BELAY_MEMORY: "false" } };
  await belay(["run", "订舱 please", "--user", "ana", "--session", "s1"], withModel);
  return { mock, cwd, withModel, sessions: (...args) => belay(["sessions", ...args, "--user", "ana"], { cwd }) };
}

test("sessions are listed, moved and deleted, and the bill is shown, with no key", async () => {
  const { cwd, sessions } = await project(["Booked."]);
  expect((await sessions("list")).stdout).toMatch(/^s1 +\S+ \S+ +idle +订舱 please$/m);
  const exported = (await sessions("export", "s1")).stdout;
  writeFileSync(join(cwd, "s1.jsonl"), `\ufeff${exported.replaceAll("\n", "\r\n")}`, "utf16le");
  expect(await sessions("import", "s1.jsonl", "--session", "copy")).toMatchObject({ code: 0, stdout: "copy\n" });
  expect((await sessions("delete", "s1")).code).toBe(0);
  expect((await sessions("show", "copy")).stdout).toMatch(/user:\n {2}订舱 please\n\nassistant:\n {2}Booked\./);
  expect(await sessions("show", "s1")).toMatchObject({ code: 1, stderr: expect.stringContaining('no session "s1"') });

  writeFileSync(join(cwd, "torn.jsonl"), exported.slice(0, -20));
  const torn = await sessions("import", "torn.jsonl", "--session", "torn");
  expect(torn).toMatchObject({ code: 1, stderr: expect.stringMatching(/torn\.jsonl.*line \d/is) });
  expect(JSON.parse((await sessions("list", "--json")).stdout).map((each) => each.sessionId)).toEqual(["copy"]);

  const bill = JSON.parse((await belay(["prompt", "--json"], { cwd })).stdout);
  expect([bill.model, bill.total > 0]).toEqual(["deepseek:deepseek-flash", true]);
});

test("a denial's reason reaches the model, and the tool does not run", async () => {
  const { mock, cwd, withModel } = await project([{ calls: [{ name: "pay" }] }, "Not paid."]);
  const answered = await belay(["sessions", "respond", "s1", "-u", "ana", "--deny", "--reason", "太贵"], withModel);
  expect(answered).toMatchObject({ code: 0, stdout: "Not paid.\n" });
  expect([mock.requests[1].messages.at(-1).content, existsSync(join(cwd, "paid.txt"))]).toEqual([
    expect.stringContaining("太贵"),
    false,
  ]);
});

test("erase removes a user's sessions and room", async () => {
  const { cwd, sessions } = await project([
    { calls: [{ name: "write_file", args: { path: "a", content: "a" } }] },
    "Done.",
  ]);
  expect(readdirSync(join(cwd, "w/users"))).toContain("ana");
  expect((await sessions("erase")).code).toBe(0);
  expect(readdirSync(join(cwd, "w/users"))).not.toContain("ana");
  expect((await sessions("list", "--json")).stdout).toBe("[]\n");
});

test("a mistyped store is named, and not made", async () => {
  const cwd = folder();
  const [listed, erased] = await Promise.all(
    [["list"], ["erase", "--user", "ana"]].map((words) => belay(["sessions", ...words, "--store", "typo.db"], { cwd })),
  );
  expect([listed.code, erased.code, existsSync(join(cwd, "typo.db"))]).toEqual([0, 1, false]);
  for (const { stderr } of [listed, erased]) expect(stderr).toMatch(/no store at .*typo\.db/);
});

test("an answer left with --no-wait is taken up by a worker, and --remember covers the next call", async () => {
  const pay = { calls: [{ name: "pay" }] };
  const { mock, cwd, withModel, sessions } = await project([pay, pay, "Paid twice."]);
  expect(await sessions("respond", "s1", "--approve", "--remember", "--no-wait")).toMatchObject({
    code: 0,
    stdout: "",
  });
  expect(existsSync(join(cwd, "paid.txt"))).toBe(false);
  startBelay(["worker"], withModel);
  await eventually(() => expect(mock.requests).toHaveLength(3));
  expect(readFileSync(join(cwd, "paid.txt"), "utf8")).toBe("{}{}");
});
