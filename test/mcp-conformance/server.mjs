// Serves an agent on loopback for the MCP conformance suite's server scenarios, and prints its address.
import { createReActAgent } from "../../dist/index.js";
import { createServer } from "../../dist/server.js";
import { scriptedModel } from "../../dist/testing.js";

const agent = await createReActAgent({ name: "support", model: scriptedModel(() => "Done.") });
const server = await createServer({ agents: [agent] });
const { url } = await server.listen({ port: Number(process.argv[2] ?? 0), host: "127.0.0.1" });
console.log(`${url}/v1/agents/support/mcp`);
