import { z } from "zod";
import { type Agent, type BelayAgent, isBelayAgent } from "../core/agent.ts";
import type { AgentInfo } from "../core/api.ts";
import type { Auth } from "../core/auth.ts";
import { isRecord } from "../core/json.ts";
import { readJson } from "../http/body.ts";
import { HttpError } from "../http/errors.ts";
import { clip } from "../lib/text.ts";
import type { ByteLimit } from "./byte-limit.ts";
import { callerIds, checkBodyAllowed, rightsOf } from "./identity/callers.ts";
import { requireTrusted } from "./identity/identity.ts";
import { createStreamLimit } from "./limits.ts";
import type { Handler } from "./middleware.ts";
import type { Route } from "./routes/route.ts";
import * as schemas from "./schemas.ts";
import type { Settings } from "./settings.ts";
import type { TurnLimit } from "./turn-limit.ts";
import { validate } from "./validate.ts";
import { workspaceOf } from "./workspace-of.ts";

const pathIds = z.object({
  userId: schemas.id.optional(),
  sessionId: schemas.id.optional(),
  turnId: schemas.id.optional(),
});

/** Drops `user` and `userId` from a body. Only the token says who the caller is; a route may still ask whose session it is. */
function withoutUserFields(body: unknown, schema: z.ZodObject): unknown {
  if (!isRecord(body) || "userId" in schema.shape) return body;
  const { user: _user, userId: _userId, ...rest } = body;
  return rest;
}

async function describeAgent(agent: Agent, userId: string | undefined, auth: Auth): Promise<AgentInfo> {
  if (!isBelayAgent(agent)) return { name: agent.name, sessions: false, workspace: false, planMode: false };
  // An agent whose definition is broken is still listed; its turns say what is wrong.
  const bill = await agent.inspect({ userId, auth }).catch(() => undefined);
  const workspace = workspaceOf(agent, { userId, sessionId: "any" });
  return {
    name: agent.name,
    model: bill?.model,
    sessions: true,
    workspace: workspace !== undefined,
    ...(workspace?.owner.sessionId !== undefined && { roomPerSession: true }),
    planMode: agent.plugins.includes("planMode"),
    ...(agent.plugins.includes("checkpoints") && { checkpoints: true }),
    ...(agent.keepsCredentials && { credentials: true }),
  };
}

interface Dependencies {
  agents: Agent[];
  settings: Settings;
  authenticated: boolean;
  turnLimit: TurnLimit;
  byteLimit: ByteLimit;
}

export function createSessionApi({ agents, settings, authenticated, turnLimit, byteLimit }: Dependencies) {
  const openStream = createStreamLimit(settings.limits.streams);

  function findAgent(name: string): BelayAgent {
    const agent = agents.find((each) => each.name === name);
    if (agent && isBelayAgent(agent)) return agent;
    const message = agent
      ? `The agent "${name}" keeps no sessions here. Reach it by chat completions, AG-UI, A2A or MCP.`
      : `There is no agent "${clip(name, 80)}". GET /v1/agents lists them.`;
    throw new HttpError("not_found", message);
  }

  function handlerFor(route: Route): Handler {
    const status = Number(Object.keys(route.responses)[0]);
    return async ({ request, params, openRequest, userId, auth, trusted }) => {
      const agent = findAgent(params.agent!);
      if (route.trustedOnly) requireTrusted(trusted, "This route");
      if (route.role && !auth.roles.includes(route.role)) {
        throw new HttpError("forbidden", `This route needs the role ${route.role}.`);
      }
      const { sessionId } = validate(pathIds, params, "path");
      const query = route.query
        ? validate(route.query, Object.fromEntries(new URL(request.url).searchParams), "query")
        : {};
      const body =
        typeof route.body === "object"
          ? validate(
              route.body,
              withoutUserFields(await readJson(request, settings, { ifEmpty: {} }), route.body),
              "body",
            )
          : {};
      checkBodyAllowed(body, rightsOf({ trusted }, settings));
      const ids = { ...callerIds({ userId, auth, trusted }, settings, authenticated), sessionId };
      const countAsStream = () => openRequest.onEnd(openStream(userId ?? ""));
      const result = await route.handle({
        request,
        openRequest,
        agent,
        ids,
        auth,
        trusted,
        params,
        query,
        body,
        settings,
        turnLimit,
        byteLimit,
        countAsStream,
      });
      return result instanceof Response ? result : Response.json(result, { status });
    };
  }

  const listAgents: Handler = async ({ userId, auth }) =>
    Response.json({
      agents: await Promise.all(agents.map((agent) => describeAgent(agent, userId, auth))),
      user: userId ?? null,
      ...(auth.roles.length > 0 && { roles: auth.roles }),
      tenant: auth.tenant,
      auth: authenticated,
    });

  return { handlerFor, listAgents };
}
