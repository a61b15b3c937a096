import { execFileSync } from "node:child_process";
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { mockProvider } from "../../test/mock-provider.ts";
import { belay, folder } from "./belay.fixture.ts";

test("a session keeps its --project, and git neither adds nor cleans its store", async () => {
  const read = { calls: [{ name: "read_file", args: { path: "a.txt" } }] };
  const mock = await mockProvider(["First.", read, "Second."]);
  const cwd = folder({ "app/a.txt": "the project's text" });
  const git = (...args) => execFileSync("git", args, { cwd, encoding: "utf8" });
  const run = (...args) => belay(["run", "--model", "mock", "--base-url", mock.model.baseURL, ...args], { cwd });
  git("init", "-q");
  await run("--project", "app", "Hello.");
  git("add", "-A");
  git("clean", "-fd");
  expect([git("ls-files"), existsSync(join(cwd, ".belay/belay.db"))]).toEqual(["app/a.txt\n", true]);

  await run("--continue", "Read it.");
  expect(mock.requests[2].messages.at(-1).content).toContain("the project's text");

  rmSync(join(cwd, "app"), { recursive: true });
  expect(await run("--continue", "Again.")).toMatchObject({ code: 2, stderr: expect.stringContaining("--project") });
});

test("--sandbox and --mode name their values", async () => {
  expect((await belay(["chat", "--sandbox", "Fix it."])).stderr).toContain("bubblewrap, container, off");
  expect((await belay(["run", "--mode", "yolo", "Go."])).stderr).toContain("acceptEdits");
});
