import { isRecord, type Tool, type ToolContext } from "../../kit.ts";
import type { Server } from "./server.ts";
import { RESOURCE_TOOL } from "./settings.ts";
import { toContent } from "./tools.ts";

const MAX_LISTED = 1000;
const MAX_PAGES = 100;
const INPUT = {
  type: "object",
  properties: { server: { type: "string" }, uri: { type: "string", description: "Leave it out to list." } },
  required: ["server"],
};

/** One line for each entry of a list, whose pages have them under `field`. */
async function listLines(server: Server, method: string, field: string, ctx: ToolContext): Promise<string[]> {
  const lines = new Set<string>();
  let params = {};
  for (let pages = 0; pages < MAX_PAGES && lines.size < MAX_LISTED; pages++) {
    const page = (await server.request({ method, params }, ctx, (result) => result)) as Record<string, unknown>;
    for (const { uri, uriTemplate, name, description } of [page[field]].flat().filter(isRecord)) {
      lines.add([uri ?? uriTemplate, name, description].filter(Boolean).join(" "));
    }
    if (!page.nextCursor) return [...lines];
    params = { cursor: page.nextCursor };
  }
  return [...lines, "…and more, which are not listed."];
}

async function listResources(server: Server, ctx: ToolContext): Promise<string> {
  const resources = await listLines(server, "resources/list", "resources", ctx);
  // Many servers have no templates, and answer with an error.
  const templates = await listLines(server, "resources/templates/list", "resourceTemplates", ctx).catch(() => []);
  const lines = templates.length ? [...resources, "Templates:", ...templates] : resources;
  return lines.join("\n") || "The server lists no resources.";
}

/** `names` are the servers whose resources this user may read. */
export function resourceTool(
  names: string[],
  serverNamed: (name: string) => Server,
): Tool<{ server: string; uri?: string }> {
  return {
    name: RESOURCE_TOOL,
    description: `Read a resource of an MCP server, or list them. Servers: ${names.join(", ")}`,
    input: INPUT,
    strict: true,
    effect: "read",
    deferred: true,
    timeoutMs: Math.max(...names.map((name) => serverNamed(name).callTimeoutMs)),
    run({ server: name, uri }, ctx) {
      if (!names.includes(name)) throw new Error(`The servers with resources are: ${names.join(", ")}.`);
      const server = serverNamed(name);
      if (!uri) return listResources(server, ctx);
      return server.request({ method: "resources/read", params: { uri } }, ctx, ({ contents = [] }) =>
        toContent({ content: [contents].flat().map((resource) => ({ type: "resource", resource })) }),
      );
    },
  };
}
