import { type Agent, isBelayAgent } from "../core/agent.ts";
import { readJson } from "../http/body.ts";
import { HttpError } from "../http/errors.ts";
import type { Handler } from "./middleware.ts";
import { AGENT_PATH } from "./routes/index.ts";
import { OK } from "./routes/route.ts";
import type { Settings } from "./settings.ts";

export const CALLBACK_PATH = `${AGENT_PATH}/callbacks/{token}`;

/** Takes a `POST` to a workflow's `callbackPath`. The path is the only credential, so it is checked before the body is read. */
export function callbackHandler(agents: Agent[], settings: Settings): Handler {
  return async ({ request, params }) => {
    const agent = agents.filter(isBelayAgent).find(({ name }) => name === params.agent);
    if (!agent?.callback) throw new HttpError("not_found", "There is no such callback, or its workflow has ended.");
    await agent.callback(params.token!, () => readJson(request, settings, { ifEmpty: {} }));
    return Response.json(OK, { status: 202 });
  };
}
