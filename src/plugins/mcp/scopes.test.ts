import { createMcpHandler, Server } from "@modelcontextprotocol/server";
import { describe, expect, test } from "vitest";
import { bookTool, consent, KEY, REDIRECT_URL, startProvider } from "../../runtime/credentials/provider.fixture.ts";
import { agentWith, order, serveFetch } from "./servers.fixture.ts";

/** A server whose calls need the scope `pay`, as an MCP server and as a plain API. */
async function serveBank(provider, { grantsPay }) {
  const mcp = createMcpHandler(() => {
    const server = new Server({ name: "crm", version: "1" }, { capabilities: { tools: {} } });
    server.setRequestHandler("tools/list", () => ({ tools: [{ name: "pay", inputSchema: { type: "object" } }] }));
    server.setRequestHandler("tools/call", () => ({ content: [{ type: "text", text: "Paid" }] }));
    return server;
  });
  const refuse = (status, challenge) => Response.json("No", { status, headers: { "www-authenticate": challenge } });
  return serveFetch(async (request) => {
    const { origin, pathname } = new URL(request.url);
    if (pathname.startsWith("/.well-known"))
      return Response.json({ resource: origin, authorization_servers: [provider.url] });
    if (pathname === "/mcp" && !(await request.clone().text()).includes("tools/call")) return mcp.fetch(request);
    // The test signs in under the name of the scopes that the link asks for.
    const scopes = provider.access.get(request.headers.get("authorization")?.slice("Bearer ".length));
    if (!scopes) return refuse(401, 'Bearer scope="read"');
    if (!grantsPay || !scopes.includes("pay")) return refuse(403, 'Bearer error="insufficient_scope", scope="pay"');
    return pathname === "/mcp" ? mcp.fetch(request) : Response.json("Paid");
  });
}

const spec = { openapi: "3.1.0", paths: { "/pay": { post: { operationId: "pay" } } } };

describe.each([
  ["an MCP server", (url) => ({ mcp: { servers: { crm: { url: `${url}/mcp`, oauth: true } } } })],
  ["an OpenAPI server", (url) => ({ openApi: { servers: { crm: { spec, baseURL: url, oauth: true } } } })],
  ["a tool's own server", (url) => ({ tools: [{ ...bookTool({ url }), name: "crm__pay" }] })],
])("%s that wants one more scope", (_, optionsFor) => {
  test.each([
    [true, /^"?Paid/],
    [false, /No|scope/i],
  ])("has the user sign in once more, with both scopes (it is granted: %s)", async (grantsPay, result) => {
    const url = await serveBank(await startProvider(), { grantsPay });
    const credentials = { key: KEY, redirectUrl: REDIRECT_URL };
    const agent = await agentWith({}, { credentials, ...optionsFor(new URL(url).origin) });
    const session = agent.session({ userId: "ana", sessionId: "s" });
    const { turnId } = await session.submit(order("crm__pay"));
    for (const scope of ["read", "read pay"]) {
      const [{ args }] = (await session.wait(turnId)).pending;
      expect(new URL(args.url).searchParams.get("scope")).toBe(scope);
      await agent.finishSignIn((await consent(args.url, scope)).searchParams);
    }
    expect(await session.wait(turnId)).toMatchObject({ status: "completed", text: expect.stringMatching(result) });
  });
});
