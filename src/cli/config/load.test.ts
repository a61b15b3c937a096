import { join } from "node:path";
import iconv from "iconv-lite";
import { expect, test } from "vitest";
import { belay, folder } from "../belay.fixture.ts";
import { loadConfig, type Purpose } from "./load.ts";

function load(yaml, { env = {}, flags = {}, files = {}, purpose = "serve" as Purpose } = {}) {
  const home = folder({ "belay.yaml": yaml, ...files });
  const loading = loadConfig({ words: [], values: { config: home, ...flags }, switches: new Set() }, purpose, env);
  const faults = () =>
    loading.then(
      () => [],
      ({ message }) => message.replaceAll(`${home}/`, "").split("\n  ").slice(1),
    );
  return { home, loading, faults };
}

test("a flag beats a variable, which beats the agent's own option, which beats the shared one", async () => {
  const yaml = `
maxIters: 1
concurrency: 1
leaseMs: "1000"
permissions: { deny: [execute] }
server: { port: 1, host: localhost }
agents:
  night-desk: { model: "fake:a", maxIters: 2, concurrency: 2, permissions: { mode: dontAsk }, tools: }`;
  const env = {
    BELAY_CONCURRENCY: "3",
    BELAY_MODEL: "fake:b",
    BELAY_SERVER_PORT: "0",
    BELAY_SERVER_MAX_BODY_BYTES: "99",
    BELAY_AGENTS_NIGHT_DESK_RETRY_ATTEMPTS: "7",
    BELAY_INSTRUCTIONS: "true",
    BELAY_SERVER_PROT: "1",
    BELAY_SERVER_SERVICE_HOST: "10.0.0.1",
  };
  const { agents, server, notices } = await load(yaml, { env, flags: { model: "fake:c" } }).loading;
  expect(server).toEqual({ host: "localhost", port: 0, maxBodyBytes: 99 });
  expect(agents).toMatchObject([
    {
      name: "night-desk",
      model: "fake:c",
      leaseMs: 1000,
      maxIters: 2,
      concurrency: 3,
      instructions: "true",
      retry: { attempts: 7 },
      permissions: { mode: "dontAsk", deny: ["execute"] },
    },
  ]);
  expect(notices).toEqual(["BELAY_SERVER_PROT names no setting, and is ignored."]);
});

test("the file's paths start at the file, and a flag's at the working folder", async () => {
  const yaml = "skills: { sources: [./more, 'git@example.com:a/b', { git: 'https://example.com/a', path: c }] }";
  const { home, loading } = load(yaml, { flags: { workspace: "here" } });
  expect((await loading).agents[0]).toMatchObject({
    store: join(home, ".belay/belay.db"),
    workspace: join(process.cwd(), "here"),
    skills: { sources: [join(home, "more"), "git@example.com:a/b", { path: "c" }] },
  });
});

test("every fault is listed once, with its place", async () => {
  const yaml = `stroe: x
server: { prot: 1 }
auth:
  apiKeys:
    - { key: "$secret:NO_SUCH_KEY", user: ana }
agents:
  a:
    maxIters: many
    tools: ./absent.ts
  b:
    middleware: ./single.js`;
  const files = { "single.js": "export default {};" };
  expect(await load(yaml, { files, env: { BELAY_SERVER_PORT: "high" } }).faults()).toEqual([
    "belay.yaml:1: stroe is not a known option; did you mean store?",
    "belay.yaml:2: server.prot is not a known option; did you mean port?",
    expect.stringMatching(/^belay.yaml:5: auth.apiKeys\[0\].key needs the secret NO_SUCH_KEY/),
    expect.stringMatching(/^belay.yaml:8: agents.a.maxIters must be a whole number/),
    "belay.yaml:9: agents.a.tools names absent.ts, which does not exist",
    expect.stringMatching(/^belay.yaml:11: agents.b.middleware .* must be a list/),
    expect.stringMatching(/^BELAY_SERVER_PORT: server.port must be/),
  ]);
});

test.each([
  ["auth:\n#  apiKeys: []", /^belay.yaml:1: auth lets no one in/],
  ["store: a\nmodel：fake:fake\nleaseMs: 1", /^belay.yaml:2: .*full-width/],
  ["store: a\nserver: { host: 0.0.0.0 }", /^belay.yaml:2: server.host .*loopback; set auth/],
  ["server:\n  cors: '*'", /^belay.yaml:2: server.cors .*set auth/],
  ["store: a\nstore: b", /^belay.yaml:2: .*unique/],
  ["server:\n\tport: 1", /^belay.yaml:2: Tabs/],
  ["store:\u00a0a\nleaseMs: 100", /^belay.yaml:1: .*no-break/],
  ["```yaml\nstore: a\n```", /^belay.yaml:1: .*Markdown fence/],
  ["agents: [a, b]", /^belay.yaml:1: agents.* must be/],
])("%j is refused", async (yaml, fault) => {
  expect((await load(yaml).faults())[0]).toMatch(fault);
});

test("secrets come from variables and files, and are never shown", async () => {
  const files = folder({ token: "from-a-file\r\n" });
  const env = { KEY: "$&hunter2", WORD: "swordfish", TOKEN_FILE: join(files, "token") };
  const yaml =
    "model: { model: m, baseURL: 'http://localhost/v1', apiKey: $secret:KEY, headers: { A: Bearer $secret:TOKEN } }";
  const { agents } = await load(yaml, { env }).loading;
  expect(agents[0].model).toMatchObject({ apiKey: "$&hunter2", headers: { A: "Bearer from-a-file" } });
  const [fault] = await load("maxIters: $secret:WORD", { env }).faults();
  expect([fault.includes("maxIters"), fault.includes("swordfish")]).toEqual([true, false]);
  expect((await load('auth: { apiKeys: [{ key: "hunter2 }]').faults()).join()).not.toContain("hunter2");
});

test("a command needs only its own agent's secrets and keys", async () => {
  const yaml = `auth: { apiKeys: [{ key: $secret:A, user: ana }] }
mcp: { servers: { search: { command: find } } }
agents: { a: { model: "fake:fake" }, b: { model: { model: "deepseek:x", apiKey: $secret:B } } }`;
  await expect(load(yaml, { purpose: "turns" }).loading).rejects.toThrow(
    "Say which agent with --agent. The agents are: a, b.",
  );
  expect(await load(yaml, { purpose: "turns", flags: { agent: "a" } }).faults()).toEqual([]);
  expect(await load(yaml, { purpose: "records", flags: { agent: "b" } }).faults()).toEqual([]);
  expect(await load(yaml, { purpose: "turns", flags: { agent: "b" } }).faults()).toEqual([
    expect.stringContaining("secret B"),
  ]);
});

test("an agent with no model takes the provider whose key is set, and says which", async () => {
  const { stdout, stderr } = await belay(["doctor"], { env: { DASHSCOPE_API_KEY: "sk-never-shown" } });
  expect(stdout).toMatch(/Using dashscope:\S+, because DASHSCOPE_API_KEY is set/);
  expect(stdout + stderr).not.toContain("sk-never-shown");
});

test.each(["gbk", "utf-16", "utf-16be", "utf-8"])("a file saved on Windows in %s is read", async (encoding) => {
  const bytes = iconv.encode("# 配置\r\ninstructions: |\r\n  你是货代助手。\r\n", encoding, {
    addBOM: encoding === "utf-8" || undefined,
  });
  expect((await load(bytes).loading).agents[0].instructions).toBe("你是货代助手。\n");
});

test("modules of every kind get this copy of the package, with nothing installed", async () => {
  const refuse = `import { BelayError } from "belay-harness";
    export default [{ onAgent() { throw new BelayError("invalid_input", "Not today."); } }];`;
  const cwd = folder({
    "belay.yaml": "tools: [a.cjs, b.mjs]\nmiddleware: c.ts",
    "a.cjs": 'module.exports = [{ name: "a", description: "A.", input: require("zod").object({}) }];',
    "b.mjs":
      'import { z } from "zod/v4"; import "belay-harness/testing"; import "belay-harness/plugins"; export default [{ name: "b", description: "B.", input: z.object({}) }];',
    "c.ts": refuse,
  });
  // Only the engine's own BelayError keeps its code, which makes the exit code 2.
  expect(await belay(["run", "hi", "--model", "fake:fake"], { cwd })).toEqual({
    code: 2,
    stdout: "",
    stderr: "belay: Not today.\n",
  });
});

test("embedding may name a module or take its key from a variable, and only a turn needs that key", async () => {
  const embeddingOf = async (yaml, options) => (await load(yaml, options).loading).agents[0].embedding;
  const files = { "embed.mjs": "export default () => [[1]];", "sdk.mjs": "export default { doEmbed() {} };" };
  expect(await embeddingOf("embedding: ./embed.mjs", { files })).toBeTypeOf("function");
  expect(await embeddingOf("embedding: ./sdk.mjs", { files })).toHaveProperty("doEmbed");
  const named = "embedding: openai:small";
  expect(await embeddingOf(named, { env: { BELAY_EMBEDDING_API_KEY: "k" } })).toEqual({
    provider: "openai",
    model: "small",
    apiKey: "k",
  });
  expect(await load(named).faults()).toEqual([expect.stringMatching(/embedding needs a key/)]);
  expect(await embeddingOf(named, { purpose: "records" })).toBeUndefined();
});

test("a model's server with no model names the variable that is missing", async () => {
  const { loading } = load("agents: { desk: {} }", { env: { BELAY_MODEL_BASE_URL: "http://127.0.0.1:1/v1" } });
  await expect(loading).rejects.toThrow("BELAY_MODEL_BASE_URL needs BELAY_MODEL");
});
