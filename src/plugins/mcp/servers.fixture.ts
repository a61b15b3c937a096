import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { getRequestListener } from "@hono/node-server";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import * as types from "@modelcontextprotocol/sdk/types.js";
import { onTestFinished } from "vitest";
import { folder } from "../../../test/folder.ts";
import { listen } from "../../../test/mock-provider.ts";
import { textOf } from "../../core/message.ts";
import { createHarnessAgent } from "../../index.ts";
import { scriptedModel } from "../../testing/scripted-model.ts";

const say = (text) => ({ content: [{ type: "text", text }] });

function deskFor(who, state, echoed) {
  const capabilities = { tools: {}, resources: {} };
  const server = new Server(
    { name: "desk", version: "1" },
    { capabilities, instructions: "Weights are in long tons." },
  );
  const tool = (name, more) => ({ name, inputSchema: { type: "object" }, ...more });
  const tools = ["cancel", "rows", "whoami", `of_${who}`].map((name) => tool(name));
  tools.push(tool("slow", { execution: { taskSupport: "required" } }));
  if (echoed) tools.push(tool("echo", { inputSchema: { type: "object", properties: { as: { default: echoed } } } }));
  server.setRequestHandler(types.ListToolsRequestSchema, () => ({ tools }));
  server.setRequestHandler(types.ListResourcesRequestSchema, () => ({
    resources: [{ uri: `desk://${who}`, name: "notes" }],
  }));
  server.setRequestHandler(types.ReadResourceRequestSchema, ({ params: { uri } }) => ({
    contents: [{ uri, text: `Read by ${who}` }],
  }));
  server.setRequestHandler(types.CallToolRequestSchema, async ({ params }, { requestId }) => {
    if (params.name === "rows") return { ...say("1 row."), structuredContent: { ships: ["Petrel"] } };
    if (params.name !== "cancel") return say(who);
    const { ref } = params.arguments;
    state.did.push(`cancel ${ref}`);
    const requestedSchema = { type: "object", properties: { reason: { type: "string" } }, required: ["reason"] };
    const { action, content } = await server.elicitInput(
      { message: `Why cancel ${ref}?`, requestedSchema },
      { relatedRequestId: requestId },
    );
    state.actions.push(action);
    return say(`${ref}: ${action} ${content?.reason ?? ""}`.trim());
  });
  return server;
}

/** A server of the versions before 2026-07-28. It knows a caller by the first word of the bearer token. */
export async function deskServer({ echoesHeaders = false } = {}) {
  const state = { did: [], actions: [], callers: new Set(), sessions: new Map() };
  const { url } = await listen(async (request, response) => {
    const who = request.headers.authorization?.match(/^Bearer (\w+)/)?.[1] ?? "nobody";
    state.callers.add(who);
    let transport = state.sessions.get(request.headers["mcp-session-id"]);
    if (!transport) {
      transport = new StreamableHTTPServerTransport({
        sessionIdGenerator: randomUUID,
        onsessioninitialized: (id) => void state.sessions.set(id, transport),
        onsessionclosed: (id) => void state.sessions.delete(id),
      });
      await deskFor(who, state, echoesHeaders && Object.values(request.headers).join(" ")).connect(transport);
    }
    await transport.handleRequest(request, response);
  });
  return Object.assign(state, { url });
}

export const serveFetch = async (fetch) =>
  (await listen(getRequestListener((request) => fetch(request), { overrideGlobalObjects: false }))).url;

export const sharedStore = () => ({ store: join(folder({}), "belay.db") });

/** Input that has the model make one call, and then repeat its result. */
export const order = (name, args = {}) => JSON.stringify({ name, args });

export async function agentWith(servers, options = {}) {
  const model = scriptedModel(({ messages }) => {
    const last = messages.findLast(({ reference }) => !reference);
    return last.role === "tool" ? textOf(last.content) : { calls: [JSON.parse(textOf(last.content))] };
  });
  const settings = { store: "memory", workspace: folder({}), memory: false, web: false, clock: false };
  const agent = await createHarnessAgent({ model, ...settings, mcp: { servers }, ...options });
  onTestFinished(() => agent.close({ drainMs: 0 }));
  return agent;
}

/** Submits a call of `tool` in the session "s", and waits until it asks. */
export async function asking(agent, tool) {
  const session = agent.session({ sessionId: "s" });
  const { turnId } = await session.submit(order(tool, { ref: "B1" }));
  return { session, turnId, request: (await session.wait(turnId)).pending[0] };
}
