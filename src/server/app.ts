import { fileURLToPath } from "node:url";
import { Hono } from "hono";
import type { Channels } from "../channels/index.ts";
import { type Agent, isBelayAgent } from "../core/agent.ts";
import { OAUTH_CALLBACK_PATH } from "../core/credentials.ts";
import { HttpError } from "../http/errors.ts";
import { clip } from "../lib/text.ts";
import { traceContext } from "../lib/trace-context.ts";
import type { Protocols } from "../protocols/index.ts";
import type { ByteLimit } from "./byte-limit.ts";
import { CALLBACK_PATH, callbackHandler } from "./callback-route.ts";
import { CHANNEL_PATH, channelHandler } from "./channel-route.ts";
import { consoleFiles } from "./console.ts";
import { DOWNLOAD_PATH, downloadHandler } from "./download-route.ts";
import type { Metrics } from "./metrics.ts";
import type { Access, Handler, Middleware } from "./middleware.ts";
import { createOperatorRoutes } from "./operator-routes.ts";
import { packageRoot } from "./package-root.ts";
import { createProtocolRoutes } from "./protocol-routes.ts";
import type { RequestTracker } from "./request-tracker.ts";
import { AGENT_PATH, routes } from "./routes/index.ts";
import { createSessionApi } from "./session-api.ts";
import type { Settings } from "./settings.ts";
import { signInResponse } from "./sign-in-route.ts";
import type { TurnLimit } from "./turn-limit.ts";

interface Dependencies {
  agents: Agent[];
  settings: Settings;
  authenticated: boolean;
  withMiddleware: Middleware;
  tracker: RequestTracker;
  turnLimit: TurnLimit;
  byteLimit: ByteLimit;
  protocols: Protocols;
  metrics: Metrics | undefined;
  channels: Channels | undefined;
}

/** The path is left percent-encoded, so that an id may hold any character and is decoded exactly once. */
function pathOf({ url }: Request): string {
  const hostStart = url.indexOf("//") + 2;
  const pathAndQuery = url.slice(url.indexOf("/", hostStart));
  return pathAndQuery.split(/[?#]/, 1)[0]!;
}

/** Hono's patterns for a path as OpenAPI writes it. A `{path}` at the end may be empty. */
function patternsOf(path: string): string[] {
  const pattern = path.replace(/\{(\w+)\}/g, ":$1");
  if (!pattern.endsWith("/:path")) return [pattern];
  const folder = pattern.slice(0, -"/:path".length);
  return [`${pattern}{.+}`, `${folder}/`, folder];
}

/** Registers every route of the server. */
export function createApp(dependencies: Dependencies): Hono {
  const { agents, settings, withMiddleware } = dependencies;
  const app = new Hono({ getPath: pathOf });
  const methodsByPath = new Map<string, string[]>();

  function mount(method: string, path: string, access: Access, handler: Handler): void {
    const traced: Handler = (context) =>
      traceContext.follow(context.request.headers.get("traceparent"), () => handler(context));
    app.on(method, patternsOf(path), withMiddleware(path, access, traced));
    if (method !== "ALL") methodsByPath.set(path, [...(methodsByPath.get(path) ?? []), method]);
  }

  const operatorRoutes = createOperatorRoutes({ ...dependencies, agents: agents.filter(isBelayAgent) });
  for (const [path, handler] of Object.entries(operatorRoutes)) mount("GET", path, "public", handler);

  const sessions = createSessionApi(dependencies);
  mount("GET", "/v1/agents", "token", sessions.listAgents);
  for (const route of routes) mount(route.method, AGENT_PATH + route.path, "user", sessions.handlerFor(route));
  mount("POST", CALLBACK_PATH, "public", callbackHandler(agents, settings));
  mount("POST", CHANNEL_PATH, "public", channelHandler(dependencies.channels));
  mount("GET", OAUTH_CALLBACK_PATH, "public", ({ request }) => signInResponse(agents.filter(isBelayAgent), request));
  mount("GET", DOWNLOAD_PATH, "public", downloadHandler(agents, settings));

  const { card, mounts } = createProtocolRoutes(dependencies);
  mount("GET", card.path, "public", card.handler);
  for (const [path, access, handler] of mounts) mount("ALL", path, access, handler);

  for (const [path, methods] of methodsByPath) {
    const allow = methods.join(", ");
    mount("ALL", path, "public", async ({ request }) => {
      throw new HttpError("method_not_allowed", `${path} takes ${allow}, not ${request.method}.`, {
        headers: { allow },
      });
    });
  }

  const serveConsole = settings.console
    ? consoleFiles(fileURLToPath(new URL("dist/console", packageRoot())))
    : undefined;
  const fallback: Handler = async ({ request, path }) => {
    const found = ["GET", "HEAD"].includes(request.method) && (await serveConsole?.(request, path));
    if (found) return found;
    throw new HttpError(
      "not_found",
      `There is no route ${request.method} ${clip(path, 200)}. /openapi.json lists them.`,
    );
  };
  app.notFound(withMiddleware("other", "public", fallback));
  return app;
}
