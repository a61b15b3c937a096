import { fileURLToPath } from "node:url";
import { Hono } from "hono";
import { type Agent, isBelayAgent } from "../core/agent.ts";
import { HttpError } from "../http/errors.ts";
import { clip } from "../lib/text.ts";
import type { Protocols } from "../protocols/index.ts";
import type { Backlog } from "./backlog.ts";
import { consoleFiles } from "./console.ts";
import type { Access, Gate, Serve } from "./gate.ts";
import type { Metrics } from "./metrics.ts";
import { operations } from "./operations.ts";
import { packageRoot } from "./package-root.ts";
import { protocolApi } from "./protocol-api.ts";
import { AGENT_PATH, routes } from "./routes/index.ts";
import { sessionApi } from "./session-api.ts";
import type { Settings } from "./settings.ts";
import type { Traffic } from "./traffic.ts";

interface Dependencies {
  agents: Agent[];
  settings: Settings;
  authenticated: boolean;
  gate: Gate;
  traffic: Traffic;
  backlog: Backlog;
  protocols: Protocols;
  metrics: Metrics | undefined;
}

/** Left encoded, so that an id may hold any character and is decoded exactly once. */
const pathOf = ({ url }: Request) => url.slice(url.indexOf("/", url.indexOf("//") + 2)).split(/[?#]/, 1)[0]!;

/** Hono's patterns for a path as OpenAPI writes it. A `{path}` at the end may be empty. */
function patternsOf(path: string): string[] {
  const pattern = path.replace(/\{(\w+)\}/g, ":$1");
  if (!pattern.endsWith("/:path")) return [pattern];
  const folder = pattern.slice(0, -"/:path".length);
  return [`${pattern}{.+}`, `${folder}/`, folder];
}

/** The table of every path that the server answers. */
export function createApp(dependencies: Dependencies): Hono {
  const { agents, settings, gate } = dependencies;
  const app = new Hono({ getPath: pathOf });
  const methodsByPath = new Map<string, string[]>();

  function mount(method: string, path: string, access: Access, serve: Serve): void {
    app.on(method, patternsOf(path), gate(path, access, serve));
    if (method !== "ALL") methodsByPath.set(path, [...(methodsByPath.get(path) ?? []), method]);
  }

  const operatorRoutes = operations({ ...dependencies, agents: agents.filter(isBelayAgent) });
  for (const [path, serve] of Object.entries(operatorRoutes)) mount("GET", path, "public", serve);

  const sessions = sessionApi(dependencies);
  mount("GET", "/v1/agents", "token", sessions.listAgents);
  for (const route of routes) mount(route.method, AGENT_PATH + route.path, "user", sessions.serve(route));

  const { card, mounts } = protocolApi(dependencies);
  mount("GET", card.path, "public", card.serve);
  for (const [path, access, serve] of mounts) mount("ALL", path, access, serve);

  for (const [path, methods] of methodsByPath) {
    const allow = methods.join(", ");
    mount("ALL", path, "public", async ({ request }) => {
      throw new HttpError("method_not_allowed", `${path} takes ${allow}, not ${request.method}.`, {
        headers: { allow },
      });
    });
  }

  const page = settings.console ? consoleFiles(fileURLToPath(new URL("dist/console", packageRoot()))) : undefined;
  const otherwise: Serve = async ({ request, path }) => {
    const found = ["GET", "HEAD"].includes(request.method) && (await page?.(request, path));
    if (found) return found;
    throw new HttpError(
      "not_found",
      `There is no route ${request.method} ${clip(path, 200)}. /openapi.json lists them.`,
    );
  };
  app.notFound(gate("other", "public", otherwise));
  return app;
}
