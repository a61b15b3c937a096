import { execFileSync } from "node:child_process";
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { mockProvider } from "../../test/mock-provider.ts";
import { noBubblewrap } from "../environments/back-ends.fixture.ts";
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

test.skipIf(noBubblewrap)(
  "a session keeps its sandbox and a mode that restricts, until a flag lifts them",
  async () => {
    const pwd = { calls: [{ name: "execute", args: { command: "pwd" } }] };
    const mock = await mockProvider(({ messages }) =>
      messages.at(-1).role === "tool" ? messages.at(-1).content : pwd,
    );
    const cwd = folder();
    const flags = ["--model", "mock", "--base-url", mock.baseURL, "--session", "s"];
    const run = (...args) => belay(["run", ...flags, ...args, "Go."], { cwd });
    await run("--sandbox", "bubblewrap", "--mode", "explore");
    const kept = await run();
    expect(kept.stderr).toContain("session's --sandbox bubblewrap --mode explore");
    expect(kept.stdout).toContain("explore mode");
    expect((await belay(["chat"], { cwd, input: "/resume s\n" })).stdout).toContain("in a sandbox");
    expect((await run("--mode", "default")).stdout).toMatch(/^\/workspace/);
    expect((await run("--sandbox", "off", "--mode", "bypass")).stdout).toContain(".belay/workspaces");
    expect((await run()).code).toBe(3);
  },
);

test("--sandbox and --mode name their values", async () => {
  expect((await belay(["chat", "--sandbox", "Fix it."])).stderr).toContain("bubblewrap, container, off");
  expect((await belay(["run", "--mode", "yolo", "Go."])).stderr).toContain("acceptEdits");
});
