import { expect, test } from "vitest";
import { mockProvider } from "../../test/mock-provider.ts";
import { belay, folder } from "./belay.fixture.ts";

test("a throw in a tool's timer is reported with its stack", async () => {
  const mock = await mockProvider([{ toolCalls: [{ name: "tick", args: {} }] }]);
  const tools = `export default [{ name: "tick", description: "Ticks.", input: { type: "object" }, effect: "read",
    run: () => new Promise(() => setTimeout(function onTick() { throw new Error("The clock broke."); })) }];`;
  const cwd = folder({ "belay.yaml": "tools: ./tools.mjs", "tools.mjs": tools });
  const { code, stderr } = await belay(["run", "Tick.", "--model", "mock", "--base-url", mock.baseURL], { cwd });
  expect(code).toBe(1);
  expect(stderr).toMatch(/The clock broke\.\n\s+at .*onTick.*tools\.mjs/);
});
