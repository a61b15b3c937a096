import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { expect, test } from "vitest";
import { folder } from "../../../test/folder.ts";
import { toolbox } from "../../../test/toolbox.ts";
import { noBubblewrap } from "../../environments/back-ends.fixture.ts";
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
