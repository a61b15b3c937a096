// The client that the MCP conformance suite starts for each scenario: an agent whose model calls every tool of the
// server, and whose user signs in and answers whenever asked.

// Loaded first, so that a busy machine does not spend the turn's wait for the server on loading it.
import "@modelcontextprotocol/client";
import { scratchFolder } from "../../bench/kit/measure.mjs";
import { createReActAgent } from "../../dist/index.js";
import { mcp, workspace } from "../../dist/plugins.js";
import { createServer } from "../../dist/server.js";
import { scriptedModel } from "../../dist/testing.js";

const MAX_REQUESTS = 8;
const scenario = process.env.MCP_CONFORMANCE_SCENARIO;
const context = JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? "{}");
const client = context.client_id && { clientId: context.client_id, clientSecret: context.client_secret };
const oauth = scenario.startsWith("auth/") && (client || true);

function sampleOf({ properties = {}, required = [] }) {
  const samples = { number: 2, integer: 2, boolean: true, array: [], object: {} };
  return Object.fromEntries(required.map((name) => [name, samples[properties[name]?.type] ?? "text"]));
}

const called = new Set();
const model = scriptedModel(({ tools }) => {
  const planned = context.toolCalls?.map(({ name, arguments: args }) => ({ name: `suite__${name}`, args }));
  const offered = tools.filter(({ name }) => name.startsWith("suite__"));
  const calls = planned ?? offered.map(({ name, parameters }) => ({ name, args: sampleOf(parameters) }));
  const call = calls.find(({ name }) => !called.has(name));
  if (!call) return "Done.";
  called.add(call.name);
  return { calls: [call] };
});

const agent = await createReActAgent({
  model,
  maxIters: 50,
  // This address is never opened: the redirect to it is passed to `server`.
  credentials: { key: "4f".repeat(32), redirectUrl: "http://127.0.0.1/v1/oauth/callback" },
  plugins: [
    workspace({ workspace: scratchFolder() }),
    mcp({ servers: { suite: { url: process.argv.at(-1), oauth } } }),
  ],
});
const server = await createServer({ agents: [agent] });
const { url } = await server.listen({ port: 0, host: "127.0.0.1" });

async function signIn(address) {
  const redirect = new URL((await fetch(address, { redirect: "manual" })).headers.get("location"));
  return (await fetch(url + redirect.pathname + redirect.search)).ok;
}

const session = agent.session({ userId: "tester", sessionId: "suite" });
const { turnId } = await session.submit("Call every tool.");
for (let requests = 0; requests < MAX_REQUESTS; requests++) {
  const [request] = (await session.wait(turnId)).pending;
  if (!request) break;
  if (request.kind === "question") await session.respond(request.id, { result: sampleOf(request.args.schema) });
  else if (!(await signIn(request.args.url))) break;
}
for (const { role, name, content } of await session.transcript()) if (role === "tool") console.log(name, content);
await server.close();
await agent.close({ drainMs: 0 });
