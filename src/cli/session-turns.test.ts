import { expect, test } from "vitest";
import { belay, folder, PAY_TOOL } from "./belay.fixture.ts";

const CONFIG = "agents:\n  clerk:\n    model: fake:fake\n    tools: ./tools.mjs\n";

test("belay sessions runs a tool, and schedules, lists and cancels a turn", async () => {
  const cwd = folder({ "belay.yaml": CONFIG, "tools.mjs": PAY_TOOL });
  const sessions = (...args) => belay(["sessions", ...args], { cwd, env: { TZ: "Asia/Shanghai" } });
  const turnId = (await sessions("submit", "s1", "Renew.", "--at", "2900-01-31T09:00")).stdout.trim();
  expect((await sessions("scheduled", "s1")).stdout).toMatch(new RegExp(`${turnId} +2900-01-31T01:00:00.000Z +Renew.`));

  const run = await sessions("run", "s1", "pay", "--args", '{"usd":7}');
  expect([run.code, run.stderr]).toEqual([3, expect.stringContaining("--approve")]);
  expect((await sessions("respond", "s1", "--approve")).stdout).toContain("receipt 7");

  expect((await sessions("signal", "s1", "sailed", "--value", '"Aurora"')).stderr).toContain("signal is stored");
  expect((await sessions("signal", "s1", "sailed", "--value", "Aurora")).stderr).toContain("--value must be JSON");

  expect((await sessions("interrupt", "s1", turnId)).code).toBe(0);
  expect((await sessions("interrupt", "s1", turnId)).stderr).toContain("has no turn");
  const wrong = await sessions("submit", "s1", "Renew.", "--at", "Thursday");
  expect([wrong.code, wrong.stderr]).toEqual([2, expect.stringContaining("ISO date and time")]);
});
