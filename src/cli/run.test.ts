import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { mockProvider, wireText } from "../../test/mock-provider.ts";
import { belay, eventually, folder, PAY_TOOL, root, shell, startBelay } from "./belay.fixture.ts";
import { commands } from "./commands.ts";

const on = (mock) => ["--model", "mock", "--base-url", mock.baseURL];
const lastSaid = (request) => wireText(request.messages.at(-1).content);

test("the version and every command's help are printed", async () => {
  const { version } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
  expect(await belay(["--version"])).toEqual({ code: 0, stdout: `${version}\n`, stderr: "" });
  const { stdout } = await belay(["--help"]);
  for (const name of Object.keys(commands)) expect(stdout).toContain(`\n  ${name} `);
  expect(await belay(["run", "--help"])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("--base-url <url>"),
  });
});

test.each([
  [["rnu"], "Did you mean run?"],
  [["run", "hi", "--modle", "x"], "Did you mean --model?"],
  [["run", "hi", "--model"], "--model needs a value"],
  [["run", "hi", "--base-url", "http://localhost/v1"], "--base-url needs --model"],
  [["run", " "], "Give a task"],
  [["run", "hi", "--model", "deepseek:deepseek-flash"], "DEEPSEEK_API_KEY"],
  [["run", "hi", "--config", "absent.yaml"], "absent.yaml"],
])("wrong use exits 2 and says why: %j", async (args, why) => {
  const { code, stdout, stderr } = await belay(args);
  expect([code, stdout]).toEqual([2, ""]);
  expect(stderr).toContain(why);
  expect(stderr).not.toMatch(/\n\s+at /);
});

test("with no key it runs fake:fake, and says how to get a real model", async () => {
  const { code, stdout, stderr } = await belay(["run", "hello"]);
  expect([code, stdout]).toEqual([0, expect.stringContaining("not a real model")]);
  expect(stderr).toMatch(/fake:fake.*DEEPSEEK_API_KEY/);
});

test("on a named server, a prefix that is no provider is part of the model's name", async () => {
  const mock = await mockProvider(["Forty-two."]);
  const env = { BELAY_MODEL_API_KEY: "12345678" };
  const ran = await belay(["run", "Answer.", "--model", "qwen3:8b", "--base-url", mock.baseURL], { env });
  expect(ran).toEqual({ code: 0, stdout: "Forty-two.\n", stderr: "" });
  expect([mock.requests[0].model, mock.heads[0].headers.authorization]).toEqual(["qwen3:8b", "Bearer 12345678"]);
});

test("piped text follows the task, in any encoding, and an open input does not hold it up", async () => {
  const mock = await mockProvider(() => "ok");
  const cwd = folder({ "gbk.txt": Buffer.from("c9cfbaa3", "hex") });
  await shell(`cat gbk.txt | belay run Translate. ${on(mock).join(" ")}`, { cwd });
  await belay(["run", ...on(mock)], { input: "From a pipe.\n" });
  await belay(["run", "Alone.", ...on(mock)], { input: null });
  expect(mock.requests.map(lastSaid)).toEqual(["Translate.\n\n上海", "From a pipe.", "Alone."]);
});

test("--json prints events, and a failed turn exits 1", async () => {
  const mock = await mockProvider([{ status: 401 }]);
  const { code, stdout } = await belay(["run", "hi", "--json", ...on(mock)]);
  const events = stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect([code, events[0].type, events.at(-1).status]).toEqual([1, "agent_start", "failed"]);
});

test("the command printed with exit 3 answers the turn, whatever the ids hold", async () => {
  const mock = await mockProvider([{ calls: [{ name: "pay", args: { to: "港务局" } }] }, "Paid."]);
  const cwd = folder({ "my app/belay.yaml": "tools: ./tools.mjs", "my app/tools.mjs": PAY_TOOL });
  const ids = ["--session=-it's $(touch x) `y`", "--user", "安娜\t\x1b'\\"];
  const first = await belay(["run", "Pay.", "--config", "my app/belay.yaml", ...ids, ...on(mock)], { cwd });
  expect([first.code, first.stdout, existsSync(join(cwd, "my app/paid.txt"))]).toEqual([3, "", false]);
  const command = /^ +(belay sessions respond .*)$/m.exec(first.stderr)![1];
  expect(await shell(command, { cwd })).toMatchObject({ code: 0, stdout: "Paid.\n" });
  expect(await shell(command, { cwd })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("waits for no answer"),
  });
  expect(readFileSync(join(cwd, "my app/paid.txt"), "utf8")).toBe('{"to":"港务局"}');
});

test("Ctrl-C interrupts the turn, and --continue goes on from it", async () => {
  const mock = await mockProvider([{ text: "Let me", end: "stall" }, "Again."]);
  const cwd = folder();
  const running = startBelay(["run", "First.", ...on(mock)], { cwd });
  await eventually(() => expect(mock.requests).toHaveLength(1));
  running.child.kill("SIGINT");
  expect(await running.done).toEqual({ code: 130, stdout: "", stderr: "Interrupted.\n" });
  expect((await belay(["run", "Second.", "--continue", ...on(mock)], { cwd })).stdout).toBe("Again.\n");
  expect(JSON.stringify(mock.requests[1].messages)).toMatch(/First\..*Second\./);
});

test("a reader that leaves ends the command quietly", async () => {
  const mock = await mockProvider([{ text: "word ".repeat(50_000), end: "stall" }]);
  const ran = await shell(`belay run hi --json ${on(mock).join(" ")} | head -n 1; echo \${PIPESTATUS[0]}`);
  expect(ran).toMatchObject({ stdout: expect.stringMatching(/agent_start.*\n141\n$/), stderr: "" });
});

test("a model that gives no answer, twice, makes it exit 1", async () => {
  const mock = await mockProvider(() => ({ thinking: "There is nothing to say." }));
  const { code, stdout, stderr } = await belay(["run", "Any news?", ...on(mock)]);
  expect([code, stdout, mock.requests.length]).toEqual([1, "", 2]);
  expect(stderr).toContain("gave reasoning but no answer");
});
