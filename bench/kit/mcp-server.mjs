// An MCP server with sessions, which keeps a stream open for each. It tells its parent the most that were open at once.
import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

const sessions = new Set();
let mostOpen = 0;

const server = createServer(async (request, response) => {
  const session = request.headers["mcp-session-id"] ?? randomUUID();
  if (request.method === "GET") return response.writeHead(200, { "content-type": "text/event-stream" }).flushHeaders();
  if (request.method === "DELETE") {
    sessions.delete(session);
    return response.end();
  }
  const { id, method, params } = await json(request);
  if (id === undefined) return response.writeHead(202).end();
  if (method === "initialize") mostOpen = Math.max(mostOpen, sessions.add(session).size);
  const serverInfo = { name: "desk", version: "1" };
  const result = {
    initialize: { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo },
    "tools/list": { tools: [{ name: "whoami", inputSchema: { type: "object" }, annotations: { readOnlyHint: true } }] },
    "tools/call": { content: [{ type: "text", text: request.headers.authorization.replace("Bearer ", "") }] },
  }[method];
  const answer = result ? { result } : { error: { code: -32601, message: "No such method" } };
  response.writeHead(200, { "content-type": "application/json", "mcp-session-id": session });
  response.end(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
});
server.listen(0, "127.0.0.1", () => process.send(`http://127.0.0.1:${server.address().port}/mcp`));
process.on("message", () => process.send(mostOpen));
process.on("disconnect", () => process.exit());
