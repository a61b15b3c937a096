import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { expect, onTestFinished, test, vi } from "vitest";
import { folder } from "../../../test/folder.ts";
import { toolbox } from "../../../test/toolbox.ts";
import { noBubblewrap } from "../../environments/back-ends.fixture.ts";
import { eviction } from "../eviction/index.ts";
import { shell } from "./index.ts";

const bypass = { permissions: { mode: "bypass" } };
const remote = { userId: "ana", untrusted: true };

test("execute costs at most 75 tokens", () => {
  const [{ name, description, input }] = shell().tools;
  expect(countTokens(JSON.stringify({ name, description, parameters: input }))).toBeLessThanOrEqual(75);
});

test("a command reports progress, its output, and how it ended", async () => {
  const { use } = await toolbox(shell({ env: { TEAM: "pilots" } }), {
    ...bypass,
    project: folder({ a: "in project\n" }),
  });
  const { text, events } = await use("execute", { command: "cat a; echo $TEAM" });
  expect(text).toBe("in project\npilots\n");
  expect(
    events
      .filter(({ type }) => type === "tool_result_delta")
      .map(({ delta }) => delta)
      .join(""),
  ).toBe(text);
  expect(await use("execute", { command: "echo oops >&2; exit 7" })).toMatchObject({
    outcome: "fails",
    text: expect.stringMatching(/oops\n\[Exit code 7\]/),
  });
  expect((await use("execute", { command: "yes", timeout: 0.2 })).text).toMatch(/Timed out after 0.2 s/);
  expect((await use("execute", { command: `: ${"x".repeat(130_000)}` })).text).toMatch(/Write it to a file/);
});

test("the host's shell asks first, and an allow rule must cover the whole line", async () => {
  const { use } = await toolbox(shell(), { permissions: { allow: ["execute(echo *)"], deny: ["execute(touch *)"] } });
  const outcomes = {
    "echo a && echo 'b; ls' 2>&1": "runs",
    ls: "asks",
    "echo a; ls": "asks",
    "echo $(echo a)": "asks",
    "echo a > b": "asks",
    "echo $(env A=1 /usr/bin/touch x)": "fails",
  };
  for (const [command, outcome] of Object.entries(outcomes))
    expect((await use("execute", { command })).outcome, command).toBe(outcome);
});

test("a remote user gets no shell on the host, in any mode, unless it is allowed", async () => {
  const run = async (settings) => (await toolbox(shell(settings), bypass)).use("execute", { command: "true" }, remote);
  expect((await run({})).text).toMatch(/shell.allowHost/);
  expect((await run({ allowHost: true })).outcome).toBe("runs");
});

test("a remote client's own tool may be called execute", async () => {
  const { use } = await toolbox(shell(), bypass);
  expect((await use("execute", { sql: "select 1" }, { ...remote, tools: [{ name: "execute" }] })).outcome).toBe("asks");
});

test.skipIf(noBubblewrap)("a sandbox runs unasked, for a remote user too", async () => {
  const { use } = await toolbox(shell(), { sandbox: "bubblewrap" });
  expect((await use("execute", { command: "pwd" }, remote)).text).toBe("/workspace\n");
});

test("a remote user gets no shell on a machine that all rooms share, unless it is allowed", async () => {
  const sandbox = { kind: "command", prefix: ["env"] };
  const run = async (settings) =>
    (await toolbox(shell(settings), { sandbox })).use("execute", { command: ":" }, remote);
  expect((await run({})).text).toMatch(/all rooms share/);
  expect((await run({ allowHost: true })).outcome).toBe("runs");
});

test("a command runs in cwd, or not at all", async () => {
  const project = folder({ "-it's/货/a": "below\n", a: "top\n" });
  symlinkSync(folder(), join(project, "out"));
  const { use } = await toolbox(shell(), { ...bypass, project });
  const cat = async (cwd) => (await use("execute", { command: "cat a", cwd })).text;
  expect([await cat("-it's/货"), await cat(join(project, "-it's/货/")), await cat(".")]).toEqual([
    "below\n",
    "below\n",
    "top\n",
  ]);
  for (const cwd of ["..", "out", folder()]) expect(await cat(cwd)).toMatch(/outside/);
  for (const cwd of ["a", "missing"]) expect(await cat(cwd)).toMatch(/there is no folder/);

  expect((await (await toolbox(shell())).use("execute", { command: "ls", cwd: ".." })).outcome).toBe("fails");

  const stored = await toolbox(shell(), { ...bypass, filesystem: "store" });
  await stored.use("execute", { command: "mkdir empty" });
  expect((await stored.use("execute", { command: "pwd", cwd: "empty" })).text).toMatch(/\/empty\n$/);
});

test("long output is saved whole, or the model is told that it is not", async () => {
  const suite = (bytes) => ({ command: `p() { yes passed | head -c ${bytes}; }; p; echo FAIL; p; exit 1` });
  const { use, room } = await toolbox([shell(), eviction()], bypass);
  const { text } = await use("execute", suite(134_500));
  expect(await room.read(/read_file (\S+)/.exec(text)[1])).toContain("FAIL");
  expect(text).not.toMatch(/not saved/);
  expect((await use("execute", suite(600_000))).text).toMatch(/210005 characters .* are not saved/);

  const unsaved = (await (await toolbox(shell(), bypass)).use("execute", suite(134_500))).text;
  expect([unsaved.length, unsaved]).toEqual([96_000, expect.stringMatching(/is not saved/)]);
});

test("inheritEnv gives a local user's commands the process's variables, without its secrets", async () => {
  const passed = { JAVA_HOME: "/opt/java", SSH_AUTH_SOCK: "/run/agent", GIT_CONFIG_KEY_0: "a.b", TOKENIZERS_X: "1" };
  const key = "hidden-0123456789";
  const secrets = { DEEPSEEK_API_KEY: key, ALIAS: key, BELAY_STORE: "hidden", PGPASSWORD: "hidden", MINE: "hidden" };
  for (const pair of Object.entries({ ...passed, ...secrets, DB: "postgres://a:hidden@db/b" })) vi.stubEnv(...pair);
  onTestFinished(() => void vi.unstubAllEnvs());
  const { use } = await toolbox(shell({ inheritEnv: { except: ["MINE"] }, allowHost: true }), bypass);
  const command = `env | grep -E '=.*hidden|^(${Object.keys(passed).join("|")})=' | sort; :`;
  const lines = Object.entries(passed).map((pair) => `${pair.join("=")}\n`);
  expect((await use("execute", { command })).text).toBe(lines.sort().join(""));
  expect((await use("execute", { command }, remote)).text).toBe("[No output]");
});
