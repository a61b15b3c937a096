import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { expect, onTestFinished, test, vi } from "vitest";
import { listen } from "../../../test/mock-provider.ts";
import { checkEmbedding } from "./check.ts";
import { resolveEmbedding } from "./resolve.ts";

const texts = (count) => Array.from({ length: count }, (_, n) => "x".repeat(n + 1));
const byLength = (input) => input.map((text) => [text.length, 1]);

/** An `/embeddings` server. `refuse` may give a status and a message for a request. */
async function serve(refuse = (_body): [number, string] | undefined => undefined) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const body = await json(request);
    requests.push({ url: request.url, key: request.headers.authorization, ...(body as object) });
    const [status, message] = refuse(body) ?? [];
    if (status) return response.writeHead(status).end(JSON.stringify({ error: { message } }));
    const data = byLength(requests.at(-1).input).map((embedding, index) => ({ index, embedding }));
    response.end(JSON.stringify({ data: data.reverse(), usage: { prompt_tokens: 7 } }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return { requests, baseURL: `http://127.0.0.1:${(server.address() as { port: number }).port}/v1` };
}

function open(spec, env = {}) {
  const counted = [];
  const call = { signal: new AbortController().signal, countCall: (id, usage) => counted.push({ id, ...usage }) };
  const model = resolveEmbedding(spec, env);
  return { counted, embed: (input) => model.embed(input, call), vectorSpace: () => model.vectorSpace(call) };
}

test("a server gets batches, and each is counted with its cost", async () => {
  const { requests, baseURL } = await serve();
  const { embed, counted } = open({ model: "small", baseURL, apiKey: "k", dimensions: 2, price: { input: 1e6 } });
  expect(await embed(texts(40))).toEqual(byLength(texts(40)));
  expect(requests.map(({ input }) => input.length)).toEqual([32, 8]);
  expect(requests[0]).toMatchObject({ url: "/v1/embeddings", key: "Bearer k", model: "small", dimensions: 2 });
  expect(counted).toMatchObject(Array(2).fill({ id: "small", inputTokens: 7, costUsd: 7 }));
});

test("a model that could not be set up for its first call is set up again for the next", async () => {
  const proxy = await serve();
  const { embed } = open({ model: "small", baseURL: "http://models.test/v1" });
  onTestFinished(() => void vi.unstubAllEnvs());
  for (const name of ["http_proxy", "no_proxy", "NO_PROXY"]) vi.stubEnv(name, undefined);
  vi.stubEnv("HTTP_PROXY", "not a URL");
  await expect(embed(texts(1))).rejects.toThrow("HTTP_PROXY must be");
  vi.stubEnv("HTTP_PROXY", new URL(proxy.baseURL).origin);
  expect(await embed(texts(1))).toEqual(byLength(texts(1)));
});

test("provider:model takes its address from the provider, and DashScope gets ten texts at a time", async () => {
  const { requests, baseURL } = await serve();
  await open("ollama:bge-m3:567m", { OLLAMA_HOST: baseURL }).embed(texts(1));
  await open({ provider: "dashscope", model: "v4", baseURL }, { DASHSCOPE_API_KEY: "d" }).embed(texts(11));
  expect(requests.map(({ model, key, input }) => [model, key, input.length])).toEqual([
    ["bge-m3:567m", undefined, 1],
    ["v4", "Bearer d", 10],
    ["v4", "Bearer d", 1],
  ]);
});

test("an AI SDK model gets no more texts than it takes", async () => {
  const doEmbed = vi.fn(async ({ values }) => ({ embeddings: byLength(values), usage: { tokens: values.length } }));
  const model = { specificationVersion: "v3", provider: "p", modelId: "m", maxEmbeddingsPerCall: 2, doEmbed };
  const { embed, counted } = open(model);
  expect(await embed(texts(3))).toEqual(byLength(texts(3)));
  expect(counted.map(({ id, inputTokens }) => `${id} ${inputTokens}`)).toEqual(["p:m 2", "p:m 1"]);
});

test("an AI SDK model's error does not hold its key", async () => {
  const doEmbed = () => Promise.reject(Object.assign(new Error("t0ps3cret is wrong"), { statusCode: 401 }));
  const config = { headers: () => ({ Authorization: "Bearer t0ps3cret" }) };
  const { embed } = open({ specificationVersion: "v3", provider: "p", modelId: "m", config, doEmbed });
  await expect(embed(texts(1))).rejects.toThrow("HTTP 401: [hidden] is wrong");
});

test("a response that is cut short is asked for again", async () => {
  let requests = 0;
  const { url } = await listen((_request, response) => {
    if (++requests > 1) response.end(JSON.stringify({ data: [{ index: 0, embedding: [1, 1] }] }));
    else response.write('{"data":[', () => response.destroy());
  });
  expect(await open({ model: "small", baseURL: url }).embed(texts(1))).toEqual([[1, 1]]);
});

test("functions with the same source but other vectors do not share a vector space", async () => {
  const spaceOf = (vector) => open(async (input) => input.map(() => vector)).vectorSpace();
  const spaces = await Promise.all(
    [
      [1, 0],
      [1.0001, 0],
      [0, 1],
      [1, 0, 0],
    ].map(spaceOf),
  );
  expect(spaces[0]).toBe(spaces[1]);
  expect(new Set(spaces).size).toBe(3);
});

test("a batch or a text that the server finds too large is halved", async () => {
  const { baseURL } = await serve(({ input }) => {
    if (input.length > 2) return [400, "batch size is invalid, it should not be larger than 2"];
    return input.some((text) => text.length > 300) ? [500, "input is too large to process"] : undefined;
  });
  const vectors = await open({ model: "small", baseURL }).embed(["a", "b".repeat(1000), "cc"]);
  expect(vectors.map((vector) => vector[0])).toEqual([1, 250, 2]);
});

test("a passing failure is tried again, and a refused key is not shown", async () => {
  const failures: [number, string][] = [
    [401, "bad key secret-key-1"],
    [503, "busy"],
  ];
  const { baseURL } = await serve(() => failures.shift());
  const { embed } = open({ model: "small", baseURL, apiKey: "secret-key-1" });
  await expect(embed(["a"])).rejects.toThrow(/bad key \[hidden\].*Check the key/);
  expect(await embed(["a"])).toEqual([[1, 1]]);
});

test.each([[[]], [[[1], [1, 2]]], [[[1], [Number.NaN]]], [undefined]])(
  "the vectors %j are refused",
  async (vectors) => {
    await expect(open(() => vectors).embed(["a", "b"])).rejects.toThrow(/one list of numbers for each text/);
  },
);

test("a model that never answers times out", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => void vi.useRealTimers());
  const hang = () => new Promise(() => setImmediate(() => vi.advanceTimersByTime(60_000)));
  await expect(open(hang).embed(["a"])).rejects.toThrow(/within 60 seconds/);
});

test.each([
  ["deepseek:deepseek-flash", /no embedding models/],
  ["openai:text-embedding-3-small", /OPENAI_API_KEY/],
  ["bge-m3", /names no provider/],
  [{ model: "m", baseURL: "localhost" }, /http or https URL/],
  [{ model: "m", baseUrl: "http://localhost", provider: "ollama" }, /baseURL/],
  [{ doStream() {} }, /AI SDK embedding model/],
])("the option %j is refused", (value, message) => {
  expect(checkEmbedding({})(value, ["embedding"])).toMatchObject([{ message: expect.stringMatching(message) }]);
});
