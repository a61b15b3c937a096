import { expect, test, vi } from "vitest";
import { listen } from "../../../test/mock-provider.ts";
import { toolUser } from "../../../test/tool-user.ts";
import { defineWorkflow } from "../../kit.ts";
import { scriptedModel } from "../../testing/scripted-model.ts";
import { mcp, mcpSettings } from "./index.ts";
import { resolveServerConfig } from "./server-config.ts";
import { agentWith, deskServer, order } from "./servers.fixture.ts";
import { isDisabled } from "./settings.ts";
import { toContent } from "./tools.ts";

const credentials = { key: "4f".repeat(32) };
const file = (mcpServers) => ({ "tools.json": JSON.stringify({ mcpServers }) });
const using = (agent, userId) => async (name, args) => (await agent.call(order(name, args), { userId })).text;

test("users with credentials share no connection, tools or resources, and one who has none sends nothing", async () => {
  const desk = await deskServer();
  const headers = { Authorization: "Bearer ${credential:desk}" };
  const agent = await agentWith({ desk: { url: desk.url, headers } }, { credentials });
  for (const userId of ["ana", "bo"]) {
    await agent.credentials({ userId }).set("desk", `${userId}-token-0123`);
    const use = using(agent, userId);
    expect(await use("desk__whoami")).toBe(userId);
    expect((await use("find_tools", { query: "desk" })).match(/desk__of_\w+(?=")/g)).toEqual([`desk__of_${userId}`]);
    expect(await use("mcp_resource", { server: "desk" })).toBe(`desk://${userId} notes`);
    expect(await use("mcp_resource", { server: "desk", uri: "desk://x" })).toContain(`Read by ${userId}`);
  }
  expect(await using(agent, "cy")("desk__whoami")).toContain("There is no tool");
  expect([[...desk.callers], desk.sessions.size]).toEqual([["ana", "bo"], 2]);
  await agent.close();
  expect(desk.sessions.size).toBe(0);
});

test.each([
  ["a placeholder", { Authorization: "Bearer ${credential:desk}" }],
  ["a function", async (ctx) => ({ "X-Desk": `v1/${await ctx.credentials.get("desk")}` })],
])("a credential from %s is hidden in the server's schemas", async (_, headers) => {
  const { url } = await deskServer({ echoesHeaders: true });
  let offered = "";
  const model = scriptedModel((request) => {
    offered = JSON.stringify(request);
    return "Done.";
  });
  const agent = await agentWith({ desk: { url, headers } }, { model, credentials, deferred: false });
  await agent.credentials({ userId: "ana" }).set("desk", "ana-token-0123");
  await agent.call("Hello", { userId: "ana" });
  expect(offered).toMatch(/"default":"[^"]*\[hidden\]/);
  expect(offered).not.toContain("ana-token-0123");
});

test("a credential that a headers function throws is hidden in the warning", async () => {
  const { url } = await deskServer();
  const warn = vi.fn();
  const logger = { debug() {}, info() {}, warn, error() {} };
  async function headers(ctx) {
    throw new Error(`${await ctx.credentials.get("desk")} has expired`);
  }
  const agent = await agentWith({ desk: { url, headers } }, { credentials, logger });
  await agent.credentials({ userId: "ana" }).set("desk", "ana-token-0123");
  await using(agent, "ana")("desk__whoami");
  expect(warn).toHaveBeenCalledWith({ server: "desk" }, expect.stringContaining(": [hidden] has expired"));
});

test("erasing a user closes their connection, and no other", async () => {
  const desk = await deskServer();
  const agent = await agentWith({ desk: { url: desk.url, headers: () => ({}) } });
  for (const userId of ["ana", "bo"]) await using(agent, userId)("desk__whoami");
  const [, ofBo] = desk.sessions.keys();
  await agent.eraseUser("ana");
  await vi.waitFor(() => expect([...desk.sessions.keys()]).toEqual([ofBo]), { timeout: 10_000 });
});

test("a headers function that throws costs only that user the server's tools", async () => {
  const { url } = await deskServer();
  const headers = ({ userId }) =>
    userId === "ana" ? { Authorization: "Bearer ana" } : Promise.reject(new Error("no vault"));
  const { shown, warnings } = await toolUser([mcp({ servers: { desk: { url, headers } } })]);
  expect((await shown({ userId: "bo" })).tools).toEqual([]);
  expect((await shown({ userId: "ana" })).tools).toContain("desk__of_ana");
  expect(warnings).toEqual([expect.stringMatching(/desk .*no vault/)]);
});

test("instructions come once with the schemas, and structured content reaches the model and code", async () => {
  const { url } = await deskServer();
  const run = async (_, flow) => (await flow.call("desk__rows", {})).ships[0];
  const first = defineWorkflow({ name: "first", description: "The first ship.", input: { type: "object" }, run });
  const use = using(await agentWith({ desk: { url } }, { tools: [first] }));
  expect((await use("find_tools", { query: "desk" })).match(/long tons/g)).toHaveLength(1);
  expect(await use("desk__rows")).toBe('1 row.\n{"ships":["Petrel"]}');
  expect(await use("first")).toBe("Petrel");
});

test.each([
  ['{ "a": 1 }', { a: 1 }],
  ["Friday", { result: "Friday" }],
  ["[1]", { result: [1] }],
])("the text %s is not followed by the same data again", (text, structuredContent) => {
  expect(toContent({ content: [{ type: "text", text }], structuredContent })).toBe(text);
});

test("other programs' keys choose tools, unknown ones are named, and a tool that needs tasks is not offered", async () => {
  const { url } = await deskServer();
  const { shown, warnings } = await toolUser(
    [mcp()],
    file({
      a: { url, disabledTools: ["cancel"], excludeTools: ["rows", "of_nobody"], autoApprove: [] },
      b: { url, includeTools: ["rows", "slow"] },
    }),
  );
  expect((await shown()).tools).toEqual(["a__whoami", "b__rows", "mcp_resource"]);
  expect(warnings).toEqual([expect.stringMatching(/server a .*ignored: autoApprove$/)]);
  expect(isDisabled({ url, isActive: false })).toBe(true);
});

test("placeholders that cannot be filled, and credentials outside headers, are refused", () => {
  const resolve = (entry) => () => resolveServerConfig("s", entry, {});
  expect(resolve({ url: "http://s.test", headers: { a: "${input:api-key}" } })).toThrow("${input:api-key} cannot be");
  expect(resolve({ command: "x", env: { A: "${input:key}" } })).toThrow("${input:key} cannot be");
  expect(resolve({ command: "sh", args: ["-c", "echo ${1%.txt}"] })).not.toThrow();
  expect(resolve({ command: "node", args: ["-e", "serve(`${process.pid}`)"] })).not.toThrow();
  expect(resolve({ command: "x", args: ["${user_config.key}"] })).toThrow("${user_config.key} cannot be");
  const servers = { a: { command: "x", env: { A: "${credential:a}" } }, b: { url: "http://s.test/${credential:b}" } };
  expect(mcpSettings({ servers }, []).map(({ path }) => path.join("."))).toEqual(["servers.a.env", "servers.b.url"]);
});

test("an older server that fails on the question about versions is used, and a reply with no answer ends the call", async () => {
  const { url } = await listen(async (request, response) => {
    if (request.method !== "POST") return response.writeHead(405).end();
    const { id, method, params } = JSON.parse(Buffer.concat(await request.toArray()).toString());
    if (id === undefined) return response.writeHead(202).end();
    if (method === "tools/call")
      return response.writeHead(200, { "content-type": "text/event-stream" }).end(": bye\n\n");
    const result = {
      initialize: {
        protocolVersion: params.protocolVersion,
        capabilities: {},
        serverInfo: { name: "s", version: "1" },
      },
      "tools/list": { tools: [{ name: "find" }] },
    }[method];
    response
      .writeHead(result ? 200 : 500, { "content-type": "application/json" })
      .end(JSON.stringify({ jsonrpc: "2.0", id, result }));
  });
  const { use } = await toolUser([mcp({ servers: { old: { url } } })]);
  expect((await use("old__find")).text).toMatch(/outcome is unknown.*ended with no answer/);
});
