import { expect, test } from "vitest";
import { modelAttributes } from "./attributes.ts";

test.each([
  ["qwen3:8b", undefined, "qwen3:8b"],
  ["qwen2.5:7b", undefined, "qwen2.5:7b"],
  ["mistral:7b", undefined, "mistral:7b"],
  ["ollama:qwen3:8b", "ollama", "qwen3:8b"],
  ["xai:grok-4.5", "x_ai", "grok-4.5"],
  ["openai.responses:gpt-5.4", "openai.responses", "gpt-5.4"],
])("%s is traced as the provider %s and the model %s", (id, provider, model) => {
  expect(modelAttributes(id)).toEqual({ "gen_ai.provider.name": provider, "gen_ai.request.model": model });
});
