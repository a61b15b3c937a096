import { join } from "node:path";
import { createServer } from "belay-harness/server";
import { assertReplay, scriptedModel } from "belay-harness/testing";
import { expect, onTestFinished, test, vi } from "vitest";
import { ana, byHistory, call, collect, harness, workflow } from "../../../test/agents.ts";
import { folder } from "../../../test/folder.ts";
import { probeOpenApi } from "./index.ts";
import { agentWith, json, listen, specOf } from "./yard.fixture.ts";

const spec = specOf({
  "/boxes/{id}": { get: { operationId: "get" }, put: { operationId: "put" }, post: { operationId: "book" } },
});
const fileWith = (text) => join(folder({ spec: text }), "spec");

async function yardWith(answer?, settings = {}, options = {}) {
  const server = await listen(answer);
  return { ...server, ...(await agentWith({ yard: { spec, baseURL: server.url, ...settings } }, options)) };
}

test("operations with no id, or with ids that clash, each get a name", async () => {
  const paths = {
    "/a": { get: { operationId: "list.all" }, post: { operationId: "list_all" } },
    "/a/{id}": { get: {}, put: { operationId: "list_all" } },
  };
  const { use, seen } = await yardWith(undefined, { spec: specOf(paths) });
  await use("yard__list_all");
  await use("yard__list_all_2", { id: 1 });
  await use("yard__list_all_3");
  await use("yard__get_a_id", { id: 1 });
  expect(seen.map(({ line }) => line)).toEqual(["POST /a", "PUT /a/1", "GET /a", "GET /a/1"]);
});

test("a YAML file gives its first server, with that server's variables", async () => {
  const { url, seen } = await listen();
  const yaml = `\ufeffopenapi: 3.1.0\r
servers: [{ url: "${url}/{v}", variables: { v: { default: v2 } } }]\r
paths: { /堆场: { get: { operationId: list } } }\r\n`;
  const { use } = await agentWith({ yard: { spec: fileWith(yaml) } });
  expect((await use("yard__list")).content).toBe('{"ok":true}');
  expect(seen[0].line).toBe(`GET /v2/${encodeURI("堆场")}`);
});

test.each([
  ["{ openapi", /does not parse/],
  ["a:\n\tb: 1", /does not parse \(Tabs.*line 2/],
  ["<html>", /is a web page/],
  ["swagger: '2.0'", /Convert it to OpenAPI 3/],
  ["", /not an OpenAPI 3 document/],
  ["openapi: 3.0.0", /Set baseURL/],
])("the spec %j gives one warning, and the other servers work", async (text, cause) => {
  const servers = { bad: { spec: fileWith(text) }, yard: { spec, baseURL: (await listen()).url } };
  const { use, warnings } = await agentWith(servers);
  expect((await use("yard__get", { id: 1 })).isError).toBeFalsy();
  expect(warnings).toEqual([expect.stringMatching(cause)]);
  expect(await probeOpenApi({ servers })).toEqual([
    { status: "fail", detail: expect.stringContaining("server bad has no tools") },
    { status: "ok", detail: "yard offers 3 tools" },
  ]);
});

test("a document that could not be downloaded is tried again", async () => {
  let status = 503;
  const { url } = await listen((_, response) => json(response, spec, status));
  const { use, warnings } = await agentWith({ yard: { spec: `${url}/spec` } });
  expect((await use("yard__get", { id: 1 })).content).toMatch(/no tool named/);
  expect(warnings[0]).toMatch(/yard.*HTTP 503/);
  status = 200;
  await vi.waitFor(async () => expect((await use("yard__get", { id: 1 })).isError).toBeFalsy(), { timeout: 20_000 });
});

test("a remote $ref is not fetched, and it and a wrong include are reported", async () => {
  const { url, seen } = await listen();
  const remote = specOf({ "/": { get: { operationId: "list", parameters: [{ $ref: `${url}/p.json` }] } } });
  const findings = await probeOpenApi({
    servers: { yard: { spec: remote, baseURL: url, include: ["list", "lists"] } },
  });
  expect(findings.map(({ detail }) => detail).join()).toMatch(/1 tools.*Did you mean list\?.*p\.json.*bundle/);
  expect(seen).toEqual([]);
});

test("each user's headers are sent, hidden in the answer, and never replaced", async () => {
  vi.stubEnv("YARD_KEY", "shared-key-123");
  onTestFinished(() => vi.unstubAllEnvs());
  const headers = { Authorization: "Bearer ${credential:yard}", "X-Key": "${YARD_KEY}" };
  const echo = ({ headers }, response) => json(response, [headers.authorization, headers["x-key"]], 403);
  const { agent, use, seen } = await yardWith(echo, { headers }, { credentials: { key: "k".repeat(32) } });
  await agent.credentials({ userId: "ana" }).set("yard", "nightingale");
  const { content, isError } = await use("yard__get", { id: 1 });
  expect([content, isError]).toEqual(['yard__get failed: HTTP 403\n["[hidden]","[hidden]"]', true]);
  expect((await use("yard__get", { id: 1 }, "bo")).content).toMatch(/needs the credential "yard"/);
  expect(seen).toMatchObject([{ headers: { authorization: "Bearer nightingale", "x-key": "shared-key-123" } }]);
});

test("an argument does not fill in a header that the headers function leaves empty", async () => {
  const parameters = ["X-User", "X-Page"].map((name) => ({ name, in: "header" }));
  const spec = { openapi: "3.1.0", paths: { "/notes": { get: { operationId: "notes", parameters } } } };
  const headers = () => ({ "X-User": undefined });
  const { use, seen } = await yardWith((_, response) => json(response, []), { spec, headers });
  await use("yard__notes", { "X-User": "bo", "X-Page": "2" });
  expect(seen.map(({ headers }) => [headers["x-user"], headers["x-page"]])).toEqual([[undefined, "2"]]);
});

test("a redirect is followed within the origin, and not to another", async () => {
  const other = await listen();
  const redirect = ({ url }, response) =>
    response.writeHead(307, { location: url === "/moved" ? other.url : "/moved" }).end();
  const { use, seen } = await yardWith(redirect, { headers: { "X-Key": "secret-key" } });
  expect((await use("yard__book", { id: 1 })).content).toContain(`HTTP 307\nlocation: ${other.url}`);
  expect([seen.map(({ line }) => line), other.seen]).toEqual([["POST /boxes/1", "POST /moved"], []]);
});

test("a write whose answer was lost is not repeated unasked", async () => {
  const { url, seen } = await listen((request) => request.socket.destroy());
  const [put, book] = [call("yard__put", { id: 1 }), call("yard__book", { id: 1 })];
  const model = scriptedModel(byHistory([put, put, book, book, "Done."]));
  const agent = await harness({ model, openApi: { servers: { yard: { spec, baseURL: url } } } });
  await agent.call("Go.", ana);
  expect(await agent.session(ana).pending()).toMatchObject([{ kind: "uncertain" }]);
  expect(seen.map(({ line }) => line)).toEqual(["PUT /boxes/1", "PUT /boxes/1", "POST /boxes/1"]);
});

test("a server that is down is named, and the write is known not to have been sent", async () => {
  const { use, close } = await yardWith();
  await close();
  expect((await use("yard__book", { id: 1 })).content).toMatch(/server yard could not be reached.*nothing was sent/);
});

test("an endless answer is cut, and bytes are not shown", async () => {
  function answer({ url }, response) {
    if (url === "/boxes/bytes") return response.end(Buffer.from([0, 1, 2, 0, 0, 0, 0, 200, 0]));
    const writeMore = () => response.write("box ".repeat(100_000));
    response.on("drain", writeMore);
    writeMore();
  }
  const { use } = await yardWith(answer);
  expect((await use("yard__get", { id: "all" })).content).toContain("Only the first 5 MB");
  expect((await use("yard__get", { id: "bytes" })).content).toBe("[9 bytes of data: not shown]");
});

test("a workflow gets JSON as a value, and a replay sends nothing", async () => {
  const tools = [workflow("check", async (_, flow) => `ok is ${(await flow.call("yard__get", { id: 1 })).ok}`)];
  const { agent, use, seen, settings } = await yardWith(undefined, {}, { tools, workspace: folder() });
  await use("yard__book", { id: 1 });
  await assertReplay(await collect(agent.session(ana).export()), settings);
  expect(seen).toHaveLength(1);
  expect((await use("check")).content).toBe("ok is true");
});

test("Belay's own document gives tools that reach a Belay server", async () => {
  const served = await harness({ name: "desk", model: scriptedModel(["Hello."]) });
  await served.call("Hi.", { userId: "bo", sessionId: "宁波 7" });
  const server = await createServer({
    agents: [served],
    auth: { apiKeys: [{ key: "bo-key-0123456789", user: "bo" }] },
  });
  onTestFinished(() => server.close());
  const { url } = await server.listen({ port: 0, host: "127.0.0.1" });
  const headers = { Authorization: "Bearer bo-key-0123456789" };
  const { use, warnings } = await agentWith({ belay: { spec: `${url}/openapi.json`, headers } });
  expect((await use("belay__listSessions", { agent: "desk" })).content).toContain("宁波 7");
  expect(warnings).toEqual([]);
});
