// Uses each bundled package once, since bundling can break what tests of the source do not see: threads, wasm, data
// files and `require`. try-install.mjs copies this file into a fresh install, beside the folder `documents`.
// Usage: node try-bundled-parts.mjs [the URL of an empty PostgreSQL database]
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { generateKeyPairSync, randomBytes, sign } from "node:crypto";
import { EventEmitter, once } from "node:events";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer as createHttpServer } from "node:http";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { after, test } from "node:test";
import { createA2aAgent, createHarnessAgent } from "belay-harness";
import { decodeText, readDocument } from "belay-harness/plugins";
import { createServer } from "belay-harness/server";
import { scriptedModel } from "belay-harness/testing";

const [postgresUrl] = process.argv.slice(2);
const DIST = new URL(".", import.meta.resolve("belay-harness"));
const BELAY = "node_modules/belay-harness/dist/bin.js";
const logger = { debug() {}, info() {}, warn() {}, error() {} };
const newFolder = () => mkdtempSync("trial-");
const keys = generateKeyPairSync("ed25519");

const PAGES = {
  "/page": ["text/html", "<title>Notice</title><article><p>The vessel <b>sails</b> on Friday.</p></article>"],
  "/api.yaml": [
    "application/yaml",
    "openapi: 3.1.0\ninfo: { title: Port, version: '1' }\npaths:\n  /berth:\n    get: { operationId: berth }\n",
  ],
  "/berth": ["application/json", '{"berth":"B7"}'],
  "/keys": ["application/json", JSON.stringify({ keys: [keys.publicKey.export({ format: "jwk" })] })],
};
const TELEGRAM_ANSWER = ["application/json", '{"ok":true,"result":{"id":42,"message_id":1,"username":"desk_bot"}}'];

/** Stands in for every other server. It emits each request under its path. */
const received = new EventEmitter();
const site = createHttpServer(async (request, response) => {
  received.emit(request.url, { headers: request.headers, body: await text(request) });
  const [type, body] = PAGES[request.url] ?? TELEGRAM_ANSWER;
  response.writeHead(200, { "content-type": type }).end(body);
}).listen(0, "127.0.0.1");
await once(site, "listening");
const siteUrl = `http://127.0.0.1:${site.address().port}`;
after(() => site.close().closeAllConnections());

async function startAgent(t, script, options = {}) {
  const defaults = { store: "memory", workspace: newFolder(), memory: false, permissions: { mode: "bypass" }, logger };
  const agent = await createHarnessAgent({ model: scriptedModel(script), ...defaults, ...options });
  t.after(() => agent.close());
  return agent;
}

/** What the model is shown after it calls one tool. */
async function callTool(t, name, args, options) {
  const repeatResult = ({ messages }) => JSON.stringify(messages.findLast(({ role }) => role === "tool"));
  const agent = await startAgent(t, [{ toolCalls: [{ name, args }] }, repeatResult], { deferred: false, ...options });
  return (await agent.call("Go.")).text;
}

/** Serves an agent that always says `**Served**`. */
async function serve(t, options) {
  const agents = [await startAgent(t, () => "**Served**")];
  const server = await createServer({ agents, logger, ...options });
  t.after(() => server.close());
  return (await server.listen({ port: 0, host: "127.0.0.1" })).url;
}

function startCommand(t, args, env = {}) {
  const child = spawn(process.execPath, [BELAY, ...args], {
    env: { ...process.env, ...env },
    stdio: ["pipe", "pipe", 2],
  });
  t.after(() => child.kill());
  return child;
}

for (const name of readdirSync("documents")) {
  test(`reads ${name}`, async () => {
    const { markdown } = await readDocument(readFileSync(join("documents", name)), { name });
    assert.match(markdown, /宁波港.*004417/s);
  });
}

test("decodes GBK", async () => {
  const bytes = Buffer.from("c4e3bac3a3accac0bde7a1a3d6d0bbaac8cbc3f1b9b2bacdb9fa", "hex");
  assert.match(JSON.stringify(await decodeText(bytes)), /你好，世界。中华人民共和国/);
});

test("web_fetch", async (t) => {
  const result = await callTool(t, "web_fetch", { url: `${siteUrl}/page` }, { web: { allowPrivate: ["127.0.0.1"] } });
  assert.match(result, /\*\*sails\*\*/);
});

test("code mode", async (t) => {
  assert.match(await callTool(t, "run_code", { code: "return 111111 * 7" }, { codeMode: true }), /777777/);
});

test("a command, and the files that it changed", async (t) => {
  const project = newFolder();
  writeFileSync(join(project, ".gitignore"), "*.log\n");
  const toolCalls = [{ name: "execute", args: { command: "echo a > kept.txt && echo b > ignored.log" } }];
  const agent = await startAgent(t, [{ toolCalls }, "Done."], { project, checkpoints: true });
  await agent.call("Go.", { sessionId: "s" });
  const changes = JSON.stringify(await agent.session({ sessionId: "s" }).changes());
  assert.match(changes, /kept\.txt/);
  assert.doesNotMatch(changes, /ignored\.log/);
});

test("OpenAPI", async (t) => {
  const servers = { port: { spec: `${siteUrl}/api.yaml`, baseURL: siteUrl } };
  assert.match(await callTool(t, "port__berth", {}, { openApi: { servers } }), /B7/);
});

test("a JSON Schema with a pattern", async (t) => {
  const input = { type: "object", properties: { id: { type: "string", pattern: "^[A-Z]{4}$" } } };
  const tools = [{ name: "track", description: "Tracks.", input, run: () => "Tracked." }];
  assert.match(await callTool(t, "track", { id: "MSCU" }, { tools }), /Tracked/);
  assert.doesNotMatch(await callTool(t, "track", { id: "12" }, { tools }), /Tracked/);
});

test("MCP, as server and as client", async (t) => {
  const servers = { desk: { url: `${await serve(t)}/v1/agents/agent/mcp` } };
  assert.match(await callTool(t, "desk__agent", { task: "Hello." }, { mcp: { servers } }), /Served/);
});

test("an MCP server that is a program", async (t) => {
  const program = `require("node:readline").createInterface(process.stdin).on("line", (line) => {
    const { id, method, params } = JSON.parse(line);
    const result = {
      initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "a", version: "1" } },
      "tools/list": { tools: [{ name: "ping", inputSchema: { type: "object" } }] },
      "tools/call": { content: [{ type: "text", text: "Pong." }] },
    }[method];
    const answer = result ? { result } : { error: { code: -32601, message: "No such method" } };
    if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
  })`;
  const servers = { desk: { command: process.execPath, args: ["-e", program] } };
  assert.match(await callTool(t, "desk__ping", {}, { mcp: { servers } }), /Pong/);
});

test("A2A, as server and as client", async (t) => {
  const remote = await createA2aAgent({ url: `${await serve(t)}/v1/agents/agent/a2a` });
  assert.equal((await remote.call("Hello.")).text, "**Served**");
});

test("a JWT and the metrics", async (t) => {
  const jwt = { jwksUrl: `${siteUrl}/keys`, issuer: "port", audience: "desk" };
  const url = await serve(t, { auth: { jwt }, metrics: { token: "metrics-token-of-the-trial" } });
  const signed = [{ alg: "EdDSA" }, { iss: "port", aud: "desk", sub: "ana", exp: Date.now() / 1000 + 600 }]
    .map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"))
    .join(".");
  const token = `${signed}.${sign(null, Buffer.from(signed), keys.privateKey).toString("base64url")}`;
  const get = (path, bearer) => fetch(url + path, { headers: { authorization: `Bearer ${bearer}` } });
  assert.equal((await get("/v1/models", token)).status, 200);
  assert.match(await (await get("/metrics", "metrics-token-of-the-trial")).text(), /^# TYPE belay_/m);
});

test("a channel", async (t) => {
  const desk = { kind: "telegram", token: "42:a", secret: "secret", baseURL: siteUrl, agent: "agent", allow: "*" };
  const url = await serve(t, { channels: { desk } });
  const sent = once(received, "/bot42:a/sendMessage");
  const message = { message_id: 1, chat: { id: 7, type: "private" }, from: { id: 7 }, text: "Hello." };
  const response = await fetch(`${url}/v1/channels/desk`, {
    method: "POST",
    headers: { "content-type": "application/json", "x-telegram-bot-api-secret-token": "secret" },
    body: JSON.stringify({ update_id: 1, message }),
  });
  assert.equal(response.status, 200);
  assert.match((await sent)[0].body, /<b>Served<\/b>/);
});

test("a notice", async (t) => {
  const notify = [
    { url: `${siteUrl}/notice`, secret: `whsec_${randomBytes(32).toString("base64")}`, on: ["agent_end"] },
  ];
  const sent = once(received, "/notice");
  await (await startAgent(t, ["Done."], { notify })).call("Go.");
  assert.match((await sent)[0].headers["webhook-signature"], /^v1,/);
});

test("ACP", async (t) => {
  const { stdin, stdout } = startCommand(t, ["acp", "--model", "fake:fake"]);
  stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id: 1, method: "initialize", params: { protocolVersion: 1 } })}\n`);
  const [line] = await once(createInterface(stdout), "line");
  assert.equal(JSON.parse(line).result.agentInfo.name, "belay");
});

test("belay.yaml with a tool in TypeScript, and traces", async (t) => {
  const config = join(newFolder(), "belay.yaml");
  mkdirSync(join(config, "../tools"));
  writeFileSync(config, 'agents:\n  desk: { model: "fake:fake", web: false, shell: false, tools: [./tools/a.ts] }\n');
  writeFileSync(
    join(config, "../tools/a.ts"),
    `import { defineTool } from "belay-harness";
import { z } from "zod";
export default [defineTool({ name: "a", description: "A.", input: z.object({}), readOnly: true, run: (): string => "A." })];`,
  );
  const exported = once(received, "/v1/traces");
  const env = { OTEL_EXPORTER_OTLP_ENDPOINT: siteUrl, OTEL_BSP_SCHEDULE_DELAY: "1", BELAY_SERVER_PORT: "0" };
  const { stdout } = startCommand(t, ["serve", "--config", config], env);
  const [url] = /http:\S+/.exec(await once(stdout, "data"));
  const response = await fetch(`${url}/v1/chat/completions`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ model: "desk", messages: [{ role: "user", content: "Hello." }] }),
  });
  assert.equal(response.status, 200);
  assert.match((await exported)[0].body, /gen_ai\./);
});

test("PostgreSQL, with a job", { skip: !postgresUrl && "PostgreSQL is not installed" }, async (t) => {
  const jobs = new EventEmitter();
  const plugin = { name: "trial", jobs: { note: async () => void jobs.emit("ran") } };
  const run = (_, ctx) => ctx.schedule({ name: "note", key: "a", delayMs: 0 });
  const tools = [{ name: "order", description: "Orders.", input: { type: "object" }, run }];
  const ran = once(jobs, "ran");
  await callTool(t, "order", {}, { store: postgresUrl, plugins: [plugin], tools });
  await ran;
});

// The rest, such as the terminal's chat and the other channels, must at least find all that they import.
test("every file of the build loads", async () => {
  const files = readdirSync(DIST).filter((name) => /-[\w-]{8}\.js$/.test(name));
  assert.ok(files.length > 50);
  for (const name of files) await import(new URL(name, DIST));
});
