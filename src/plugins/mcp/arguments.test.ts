import { randomUUID } from "node:crypto";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { listen } from "../../../test/mock-provider.ts";
import { toolUser } from "../../../test/tool-user.ts";
import { mcp } from "./index.ts";

const ID = "1873402291550617657";

test("an MCP tool's arguments are read as its schema means, and a long integer is never rounded", async () => {
  const received = [];
  const server = new McpServer({ name: "orders", version: "1" });
  const inputSchema = { order: z.string(), boxes: z.number(), note: z.string().optional() };
  server.registerTool("cancel", { inputSchema }, (args) => {
    received.push(args);
    return { content: [] };
  });
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: randomUUID });
  await server.connect(transport);
  onTestFinished(() => server.close());
  const { url } = await listen((request, response) => transport.handleRequest(request, response));
  const user = await toolUser([mcp()], { "tools.json": JSON.stringify({ mcpServers: { orders: { url } } }) });
  await expect.poll(async () => (await user.shown()).tools, { timeout: 60_000 }).toContain("orders__cancel");

  await user.use("orders__cancel", `{"order":${ID},"boxes":"3","note":null}`);
  const refused = await user.use("orders__cancel", `{"order":"A-1","boxes":${ID}}`);
  expect(refused.text).toContain("boxes: an integer beyond");
  expect(received).toEqual([{ order: ID, boxes: 3 }]);
});
