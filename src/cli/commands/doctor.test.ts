import { join } from "node:path";
import { expect, test } from "vitest";
import { belay, folder } from "../belay.fixture.ts";

test("doctor names each model whose window is only assumed, and takes a model's settings from belay.yaml", async () => {
  const yaml = `
model:
  - { model: "deepseek:deepseek-flash", apiKey: k, reasoning: off, cache: long, concurrency: 2, requestsPerMinute: 60 }
  - { model: "deepseek:next", apiKey: k, cache: false }
  - { model: "ollama:qwen3", contextWindow: 8000 }
`;
  const { stdout } = await belay(["doctor", "--json"], { cwd: folder({ "belay.yaml": yaml }) });
  const findings = JSON.parse(stdout).filter(({ detail }) => detail.includes("catalogue"));
  expect(findings).toMatchObject([{ status: "warn", detail: expect.stringMatching(/^deepseek:next .*128,000/) }]);
});

test("doctor starts the servers of a project's .mcp.json", async () => {
  const args = [join(import.meta.dirname, "../../plugins/mcp/port.fixture.mjs"), "stdio"];
  const mcpServers = { port: { type: "stdio", command: process.execPath, args }, gone: { command: "./gone" } };
  const yaml = "project: repo\nmcp: { project: true }\n";
  const cwd = folder({ "belay.yaml": yaml, "repo/.mcp.json": JSON.stringify({ mcpServers }) });
  const findings = JSON.parse((await belay(["doctor", "--json"], { cwd })).stdout);
  expect(findings.filter(({ check }) => check.endsWith("mcp"))).toMatchObject([
    { status: "fail", detail: expect.stringMatching(/^gone: .* was not found\. Fix/) },
    { status: "ok", detail: expect.stringMatching(/^port offers/) },
  ]);
});
