import { once } from "node:events";
import { createServer as createHttpServer } from "node:http";
import { json } from "node:stream/consumers";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { trace } from "@opentelemetry/api";
import { asTool, createA2aAgent, defineWorkflow, telemetry } from "belay-harness";
import { createServer } from "belay-harness/server";
import { scriptedModel } from "belay-harness/testing";
import { expect, onTestFinished, test, vi } from "vitest";
import { ana, call, gate, harness, react, tool } from "../../../test/agents.ts";
import { registerSdk } from "./sdk.fixture.ts";

const traced = (options) => react({ name: "desk", plugins: [telemetry()], ...options });

test("each queued turn joins its own caller's trace, and one with no caller's span starts a trace", async () => {
  const { named } = registerSdk();
  const held = gate();
  const session = (await traced({ model: scriptedModel(() => held.opened.then(() => "Done.")) })).session(ana);
  const submitIn = (name) =>
    trace.getTracer("app").startActiveSpan(name, (span) => session.submit(name).then(() => span.spanContext().spanId));
  const callers = [await submitIn("first"), await submitIn("second")];
  const { turnId } = await session.submit("untraced");
  held.open();
  await session.wait(turnId);
  expect(named("invoke_agent desk").map((span) => span.parentSpanContext?.spanId)).toEqual([...callers, undefined]);
});

test("a workflow's steps and calls are spans below its own", async () => {
  const { paths, named } = registerSdk();
  async function run(_, flow) {
    await flow.step("book", () => "booked");
    await flow.call("look", {});
    await flow.step("pay", () => Promise.reject(new Error("No."))).catch(() => {});
  }
  const tools = [
    tool("look", () => "seen"),
    defineWorkflow({ name: "ship", description: "Ships.", input: { type: "object" }, run }),
  ];
  const session = (await traced({ model: scriptedModel([]), tools })).session(ana);
  await session.wait((await session.run("ship")).turnId);
  const ship = "invoke_agent desk > execute_tool ship";
  const inner = ["execute_tool look", "step book", "step pay"].map((name) => `${ship} > ${name}`);
  await vi.waitFor(() => expect(paths()).toEqual(["invoke_agent desk", ship, ...inner]));
  expect(named("step pay")[0].attributes["error.type"]).toBe("step_error");
});

test("an A2A agent's turn is below the call that asked it", async () => {
  const { paths } = registerSdk();
  const server = await createServer({ agents: [await traced({ name: "expert", model: scriptedModel(["Friday."]) })] });
  onTestFinished(() => server.close());
  const { url } = await server.listen({ port: 0, host: "127.0.0.1" });
  const expert = await createA2aAgent({ url: `${url}/v1/agents/expert/a2a` });
  const model = scriptedModel([call("expert", { task: "When?" }), "Done."]);
  await (await traced({ model, tools: [asTool(expert, { description: "Knows." })] })).call("When?");
  expect(paths()).toContain("invoke_agent desk > execute_tool expert > invoke_agent expert");
});

test("an MCP call names its span in _meta and in the header", async () => {
  const { spans } = registerSdk();
  const sent = [];
  const http = createHttpServer(async (request, response) => {
    if (request.method !== "POST") return response.writeHead(405).end();
    const server = new Server({ name: "port", version: "1" }, { capabilities: { tools: {} } });
    const tools = [{ name: "berth", inputSchema: { type: "object" }, annotations: { readOnlyHint: true } }];
    server.setRequestHandler(ListToolsRequestSchema, () => ({ tools }));
    server.setRequestHandler(CallToolRequestSchema, ({ params }) => {
      sent.push(params._meta.traceparent, request.headers.traceparent);
      return { content: [] };
    });
    const transport = new StreamableHTTPServerTransport({ enableJsonResponse: true });
    await server.connect(transport);
    await transport.handleRequest(request, response, await json(request));
  }).listen(0, "127.0.0.1");
  await once(http, "listening");
  onTestFinished(() => void http.close());
  const servers = { port: { url: `http://127.0.0.1:${http.address().port}/mcp` } };
  const model = scriptedModel([call("port__berth"), "Done."]);
  await (await harness({ model, memory: false, deferred: false, mcp: { servers } })).call("Which?");
  const { traceId, spanId } = spans()
    .find(({ name }) => name.startsWith("execute_tool"))
    .spanContext();
  expect(sent).toEqual(Array(2).fill(`00-${traceId}-${spanId}-01`));
});
