import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { gate, never } from "../../test/agents.ts";
import { mockProvider } from "../../test/mock-provider.ts";
import { belay, folder, startBelay } from "./belay.fixture.ts";

const CASES = `cases:
  - { name: easy, input: easy, expect: { text: "yes" } }
  - { name: 难题, tags: zh, input: hard, expect: { text: "yes" } }
`;

async function evalOn(script, ...args) {
  const mock = await mockProvider(script);
  const cwd = folder({ "cases.yaml": CASES });
  const result = await belay(["eval", "cases.yaml", "--base-url", mock.baseURL, ...args], { cwd });
  expect(readdirSync(cwd)).toEqual(["cases.yaml"]);
  return result;
}
const byModel = ({ model, messages }) => (model === "strong" || messages.at(-1).content === "easy" ? "yes" : "no");

test("two models give a table, and the weaker one decides the exit code", async () => {
  const { code, stdout } = await evalOn(byModel, "--model", "strong,weak", "--repeat", "2");
  expect(stdout).toMatch(/难题 \(2 of 2\)\n +the answer "no" lacks "yes"/);
  expect(stdout).toMatch(/strong +100% +34.2%–100% +4\/4 +0 +110 /);
  expect(stdout).toMatch(/weak +50% +9.5%–90.5% +2\/4 /);
  expect(code).toBe(1);
});

test("--ablate gives a row for each capability, as JSON too", async () => {
  const { code, stdout } = await evalOn(byModel, "-m", "weak", "--only", "easy", "--ablate", "--json");
  const without = JSON.parse(stdout).results.map((row) => row.without);
  expect(without).toEqual(expect.arrayContaining([null, "memory", "skills", "files", "subagents", "deferred"]));
  expect(code).toBe(0);
});

test("a threshold can be met, and a refused key decides nothing", async () => {
  expect((await evalOn(byModel, "-m", "weak", "--threshold", "50%")).code).toBe(0);
  const { code, stdout } = await evalOn(() => ({ status: 401, error: { message: "bad key" } }), "-m", "weak");
  expect(stdout).toMatch(/provider failed.*bad key.*Inconclusive/s);
  expect(code).toBe(3);
});

test("every fault of the file is listed with its line", async () => {
  const cwd = folder({
    "c.yaml": "repeat: 0\ncases:\n  - name: a\n    input: x\n    expect:\n      txet: y\n  - name: a\n",
  });
  const { code, stderr } = await belay(["eval", "c.yaml"], { cwd });
  expect(stderr).toMatch(/5 faults:\n +c.yaml:1: repeat .*\n +c.yaml:6: .*did you mean text.*\n +c.yaml:7: /);
  expect(code).toBe(2);
});

test("Ctrl-C leaves no throwaway workspace", async () => {
  const asked = gate();
  const mock = await mockProvider(() => asked.open() ?? never);
  const [cwd, TMPDIR] = [folder({ "c.yaml": CASES }), folder()];
  const { child, done } = startBelay(["eval", "c.yaml", "-m", "m", "--base-url", mock.baseURL], {
    cwd,
    env: { TMPDIR },
  });
  await asked.opened;
  child.kill("SIGINT");
  expect((await done).code).toBe(130);
  expect(readdirSync(TMPDIR)).toEqual([]);
});
