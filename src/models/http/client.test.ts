import { once } from "node:events";
import { expect, onTestFinished, test, vi } from "vitest";
import { listen, mockProvider, streamOf } from "../../../test/mock-provider.ts";
import { ask, failureOf, image, user } from "../ask.fixture.ts";
import { resolveModels } from "../resolve.ts";

test("one connection serves call after call, however often the model is resolved", async () => {
  const mock = await mockProvider(["a", { status: 503 }, "b"]);
  await ask(mock.model);
  await failureOf(ask(mock.model));
  await ask(mock.model);
  expect(new Set(mock.heads.map(({ port }) => port)).size).toBe(1);
});

test("a kept connection that turns out to be dead costs no attempt", async () => {
  const used = new Set();
  const { url } = await listen((req, res) => {
    if (used.has(req.socket)) req.socket.resetAndDestroy();
    else res.end(streamOf({ text: `on ${used.add(req.socket).size}` }));
  });
  const model = { model: "m", baseURL: url };
  expect([(await ask(model)).text, (await ask(model)).text]).toEqual(["on 1", "on 2"]);
});

test("a broken connection and a missing server are worth another attempt", async () => {
  const mock = await mockProvider([{ text: "half", end: "reset" }]);
  expect((await failureOf(ask(mock.model))).kind).toBe("transient");
  mock.close();
  expect(await failureOf(ask(mock.model))).toMatchObject({
    kind: "transient",
    message: expect.stringContaining("ECONNREFUSED"),
  });
});

test("a reply is whole at its last event, even if the server keeps the response open", async () => {
  const mock = await mockProvider([{ raw: [streamOf({ text: "ok" })], end: "stall" }]);
  expect((await ask(mock.model)).text).toBe("ok");
});

test.each(["before", "during"])("an abort %s the response closes the connection", async (when) => {
  const stop = new AbortController();
  const abort = () => stop.abort(new Error("left"));
  let closed;
  const { url } = await listen((_, res) => {
    closed = once(res, "close");
    if (when === "before") abort();
    else res.write(streamOf({ text: "half", end: "stall" }));
  });
  await expect(ask({ model: "m", baseURL: url }, {}, { signal: stop.signal, onDelta: abort })).rejects.toThrow("left");
  await closed;
});

test.each([
  ["/", "/v1/chat/completions"],
  ["/chat/completions", "/v1/chat/completions"],
  ["?api-version=1", "/v1/chat/completions?api-version=1"],
])("a baseURL that ends in %s is understood", async (ending, path) => {
  const mock = await mockProvider(["ok"]);
  await ask({ model: "m", baseURL: mock.baseURL + ending, apiKey: "k", headers: { Authorization: "Mine" } });
  expect(mock.heads[0]).toMatchObject({ url: path, headers: { authorization: "Mine" } });
});

test("an error holds no secret, and says where the key came from", async () => {
  const message = `The latest key test and the token t0ps3cret are wrong ${"x".repeat(5000)}`;
  const settings = { provider: "groq", headers: { "X-Token": "Bearer t0ps3cret" } };
  const mock = await mockProvider([{ status: 401, error: { message } }], settings);
  const error = await failureOf(ask(mock.model, {}, { env: { GROQ_API_KEY: "test" } }));
  expect(error.message).toMatch(/latest key \[hidden\] and the token \[hidden\] .{0,600}GROQ_API_KEY\.$/);
});

test("calls that are refused a field at the same time are all sent again without it", async () => {
  const refusal = { status: 400, error: { message: "Unsupported parameter: temperature" } };
  const mock = await mockProvider((request) => ("temperature" in request ? refusal : "ok"), { temperature: 0 });
  const [model] = resolveModels(mock.model, {});
  const replies = await Promise.all([ask(model), ask(model), ask(model)]);
  expect(replies.map(({ text }) => text)).toEqual(["ok", "ok", "ok"]);
  expect(replies.flatMap(({ warnings }) => warnings)).toHaveLength(1);
});

test("the wait that a provider asks for is passed on", async () => {
  const mock = await mockProvider([{ status: 429, headers: { "retry-after": "90" } }]);
  expect(await failureOf(ask(mock.model))).toMatchObject({ kind: "transient", status: 429, retryAfterMs: 90_000 });
});

test("an error is about an image only if one was sent", async () => {
  const mock = await mockProvider(() => ({ status: 400, error: { message: "Invalid image" } }));
  expect((await failureOf(ask(mock.model))).kind).toBe("fatal");
  expect((await failureOf(ask(mock.model, { messages: [user([image])] }))).kind).toBe("image");
});

test("a field that the server does not take is left out, once, with a warning", async () => {
  const refusal = { status: 400, error: { message: "Unsupported parameter: 'temperature'" } };
  const mock = await mockProvider([refusal, "ok", refusal, refusal], { temperature: 0 });
  expect((await ask(mock.model)).warnings).toEqual([expect.stringContaining("temperature")]);
  expect((await failureOf(ask(mock.model))).kind).toBe("fatal");
  expect(mock.requests.map(({ temperature }) => temperature)).toEqual([0, undefined, 0, undefined]);
});

test("a prompt that Ollama cut earns a warning that names the setting", async () => {
  const mock = await mockProvider([4096, 9000].map((n) => ({ text: "ok", usage: { prompt_tokens: n } })));
  const long = () => ask({ ...mock.model, provider: "ollama" }, { messages: [user("word ".repeat(8000))] });
  expect((await long()).warnings).toEqual([expect.stringContaining("OLLAMA_CONTEXT_LENGTH")]);
  expect((await long()).warnings).toEqual([]);
});

function useProxy(variable, url) {
  for (const name of Object.keys(process.env)) if (/_proxy$/i.test(name)) vi.stubEnv(name, undefined);
  vi.stubEnv(variable, url);
  onTestFinished(() => vi.unstubAllEnvs());
}

test("HTTP_PROXY is used, but not for a model on this machine", async () => {
  const [proxy, local] = [await mockProvider(() => "by proxy"), await mockProvider(() => "direct")];
  useProxy("HTTP_PROXY", new URL(proxy.baseURL).origin.replace("//", "//ana:pw@"));
  const remote = { model: "m", baseURL: "http://models.test/v1" };
  expect([(await ask(remote)).text, (await ask(remote)).text]).toEqual(["by proxy", "by proxy"]);
  const head = {
    url: `${remote.baseURL}/chat/completions`,
    headers: { "proxy-authorization": `Basic ${btoa("ana:pw")}` },
  };
  expect(proxy.heads).toMatchObject([head, head]);
  expect((await ask(local.model)).text).toBe("direct");
});

test("a model that could not be set up for its first call is set up again for the next", async () => {
  const proxy = await mockProvider(() => "by proxy");
  const [model] = resolveModels({ model: "m", baseURL: "http://models.test/v1" }, {});
  useProxy("HTTP_PROXY", "not a URL");
  await expect(ask(model)).rejects.toThrow("HTTP_PROXY must be");
  useProxy("HTTP_PROXY", new URL(proxy.baseURL).origin);
  expect((await ask(model)).text).toBe("by proxy");
});

test("HTTPS_PROXY is asked for a tunnel, and is not shown the key", async () => {
  const proxy = await listen(() => {});
  let seen = "";
  proxy.server.on("connect", (req, socket) => {
    seen = JSON.stringify([req.url, req.headers]);
    socket.end("HTTP/1.1 502 Bad Gateway\r\ncontent-length: 0\r\n\r\n");
  });
  useProxy("HTTPS_PROXY", proxy.url);
  const model = { model: "m", baseURL: "https://models.test/v1", apiKey: "hunter2" };
  expect(await failureOf(ask(model))).toMatchObject({ status: 502 });
  expect([seen.includes("models.test:443"), seen.includes("hunter2")]).toEqual([true, false]);
});
