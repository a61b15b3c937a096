import { isLegacyJsonRpcMethod } from "@a2a-js/sdk/compat/v0_3";
import {
  A2AError,
  PushNotificationNotSupportedError,
  restStatusFor,
  toJsonRpcError,
  UnsupportedOperationError,
  VersionNotSupportedError,
} from "@a2a-js/sdk/errors";
import { type Agent, isBelayAgent } from "../../core/agent.ts";
import { isRecord } from "../../core/json.ts";
import { errorResponse, rpcError, rpcId } from "../../http/error-formats.ts";
import { HttpError, toHttpError } from "../../http/errors.ts";
import { deferredSseResponse, sseFrame } from "../../http/sse.ts";
import { filledText, oneOf } from "../../lib/check.ts";
import { clip } from "../../lib/text.ts";
import type { Handler, ProtocolOptions } from "../context.ts";
import { createJsonCache } from "../json-cache.ts";
import { checkBody, readPostedJson, requireMethod, shape } from "../request-checks.ts";
import type { RunnerFactory } from "../turn-runner.ts";
import { cardOf } from "./card.ts";
import { methodsOf, type Outcome } from "./methods.ts";
import { PARAMS } from "./request.ts";
import { inMemoryTasks, loggedTasks, type TaskMemory } from "./tasks.ts";

const envelope = shape({ jsonrpc: oneOf("2.0"), method: filledText }, "jsonrpc", "method");

const isVersion1 = (version: string): boolean => /^1(\.|$)/.test(version);

function methodNamed(method: string): keyof typeof PARAMS {
  if (Object.hasOwn(PARAMS, method)) return method as keyof typeof PARAMS;
  if (method.includes("PushNotificationConfig")) throw new PushNotificationNotSupportedError();
  if (method === "GetExtendedAgentCard") throw new UnsupportedOperationError("This agent has no extended card.");
  const message = `There is no method "${clip(method, 80)}". This is A2A 1.0, with ${Object.keys(PARAMS).join(", ")}.`;
  throw new HttpError("method_not_found", message);
}

export function createA2aHandler(
  agent: Agent,
  { authenticated = false, logger, heartbeatMs, bodyLimits }: ProtocolOptions,
  runnerFor: RunnerFactory,
): Handler {
  const memory: TaskMemory = {
    stopped: createJsonCache(),
    running: new Map(),
  };

  return async (request, caller) => {
    const path = new URL(request.url).pathname;
    const version = request.headers.get("a2a-version") ?? "";
    if (path.endsWith("/a2a/.well-known/agent-card.json")) {
      requireMethod(request, "GET");
      const card = cardOf(agent.name, caller.baseUrl, { authenticated, forOldClients: !isVersion1(version) });
      return Response.json(card, { headers: { vary: "A2A-Version" } });
    }
    if (!/\/a2a\/?$/.test(path)) {
      throw new HttpError("not_found", "Post JSON-RPC to …/a2a, whose card is at …/a2a/.well-known/agent-card.json.");
    }

    async function call(method: string, params: Record<string, unknown>): Promise<Outcome> {
      const name = methodNamed(method);
      checkBody({ params }, shape({ params: PARAMS[name] }));
      const runner = runnerFor(agent, caller);
      const tasks = isBelayAgent(agent) ? loggedTasks(agent, runner) : inMemoryTasks(memory, runner);
      return methodsOf(tasks, runner.linkFile)[name](params);
    }

    const body = await readPostedJson(request, bodyLimits);
    const head = { jsonrpc: "2.0", id: rpcId(isRecord(body) ? body.id : null) };
    try {
      checkBody(body, envelope, "invalid_request");
      const { method, params } = body as { method: string; params?: Record<string, unknown> };
      if (version && !isVersion1(version) && !/^0\.3(\.|$)/.test(version)) {
        throw new VersionNotSupportedError("A2A-Version must be 1.0 or 0.3.");
      }
      const isOldMethod = !isVersion1(version) && isLegacyJsonRpcMethod(method);
      const outcome = isOldMethod
        ? await (await import("./version-0-3.ts")).callAsVersion03(method, params ?? {}, call)
        : await call(method, params ?? {});
      if ("result" in outcome) return Response.json({ ...head, result: outcome.result });
      const { stream } = outcome;
      async function* frames(): AsyncIterable<string> {
        for await (const result of stream) yield sseFrame({ ...head, result });
      }
      const errorFrame = (error: unknown) => sseFrame({ ...head, error: rpcError(toHttpError(error, logger)) });
      return await deferredSseResponse(frames(), { heartbeatMs, errorFrame });
    } catch (error) {
      if (!(error instanceof A2AError)) return errorResponse(toHttpError(error, logger), "a2a", head.id);
      return Response.json({ ...head, error: toJsonRpcError(error) }, { status: restStatusFor(error) });
    }
  };
}
