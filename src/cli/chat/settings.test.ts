import { expect, test } from "vitest";
import { modelNamed } from "./settings.ts";

test("/model keeps the server for a bare name, and never gives its key to another provider", () => {
  const server = { baseURL: "http://127.0.0.1:1/v1", apiKey: "key" };
  const current = { ...server, model: "small", contextWindow: 8000 };
  expect(modelNamed("qwen3:8b", current)).toEqual({ ...server, model: "qwen3:8b" });
  expect(modelNamed("small", current)).toEqual(current);
  expect(modelNamed("openai:gpt-5", current)).toBe("openai:gpt-5");
  expect(modelNamed("large", "deepseek:small")).toEqual({ provider: "deepseek", model: "large" });
});
