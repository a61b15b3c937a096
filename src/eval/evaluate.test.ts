import { readdirSync } from "node:fs";
import { ModelError } from "belay-harness";
import { expect, onTestFinished, test, vi } from "vitest";
import { byHistory, call, firstInput, gate, never, said, tool } from "../../test/agents.ts";
import { folder } from "../../test/folder.ts";
import { parts } from "../react.ts";
import { caseProblems } from "./case-problems.ts";
import { outcomeOf } from "./evaluate.ts";
import { run } from "./run.fixture.ts";
import { signTest, wilson } from "./statistics.ts";

const asking = (...names) => ({ cases: names.map((name) => ({ name, input: name, expect: { text: "yes" } })) });
const firstRun = async (testCase, script, plan?) =>
  (await run({ cases: [{ name: "a", input: "go", ...testCase }] }, script, plan))[0].cases[0].runs[0];

test("the statistics give the known values", () => {
  const rounded = (pair) => pair.map((end) => Number(end.toFixed(4)));
  expect(rounded(wilson(0.8, 10))).toEqual([0.4902, 0.9433]);
  expect(rounded(wilson(1, 20))).toEqual([0.8389, 1]);
  expect(rounded([signTest(6, 0), signTest(2, 8), signTest(0, 0), signTest(1500, 1500)])).toEqual([
    0.0313, 0.1094, 1, 1,
  ]);
});

test("repeats do not narrow the interval, and tokens and cost add up", async () => {
  const script = (request) => ({
    text: firstInput(request) === "a" ? "YES" : "no",
    usage: { inputTokens: 90, outputTokens: 10 },
  });
  const [row] = await run(asking("a", "b"), script, { repeat: 3, price: { input: 1000, output: 1000 } });
  expect(row).toMatchObject({
    passed: 3,
    failed: 3,
    passRate: 0.5,
    interval: wilson(0.5, 2),
    usage: { inputTokens: 540 },
  });
  expect(row.perRun).toMatchObject({ tokens: 100, costUsd: expect.closeTo(0.1) });
  expect([0.5, 0.51].map((threshold) => outcomeOf([row], threshold))).toEqual(["passed", "failed"]);
});

test("a provider's failure is no wrong answer, wherever it happens", async () => {
  const down = new ModelError("transient", "503");
  const flakes = [down];
  const script = (request) => {
    const input = firstInput(request);
    if (input === "child")
      return byHistory([call("agent_spawn", { agent_id: "general", task: "down" }), "sorry"])(request);
    if (input === "flaky") return flakes.pop() ?? "no";
    return { down, long: new ModelError("overflow", "too long"), fine: "yes" }[input] ?? "no";
  };
  const [row] = await run(asking("fine", "down", "child", "flaky", "long"), script);
  expect(row.cases.map(({ runs }) => runs[0].verdict)).toEqual(["pass", "error", "error", "fail", "fail"]);
  expect(row).toMatchObject({ errors: 2, passRate: 1 / 3 });
  expect([0.2, 0.6, 0.7].map((threshold) => outcomeOf([row], threshold))).toEqual(["passed", "inconclusive", "failed"]);
});

test("a run that the provider hurt is left out whether it passed or not, so outages cannot raise the rate", async () => {
  const answers = ["yes", "no", "no"];
  const script = (request) => {
    if (firstInput(request) === "down") return new ModelError("transient", "503");
    return said(request, "tool").length ? answers.pop() : call("agent_spawn", { agent_id: "general", task: "down" });
  };
  const [row] = await run(asking("a"), script, { repeat: 3 });
  expect(answers).toEqual([]);
  expect(row).toMatchObject({ errors: 3, passRate: null });
  expect(outcomeOf([row], 1)).toBe("inconclusive");
});

test("a model that only writes malformed calls fails the case, and is not excused as an outage", async () => {
  const script = () => new ModelError("transient", "It cannot be read.", { correction: "malformed_call" });
  const [row] = await run(asking("a"), script);
  expect(row).toMatchObject({ failed: 1, errors: 0, passRate: 0 });
});

test("every kind of expectation can fail, and says how", async () => {
  const script = byHistory([
    call("look", { id: 1 }),
    call("nothing"),
    { ...call("final_answer", { n: [1] }), text: "Ａb 7" },
  ]);
  const base = {
    tools: [{ name: "look", description: "Look." }],
    files: { "a.txt": "one" },
    output: { type: "object" },
  };
  const good = {
    text: "aB",
    notText: "c",
    matches: "b \\d",
    calls: { name: "look", args: { id: 1 } },
    output: { n: [1] },
  };
  const files = { "a.txt": "one", "b.txt": false };
  expect((await firstRun({ ...base, expect: { ...good, files } }, script)).reasons).toEqual([]);
  const bad = {
    ...{ text: "z", notText: "ab", matches: "^7", notCalls: "look", output: { n: [] } },
    calls: [{ name: "look", args: { id: 2 } }, "nothing", "other"],
    files: { "a.txt": "two", "b.txt": true },
  };
  expect((await firstRun({ ...base, expect: bad }, script)).reasons).toEqual([
    'the answer "Ａb 7" lacks "z"',
    'the answer "Ａb 7" holds "ab"',
    'the answer "Ａb 7" does not match /^7/',
    'look was called with {"id":1}, not {"id":2}',
    "nothing was called, and failed",
    "other was not called",
    "look was called",
    'the output is {"n":[1]}, not {"n":[]}',
    'a.txt lacks "two"',
    "there is no file b.txt",
  ]);
});

test("an approval is denied unless the case grants it, and a run has a time limit", async () => {
  const plan = { options: { tools: [tool("pay", () => "paid", { approval: true })] } };
  const script = byHistory([call("pay"), "ok"]);
  expect((await firstRun({ expect: { calls: "pay" } }, script, plan)).verdict).toBe("fail");
  expect((await firstRun({ approve: "pay", expect: { calls: "pay" } }, script, plan)).verdict).toBe("pass");
  const slow = await firstRun({ timeout: 0.05, expect: { text: "x" } }, () => never);
  expect(slow).toMatchObject({ verdict: "fail", reasons: ["it took over 0.05 s"] });
});

test("runs go together, each with the definition and nothing else, and leave nothing", async () => {
  const workspace = folder({ "AGENTS.md": "Be kind.", "MEMORY.md": "- a secret" });
  const temporary = folder();
  vi.stubEnv("TMPDIR", temporary);
  onTestFinished(() => void vi.unstubAllEnvs());
  const together = gate();
  let waiting = 0;
  const script = async (request) => {
    if (++waiting === 2) together.open();
    await together.opened;
    const seen = [request.system, ...said(request)].join();
    return byHistory([call("list_files", { path: "." }), call("write_file", { path: "made.txt", content: "x" }), seen])(
      request,
    );
  };
  const cases = [
    { name: "a", input: "go", expect: { text: "Be kind.", notText: "a secret", files: { "made.txt": "x" } } },
  ];
  const [row] = await run({ cases }, script, { repeat: 3, options: { workspace, project: workspace } });
  expect(row.passed).toBe(3);
  expect([readdirSync(workspace).sort(), readdirSync(temporary)]).toEqual([["AGENTS.md", "MEMORY.md"], []]);
});

test("an ablation names the cases that it loses, and the tokens that it saves", async () => {
  const script = (request) => ({
    text: firstInput(request) === "b" || request.tools.some(({ name }) => name === "todo_write") ? "yes" : "no",
    usage: { inputTokens: request.tools.length },
  });
  const rows = await run(asking("a", "b"), script, { ablate: ["todos", "reflection"] });
  expect(rows.map(({ change }) => change)).toEqual([
    undefined,
    { passRate: -0.5, tokensPerRun: -1, worse: ["a"], better: [], p: 1 },
    { passRate: 0, tokensPerRun: 0, worse: [], better: [], p: 1 },
  ]);
  expect(outcomeOf(rows, 1)).toBe("passed");
});

test.each([
  [{ expect: undefined }, /could never fail/],
  [{ expect: {} }, /expects nothing/],
  [{ expect: { text: 1.5 } }, /put it in quotes/],
  [{ expect: { text: [] } }, /empty list/],
  [{ expect: { matches: "(" } }, /not a regular expression/],
  [{ expect: { output: 1 } }, /needs a JSON Schema/],
  [{ files: { "../x": "" } }, /inside the workspace/],
  [{ files: { "/etc/x": "" } }, /inside the workspace/],
  [{ agent: { store: "real.db" } }, /cannot be set/],
  [{ agent: { memroy: false } }, /did you mean memory/],
  [{ turns: [{ input: "x" }], expect: undefined }, /cannot go with turns/],
  [{ input: undefined }, /needs input/],
])("the case %j is refused", (change, words) => {
  const cases = [JSON.parse(JSON.stringify({ ...asking("a").cases[0], ...change }))];
  expect(caseProblems({ cases }, parts.checkModel)[0].message).toMatch(words);
});

test("a model keeps its settings in a trial", async () => {
  const answer = "Yes, the ship sails on Friday. ".repeat(1000);
  expect(await firstRun({ expect: { text: "Friday" } }, () => answer)).toMatchObject({ verdict: "pass" });
});
