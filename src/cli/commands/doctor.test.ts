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
