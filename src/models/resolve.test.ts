import { expect, test } from "vitest";
import { ask, calling, result, user } from "./ask.fixture.ts";
import { endpointOf } from "./endpoint.ts";
import { PROVIDERS } from "./providers.ts";
import { checkModel, detectProvider, resolveModels } from "./resolve.ts";

test.each(Object.entries(PROVIDERS))("%s is found by its name, its key and its host", (name, provider) => {
  const [variable] = provider.keyVariables;
  const env = variable ? { [variable]: " key\n" } : {};
  expect(resolveModels(`${name}:a/b:c`, env)).toMatchObject([{ id: `${name}:a/b:c` }]);
  expect(endpointOf({ model: "m", baseURL: provider.baseURL }, env)).toMatchObject({
    vendor: name,
    wire: "chat-completions",
    apiKey: variable && "key",
  });
  if (!variable) return;
  expect(detectProvider(env)).toEqual({ model: `${name}:${provider.defaultModel}`, variable });
  expect(() => resolveModels(`${name}:m`, { [variable]: "" })).toThrow(variable);
});

test("a key from the environment goes to no server that was not named as its provider", () => {
  const env = { OPENAI_API_KEY: "k", DEEPSEEK_API_KEY: "k" };
  for (const baseURL of ["https://gateway.test/v1", "https://api.deepseek.com.test/v1", "http://api.deepseek.com/v1"]) {
    expect(endpointOf({ model: "m", baseURL }, env).apiKey).toBeUndefined();
  }
});

test.each([
  [undefined, "http://127.0.0.1:11434/v1"],
  ["0.0.0.0", "http://127.0.0.1:11434/v1"],
  ["gpu.test:8000", "http://gpu.test:8000/v1"],
  ["https://gpu.test/v1/", "https://gpu.test/v1"],
])("OLLAMA_HOST=%s means %s", (OLLAMA_HOST, url) => {
  expect(endpointOf({ provider: "ollama", model: "m" }, { OLLAMA_HOST }).baseURL.href).toBe(url);
});

test.each([
  ["deepsek:x", /did you mean deepseek/],
  ["constructor:x", /unknown provider/],
  ["gpt-4o", /provider:model/],
  ["ollama:", /names no model/],
  [[], /at least one/],
  [[["fake:fake"]], /model\[0\] must be/],
  [undefined, /is required/],
  [{ model: "m", baseURL: "localhost:8000" }, /baseURL must be an http/],
  [{ model: "m", baseUrl: "http://a.test" }, /did you mean baseURL/],
  [{ model: "groq:m", apiKey: "密钥" }, /apiKey holds a line break or a character outside ASCII/],
  [{ model: "fake:fake", headers: { "a b": "c" } }, /not a header's name/],
  [{ model: "fake:fake", extraBody: { messages: [] } }, /cannot be set/],
  [{ generate() {} }, /id is required/],
  [{ doStream() {}, specificationVersion: "v1" }, /v2 to v4/],
])("%j is refused", (spec, message) => {
  expect(() => resolveModels(spec, {})).toThrow(message);
});

test("every problem of a list is found at once", () => {
  const problems = checkModel({})(["xai:m", { model: "fake:fake", temperature: "hot", price: { input: 1 } }], []);
  expect(problems.map(({ path }) => path.join("."))).toEqual(["0", "1.temperature", "1.price.output"]);
});

test("the fake model calls the first read tool with the user's words, then says what it is", async () => {
  const properties = {
    vessel: { type: "string" },
    teu: { type: "integer", minimum: 5 },
    size: { $ref: "#/$defs/size" },
  };
  const parameters = { properties, required: ["vessel", "teu", "size"], $defs: { size: { enum: ["20GP", "40HQ"] } } };
  const tools = [
    { name: "book", parameters, effect: "write" },
    { name: "look", parameters, effect: "read" },
  ];
  const messages = [user("Where is MSC AURORA, with my 40HQ?"), user("Notes.", { reference: "memory" })];
  expect((await ask("fake:fake", { tools, messages })).toolCalls).toEqual([
    { name: "look", arguments: '{"vessel":"MSC AURORA","teu":40,"size":"40HQ"}' },
  ]);
  const answer = await ask("fake:fake", { tools, messages: [...messages, calling("a"), result("a", "V-2609A")] });
  expect(answer.streamed("text")).toMatch(/not a real model.*V-2609A/);
  expect((await ask("fake:fake", { tools, messages, toolChoice: "none" })).toolCalls).toBeUndefined();
});

test.each([
  ["Hello.", "list_files", "."],
  ["What is in docs/a.md?", "read_file", "docs/a.md"],
])("to %j the fake model answers with %s", async (words, name, path) => {
  const tools = ["read_file", "list_files"].map((name) => ({
    name,
    effect: "read",
    parameters: { required: ["path"] },
  }));
  const { toolCalls } = await ask("fake:fake", { tools, messages: [user(words)] });
  expect(toolCalls).toEqual([{ name, arguments: JSON.stringify({ path }) }]);
});
