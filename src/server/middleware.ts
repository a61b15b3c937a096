import type { Context } from "hono";
import type { Logger } from "../core/logger.ts";
import { checkDeclaredSize } from "../http/body.ts";
import { errorResponse } from "../http/error-formats.ts";
import { HttpError, shuttingDown, toHttpError } from "../http/errors.ts";
import { protocolOf } from "../protocols/index.ts";
import type { Authenticate } from "./auth.ts";
import { createBodyLimit } from "./body-limit.ts";
import type { Identity } from "./identity/identity.ts";
import type { TenantUsers } from "./identity/tenant-users.ts";
import { rateLimit } from "./limits.ts";
import type { Metrics } from "./metrics.ts";
import { checkHostAndOrigin, corsHeaders, isPreflight } from "./origins.ts";
import { createRequestPacer } from "./request-pacer.ts";
import type { OpenRequest, RequestTracker } from "./request-tracker.ts";
import type { Settings } from "./settings.ts";

/** Who may call a route: anyone, any valid token (even a trusted key that names no user), or only a user. */
export type Access = "public" | "token" | "user";

export interface RequestContext extends Identity {
  request: Request;
  path: string;
  params: Record<string, string>;
  openRequest: OpenRequest;
}

export type Handler = (context: RequestContext) => Promise<Response>;

/** Wraps a route's handler. Metrics and logs show `label` and not the real path, which holds callers' ids. */
export type Middleware = (label: string, access: Access, handler: Handler) => (context: Context) => Promise<Response>;

interface Dependencies {
  settings: Settings;
  authenticated: boolean;
  authenticate: Authenticate;
  tenantUsers: TenantUsers | undefined;
  tracker: RequestTracker;
  metrics: Metrics | undefined;
  logger: Logger;
}

const SERVER_ERROR_CODES = ["internal", "store_error", "store_unavailable", "auth_unavailable"];

/** What runs around every route: the origin check, authentication, limits, error responses, metrics and logs. */
export function createMiddleware({
  settings,
  authenticated,
  authenticate,
  tenantUsers,
  tracker,
  metrics,
  logger,
}: Dependencies): Middleware {
  const checkRate = rateLimit(settings.limits.requestsPerMinute);
  const waitToBegin = createRequestPacer();
  const countBody = createBodyLimit(Math.max(settings.limits.queuedBytes, settings.maxBodyBytes));

  async function checkAccess(request: Request, access: Access): Promise<Identity> {
    if (access === "public") return { userId: undefined, auth: { roles: [] }, trusted: false };
    if (tracker.closing) throw shuttingDown();
    const identity = await authenticate(request);
    const { userId } = identity;
    if (access === "user" && authenticated && userId === undefined) {
      throw new HttpError("invalid_input", "A trusted key must name its user in the header X-User-Id.");
    }
    if (tenantUsers) await tenantUsers.check(identity);
    if (userId !== undefined) await waitToBegin(userId, request.method);
    checkRate(userId ?? "");
    checkDeclaredSize(request, settings.maxBodyBytes);
    if (tenantUsers && !["GET", "HEAD"].includes(request.method)) await tenantUsers.beforeWrite(identity);
    return identity;
  }

  function respondWithError(error: unknown, path: string, route: string): Response {
    const httpError = toHttpError(error);
    if (SERVER_ERROR_CODES.includes(httpError.code)) logger.error({ route, err: httpError.cause }, "request failed");
    return errorResponse(httpError, protocolOf(path));
  }

  function addCommonHeaders(request: Request, { headers }: Response): void {
    headers.set("x-content-type-options", "nosniff");
    if (!headers.has("cache-control")) headers.set("cache-control", "no-store");
    for (const [name, value] of Object.entries(corsHeaders(request, settings))) headers.append(name, value);
  }

  return (route, access, handler) => async (context) => {
    const { raw: request, path, method } = context.req;
    const started = performance.now();
    const openRequest = tracker.begin(request);
    let userId: string | undefined;
    let response: Response;
    try {
      if (!authenticated) checkHostAndOrigin(request, settings.origins);
      if (isPreflight(request)) response = new Response(null, { status: 204 });
      else {
        const identity = await checkAccess(request, access);
        userId = identity.userId;
        const counted = access === "public" ? undefined : countBody(userId ?? "", request);
        if (counted) openRequest.onEnd(counted.release);
        const params = context.req.param();
        response = await handler({ request: counted?.request ?? request, path, params, openRequest, ...identity });
      }
    } catch (error) {
      response = respondWithError(error, path, route);
    } finally {
      openRequest.handlerReturned();
    }
    // Nobody reads the body of a response to HEAD, so a stream would stay open for ever.
    if (method === "HEAD") await response.body?.cancel();
    addCommonHeaders(request, response);
    const ms = performance.now() - started;
    metrics?.request(method, route, response.status, ms);
    logger.debug({ method, route, status: response.status, userId, ms: Math.round(ms) }, "request answered");
    return response;
  };
}
