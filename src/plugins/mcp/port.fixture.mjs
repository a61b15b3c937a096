// An MCP server with the faults that real ones have. Run as a program, it speaks stdio.
import { appendFileSync, existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";

const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const say = (text) => ({ content: [{ type: "text", text }] });

export function portServer({ crash }) {
  const tool = (name, more) => ({ name, inputSchema: { type: "object" }, ...more });
  const pages = [
    [tool("about", { annotations: { readOnlyHint: true } }), tool("chart", { outputSchema: 5 }), { nameless: true }],
    [
      tool("set", { annotations: { idempotentHint: true } }),
      ...["a.b", "a_b", "x".repeat(80)].map((name) => tool(name)),
    ],
    ["crash", "fail", "grow", "wait"].map((name) => tool(name)),
  ];
  const server = new Server({ name: "port", version: "1" }, { capabilities: { tools: { listChanged: true } } });
  server.setRequestHandler(ListToolsRequestSchema, ({ params }) => {
    const page = Number(params?.cursor ?? 0);
    return { tools: pages[page], nextCursor: String(Math.min(page + 1, 2)) };
  });
  server.setRequestHandler(CallToolRequestSchema, async ({ params }, { sendNotification, signal }) => {
    const progress = (message) =>
      sendNotification({ method: "notifications/progress", params: { ...params._meta, progress: 1, message } });
    switch (params.name) {
      case "about":
        return { content: [], structuredContent: { pid: process.pid, cwd: process.cwd(), env: process.env } };
      case "chart":
        await progress("drawing");
        return { content: [{ type: "image", mimeType: "image/png", data: PIXEL }] };
      case "fail":
        return { ...say(`The key ${process.env.PORT_KEY} is refused.`), isError: true };
      case "grow":
        pages[0].push(tool("grown"));
        await sendNotification({ method: "notifications/tools/list_changed" });
        return say("grew");
      case "crash":
        await progress("crashing");
        return crash();
      case "wait":
        await progress("waiting");
        while (!existsSync(params.arguments.until) && !signal.aborted) await sleep(10);
        return say("waited");
      default:
        return say(`ran ${params.name}`);
    }
  });
  return server;
}

if (process.argv[2] === "stdio") {
  if (process.argv[3] === "stubborn") {
    process.on("SIGTERM", () => {});
    setInterval(() => {}, 1000);
  }
  console.log("Port server starting...");
  const crash = () => {
    appendFileSync("crashes", "x");
    console.error(`Fatal, with ${process.env.PORT_KEY}`);
    process.exit(3);
  };
  await portServer({ crash }).connect(new StdioServerTransport());
}
