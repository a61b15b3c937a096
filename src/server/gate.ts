import type { Context } from "hono";
import type { Logger } from "../core/logger.ts";
import { checkDeclaredSize } from "../http/body.ts";
import { errorResponse } from "../http/error-formats.ts";
import { HttpError, shuttingDown, toHttpError } from "../http/errors.ts";
import { protocolOf } from "../protocols/index.ts";
import type { Identify } from "./identity.ts";
import { rateLimit } from "./limits.ts";
import type { Metrics } from "./metrics.ts";
import { corsHeaders, isPreflight, refuseForeign } from "./origins.ts";
import type { Settings } from "./settings.ts";
import type { Traffic, Visit } from "./traffic.ts";

/** `"token"` takes a trusted key that names no user; `"user"` does not. */
export type Access = "public" | "token" | "user";

export interface Arrival {
  request: Request;
  path: string;
  params: Record<string, string>;
  visit: Visit;
  userId: string | undefined;
}

export type Serve = (arrival: Arrival) => Promise<Response>;

/** Makes the handler of a route. `label` names it in metrics and logs, which therefore hold no id of a caller's. */
export type Gate = (label: string, access: Access, serve: Serve) => (context: Context) => Promise<Response>;

interface Dependencies {
  settings: Settings;
  authenticated: boolean;
  identify: Identify;
  traffic: Traffic;
  metrics: Metrics | undefined;
  logger: Logger;
}

const SERVERS_OWN_FAULTS = ["internal", "store_error", "store_unavailable", "auth_unavailable"];

/** Every handler is made here, so no route can be reached without these checks, however its path is spelled. */
export function createGate({ settings, authenticated, identify, traffic, metrics, logger }: Dependencies): Gate {
  const spend = rateLimit(settings.limits.requestsPerMinute);

  async function admit(request: Request, access: Access): Promise<string | undefined> {
    if (access === "public") return undefined;
    if (traffic.closing) throw shuttingDown();
    const userId = await identify(request.headers);
    if (access === "user" && authenticated && userId === undefined) {
      throw new HttpError("invalid_input", "A trusted key must name its user in the header X-User-Id.");
    }
    spend(userId ?? "");
    checkDeclaredSize(request, settings.maxBodyBytes);
    return userId;
  }

  function refuse(error: unknown, path: string, route: string): Response {
    const refusal = toHttpError(error);
    if (SERVERS_OWN_FAULTS.includes(refusal.code)) logger.error({ route, err: refusal.cause }, "request failed");
    return errorResponse(refusal, protocolOf(path));
  }

  function finish(request: Request, { headers }: Response): void {
    headers.set("x-content-type-options", "nosniff");
    if (!headers.has("cache-control")) headers.set("cache-control", "no-store");
    for (const [name, value] of Object.entries(corsHeaders(request, settings.origins))) headers.append(name, value);
  }

  return (route, access, serve) => async (context) => {
    const { raw: request, path, method } = context.req;
    const started = performance.now();
    const visit = traffic.begin(request);
    let userId: string | undefined;
    let response: Response;
    try {
      if (!authenticated) refuseForeign(request, settings.origins);
      if (isPreflight(request)) response = new Response(null, { status: 204 });
      else {
        userId = await admit(request, access);
        response = await serve({ request, path, params: context.req.param(), visit, userId });
      }
    } catch (error) {
      response = refuse(error, path, route);
    } finally {
      visit.answered();
    }
    // No one will read the body of an answer to HEAD, so nothing else would end its stream.
    if (method === "HEAD") await response.body?.cancel();
    finish(request, response);
    const ms = performance.now() - started;
    metrics?.request(method, route, response.status, ms);
    logger.debug({ method, route, status: response.status, userId, ms: Math.round(ms) }, "request answered");
    return response;
  };
}
