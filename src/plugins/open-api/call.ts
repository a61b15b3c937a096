import { BelayError, type Effect, type RemoteAuth, type ToolContext, traceContext } from "../../kit.ts";
import type { Fields } from "./document.ts";
import { type HttpResponse, NoAnswer, send } from "./http.ts";
import type { Operation } from "./operations.ts";
import { buildRequest } from "./request.ts";
import { MAX_RESPONSE_BYTES, toResult } from "./result.ts";

export interface ApiServer {
  name: string;
  baseURL: string;
  auth: RemoteAuth;
  hasOAuth: boolean;
}

export function effectOf(method: string): Effect {
  if (["GET", "HEAD", "OPTIONS"].includes(method)) return "read";
  return method === "PUT" || method === "DELETE" ? "idempotent" : "write";
}

function noAnswerError(server: string, method: string, { mayHaveArrived, message }: NoAnswer): Error {
  if (!mayHaveArrived) {
    return new Error(
      `The OpenAPI server ${server} could not be reached (${message}), so nothing was sent. Check that it is running, and its baseURL.`,
    );
  }
  const lost = `The answer of the OpenAPI server ${server} was lost (${message})`;
  if (effectOf(method) !== "write") return new Error(`${lost}. It is safe to call again.`);
  return new BelayError(
    "outcome_unknown",
    `${lost}, so the outcome is unknown: it may have happened. Check before you repeat it.`,
  );
}

/** Calls one operation as the user of `ctx`. */
export async function callOperation(
  server: ApiServer,
  operation: Operation,
  args: Fields,
  ctx: ToolContext,
): Promise<unknown> {
  const access = await server.auth.forUser(ctx);
  if (access.missing) throw new BelayError("invalid_config", access.missing);
  // A header that the settings leave empty for this user, such as a user's id, is not the model's to fill in.
  const parameters = operation.parameters.filter(
    (parameter) => parameter.in !== "header" || !access.headerNames.includes(parameter.name.toLowerCase()),
  );

  async function attempt(): Promise<HttpResponse> {
    const headers = { ...(await traceContext.headers()), ...access.headers };
    const request = await buildRequest({ ...operation, parameters }, args, server.baseURL, headers);
    return send(request, { signal: ctx.signal, maxBytes: MAX_RESPONSE_BYTES }).catch((error) => {
      throw error instanceof NoAnswer ? noAnswerError(server.name, operation.method, error) : error;
    });
  }

  let response = await attempt();
  if (response.status === 401 && (await access.refresh())) response = await attempt();
  if (response.status === 401 && server.hasOAuth) await access.signIn(response.headers["www-authenticate"]);
  if (response.status === 403) await access.askForScopes(response.headers["www-authenticate"]);
  return toResult(response, access.redact, ctx.signal);
}
