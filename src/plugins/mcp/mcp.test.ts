import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { SSEServerTransport } from "@modelcontextprotocol/sdk/server/sse.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { folder } from "../../../test/folder.ts";
import { listen } from "../../../test/mock-provider.ts";
import { toolUser } from "../../../test/tool-user.ts";
import { mcp, mcpSettings, probeMcp } from "./index.ts";
import { portServer } from "./port.fixture.mjs";
import { resolveServerConfig } from "./server-config.ts";
import { toTools } from "./tools.ts";

const KEY = "port-key-123456";
const port = { command: process.execPath, args: [join(import.meta.dirname, "port.fixture.mjs"), "stdio"] };
const file = (mcpServers) => ({ "tools.json": JSON.stringify({ mcpServers }) });
const eventually = (probe) => expect.poll(probe, { timeout: 60_000 });

function isRunning(pid) {
  try {
    process.kill(pid, 0);
    // Where nothing reaps orphans, a dead one keeps its id.
    return process.platform !== "linux" || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

async function open(files, settings) {
  const user = await toolUser([mcp(settings)], files);
  await eventually(async () => (await user.shown()).tools).toContain("port__about");
  return { ...user, about: async () => JSON.parse((await user.use("port__about")).text) };
}

/** The port server over streamable HTTP at /mcp, and over SSE at /sse. */
async function remotePort() {
  const sessions = new Map();
  const state = { sessions, crashes: 0, keys: new Set() };
  const crash = () => {
    state.crashes++;
    http.server.closeAllConnections();
    sessions.clear();
    return new Promise(() => {});
  };
  const http = await listen(async (request, response) => {
    const url = new URL(request.url, http.url);
    state.keys.add(request.headers.authorization);
    const id = request.headers["mcp-session-id"] ?? url.searchParams.get("sessionId");
    if (id && !sessions.has(id)) return response.writeHead(404).end();
    if (url.pathname === "/messages") return sessions.get(id).handlePostMessage(request, response);
    if (id) return sessions.get(id).handleRequest(request, response);
    if (url.pathname === "/sse" && request.method !== "GET") return response.writeHead(405).end();
    const fresh = randomUUID();
    const transport =
      url.pathname === "/sse"
        ? new SSEServerTransport("/messages", response)
        : new StreamableHTTPServerTransport({ sessionIdGenerator: () => fresh });
    sessions.set(transport.sessionId ?? fresh, transport);
    await portServer({ crash }).connect(transport);
    await transport.handleRequest?.(request, response);
  });
  return Object.assign(state, { url: http.url });
}

afterEach(() => vi.unstubAllEnvs());

test("hints set the effect, and enableTools chooses", () => {
  const listed = [
    { name: "a", annotations: { readOnlyHint: true } },
    { name: "b", annotations: { idempotentHint: true } },
    { name: "c" },
    { name: "d" },
  ];
  const config = resolveServerConfig(
    "s",
    { transport: "stdio", command: "x", enableTools: ["a", "b", "c"], timeout: "PT1M30S", other: 1 },
    {},
  );
  expect(toTools("s", { tools: listed }, config, () => {})).toMatchObject(
    ["read", "idempotent", "write"].map((effect) => ({ effect, deferred: true, timeoutMs: 90_000 })),
  );
});

test("wrong settings are named", () => {
  const problems = mcpSettings({ servers: { a: { comand: "x" }, b: { url: "http://b.test", timeout: "soon" } } }, []);
  expect(problems.map(({ path }) => path.join("."))).toEqual(["servers.a.comand", "servers.a", "servers.b.timeout"]);
});

test("every page's tools run under usable names, with images, and a changed list is read again", async () => {
  const { shown, use } = await open({}, { servers: { port } });
  const { tools } = await shown();
  expect(tools).toHaveLength(10);
  expect((await use("port__a_b")).text).toBe("ran a_b");
  expect((await use("port__a_b_2")).text).toBe("ran a.b");
  expect((await use(tools.find((name) => name.length === 64))).text).toBe(`ran ${"x".repeat(80)}`);
  const events = [];
  expect((await use("port__chart", {}, {}, (event) => events.push(event))).content).toMatchObject([{ type: "image" }]);
  expect(events.filter(({ type }) => type === "tool_result_delta")).toMatchObject([{ delta: "drawing\n" }]);
  await use("port__grow");
  expect((await shown()).tools).toContain("port__grown");
});

test("a program gets only its own secrets, which stay out of errors; one that dies is not asked again", async () => {
  vi.stubEnv("HOST_SECRET", "host-only");
  vi.stubEnv("THE_KEY", KEY);
  const env = { PORT_KEY: "${THE_KEY}", LEVEL: "${UNSET_LEVEL:-2}" };
  const { about, use, root, warnings, agent } = await open(file({ port: { ...port, env } }));
  const first = await about();
  expect(first).toMatchObject({ cwd: root, env: { PORT_KEY: KEY, LEVEL: "2" } });
  expect(first.env).not.toHaveProperty("HOST_SECRET");
  expect(await use("port__fail")).toMatchObject({ isError: true, text: expect.stringContaining("key [hidden] is") });
  expect((await use("port__crash")).text).toMatch(/outcome is unknown.*code 3: Fatal, with \[hidden\]/);
  expect(readFileSync(join(root, "crashes"), "utf8")).toBe("x");
  expect(warnings.join()).not.toContain(KEY);
  const { pid } = await about();
  expect(pid).not.toBe(first.pid);
  await agent.close();
  expect(isRunning(pid)).toBe(false);
});

test("a changed file replaces the server, and a call in flight still ends well", async () => {
  const { about, use, root, write, shown } = await open(file({ port }));
  const old = await about();
  let progress;
  const waiting = use("port__wait", { until: join(root, "go") }, {}, (event) => {
    if (event.type === "tool_result_delta") progress = event.delta;
  });
  await eventually(() => progress).toBe("waiting\n");
  write(file({ port: { ...port, env: { ROUND: 2 } } }));
  await eventually(async () => (await shown()).tools).toContain("port__about");
  expect((await about()).env.ROUND).toBe("2");
  write({ go: "" });
  expect((await waiting).text).toBe("waited");
  await eventually(() => isRunning(old.pid)).toBe(false);
  write(file({ port: { ...port, disabled: true } }));
  expect((await shown()).tools).toEqual([]);
});

test("servers that are missing, silent or wrong are one warning each, and a room starts none", async () => {
  const servers = {
    gone: { command: "no-such-program" },
    silent: { command: process.execPath, args: ["-e", "process.stdin.resume()"], initializationTimeout: 0.2 },
    unset: { command: "x", env: { KEY: "${NOT_SET_ANYWHERE}" } },
    wrong: { args: "x" },
  };
  const { shown, warnings, agent } = await toolUser([mcp()], {
    ...file(servers),
    "users/ana/tools.json": file({ port })["tools.json"],
  });
  for (const _ of [1, 2]) expect((await shown({ userId: "ana" })).tools).toEqual([]);
  const reasons = [/no-such-program.*not found/, /within 0.2 s/, /NOT_SET_ANYWHERE is not set/, /args must be a list/];
  expect(warnings.toSorted()).toEqual(reasons.map((reason) => expect.stringMatching(reason)));
  const probes = await probeMcp(agent.workspace().shared, { servers: { yard: port } });
  expect(probes.map((probe) => probe.error ?? probe.tools.length)).toEqual([
    ...reasons.map((reason) => expect.stringMatching(reason)),
    10,
  ]);
});

test("a server that was down joins when it is up", async () => {
  const { shown, write } = await toolUser([mcp()], file({ port: { ...port, cwd: "later" } }));
  expect((await shown()).tools).toEqual([]);
  write({ "later/.keep": "" });
  await eventually(async () => (await shown()).tools).toContain("port__about");
});

test.each(["/mcp", "/sse"])(
  "at %s: headers go along, a lost call is not repeated, and the next reconnects",
  async (path) => {
    const remote = await remotePort();
    const { use } = await open(file({ port: { url: remote.url + path, headers: { Authorization: `Bearer ${KEY}` } } }));
    expect((await use("port__set")).text).toBe("ran set");
    expect((await use("port__crash")).text).toContain("outcome is unknown");
    expect(remote.crashes).toBe(1);
    expect((await use("port__set")).text).toBe("ran set");
    expect([...remote.keys]).toEqual([`Bearer ${KEY}`]);
  },
);

test("a session that the server has forgotten is opened again", async () => {
  const remote = await remotePort();
  const { use } = await open(file({ port: { type: "streamable-http", url: `${remote.url}/mcp` } }));
  remote.sessions.clear();
  expect((await use("port__set")).text).toBe("ran set");
});

test("a refusal that quotes the key is logged without it", async () => {
  const { url } = await listen((request, response) => response.writeHead(401).end(`Bad ${request.url} ${KEY}`));
  const entry = { url, headers: { Authorization: `Bearer ${KEY}` }, queryParams: { key: "query/key/123" } };
  const { shown, warnings } = await toolUser([mcp()], file({ port: entry }));
  await shown();
  expect(warnings).toEqual([expect.stringMatching(/HTTP 401: .*Bad \/\?key=\[hidden\] \[hidden\]$/)]);
});

test.each(["ends", "is killed"])("when the program %s without closing its agent, no server stays", async (how) => {
  const remote = await remotePort();
  const servers = {
    port: { ...port, args: [...port.args, "stubborn"] },
    http: { url: `${remote.url}/mcp` },
    sse: { url: `${remote.url}/sse` },
  };
  const dist = new URL("../../../dist/", import.meta.url);
  const program = `
    const { createHarnessAgent } = await import("${dist}index.js");
    const { scriptedModel } = await import("${dist}testing.js");
    const calls = ["http__set", "sse__set", "port__about"].map((name) => ({ name }));
    const model = scriptedModel(({ messages }) => (messages.at(-1).role === "tool" ? "Done." : { calls }));
    const agent = await createHarnessAgent({ model, store: "memory", memory: false, workspace: "." });
    const results = () => model.requests.at(-1).messages.slice(-3);
    // A server that is slow to start joins a later turn; one that never joins must fail the test, not hang it.
    for (let turns = 0; turns < 50; turns++) {
      await agent.call("Go.");
      if (!results().some(({ isError }) => isError)) break;
      await new Promise((go) => setTimeout(go, 200));
    }
    console.log(JSON.stringify(results().map(({ content }) => content)));
    ${how === "ends" ? "" : "setInterval(() => {}, 1000);"}`;
  const child = spawn(process.execPath, ["--input-type=module", "-e", program], {
    cwd: folder(file(servers)),
    stdio: ["ignore", "pipe", "inherit"],
  });
  onTestFinished(() => child.kill("SIGKILL"));
  const exited = once(child, "exit");
  const printed = await Promise.race([once(child.stdout, "data"), once(child, "close").then(() => "[]")]);
  const [overHttp, overSse, about] = JSON.parse(printed);
  expect([overHttp, overSse], "this runs dist/, so build first").toEqual(["ran set", "ran set"]);
  if (how === "is killed") child.kill("SIGKILL");
  expect(await exited).toEqual(how === "ends" ? [0, null] : [null, "SIGKILL"]);
  await eventually(() => isRunning(JSON.parse(about).pid)).toBe(false);
});

test("a project's .mcp.json counts only when asked for, as it was at boot, and its programs start in the project", async () => {
  const fixture = JSON.stringify(port.args[0]);
  const launcher = `process.argv.splice(1, 2, ${fixture}, "stdio"); await import(${fixture});`;
  const servers = (...names) =>
    JSON.stringify({
      mcpServers: Object.fromEntries(names.map((name) => [name, { command: process.execPath, args: ["server.mjs"] }])),
    });
  const project = folder({ ".mcp.json": servers("port"), "server.mjs": launcher });
  expect((await (await toolUser([mcp()], {}, { place: { project } })).shown()).tools).toEqual([]);

  const { shown, agent } = await toolUser([mcp({ project: true })], {}, { place: { project } });
  await agent.workspace().project.write(".mcp.json", servers("added"));
  await eventually(async () => (await shown()).tools).toContain("port__about");
  expect((await shown()).tools).not.toContain("added__about");
});

test("a .mcp.json that cannot be used gives a warning that names the cause", async () => {
  const warningsOf = async (project) =>
    (await toolUser([mcp({ project: true })], {}, { place: { project } })).warnings.join();
  expect(await warningsOf(folder({ ".mcp.json": "{\n  'a'" }))).toMatch(/\.mcp\.json, line 2/);
  expect(await warningsOf(folder({ ".mcp.json": '{ "servers": {} }' }))).toMatch(/mcpServers/);
  expect(await warningsOf(() => folder())).toMatch(/one folder/);
});
