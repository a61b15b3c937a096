import { randomUUID } from "node:crypto";
import {
  type CallToolResult,
  createMcpHandler as createSdkHandler,
  isInitializeRequest,
  isLegacyRequest,
  ProtocolError,
  ProtocolErrorCode,
  Server,
  WebStandardStreamableHTTPServerTransport,
} from "@modelcontextprotocol/server";
import { AjvJsonSchemaValidator } from "@modelcontextprotocol/server/validators/ajv";
import type { Agent } from "../../core/agent.ts";
import { BelayError } from "../../core/errors.ts";
import { isRecord } from "../../core/json.ts";
import { errorResponse } from "../../http/error-formats.ts";
import { toHttpError } from "../../http/errors.ts";
import { type Check, text } from "../../lib/check.ts";
import { clip } from "../../lib/text.ts";
import type { Handler, ProtocolOptions } from "../context.ts";
import { checkBody, object, readPostedJson, shape } from "../request-checks.ts";
import { createScratchSessions, isScratch, scratchId } from "../scratch-sessions.ts";
import type { TurnEvent } from "../turn-events.ts";
import { onAbort, type RunnerFactory, stopOf, type Turn, type TurnRunner } from "../turn-runner.ts";
import type { TurnCommand } from "../turn-source.ts";
import { answersOf, errorResult, readArguments, resultOf, type ToolArguments, toolOf } from "./tool.ts";

/** The most progress notifications per call. The SDK's stream has no bound of its own. */
const MAX_PROGRESS = 2000;

const clientInfo = shape({ name: text, version: text }, "name", "version");

/** The SDK would answer wrong parameters with a 200 and an internal error. */
const PARAMS = new Map<unknown, Check>([
  [
    "initialize",
    shape({ protocolVersion: text, capabilities: object, clientInfo }, "protocolVersion", "capabilities", "clientInfo"),
  ],
  ["tools/call", shape({ name: text, arguments: object }, "name")],
]);

function progressOf(event: TurnEvent): string | undefined {
  if (event.type === "model_call_start") return "Thinking";
  if (event.type === "tool_result_start") return `Running ${event.name}`;
  return event.type === "tool_result_delta" ? clip(event.delta, 200) : undefined;
}

async function commandOf(runner: TurnRunner, { task, session_id, answers }: ToolArguments): Promise<TurnCommand> {
  const sessionId = session_id ?? scratchId();
  // A model repeats the task beside its answers, since the schema requires one.
  if (task && !answers) return { sessionId, input: [{ role: "user", content: task }], fresh: !session_id };
  const pending = await runner.pending(sessionId);
  if (answers && pending.length) return { sessionId, input: [], answers: answersOf(answers, pending) };
  // A person may have answered elsewhere, so this gives the turn's next stop, or its last.
  const turnId = (await runner.session(sessionId)?.status())?.turnId;
  if (!turnId) throw new BelayError("not_found", "This session has no turn to go on with. Give a task.");
  return { sessionId, input: [], watch: { turnId, quiet: true } };
}

export function createMcpHandler(
  agent: Agent,
  { logger, heartbeatMs, bodyLimits }: ProtocolOptions,
  runnerFor: RunnerFactory,
): Handler {
  const tool = toolOf(agent.name);
  const scratch = createScratchSessions();
  const jsonSchemaValidator = new AjvJsonSchemaValidator();
  /** Calls in flight. A cancellation is a request of its own, which names one by client and id. */
  const calls = new Map<string, Turn>();

  return async (request, caller) => {
    const body = await readPostedJson(request, bodyLimits);
    const runner = runnerFor(agent, caller);
    const client = request.headers.get("mcp-session-id");
    const callKey = (id: unknown): string => JSON.stringify([caller.userId ?? null, client, id]);
    if (Array.isArray(body) && !body.length) checkBody(body, object, "invalid_request");
    // "Legacy" is the SDK's word for the versions before 2026-07-28, which begin with `initialize`.
    const isLegacy = await isLegacyRequest(request, body);
    if (isLegacy && isRecord(body) && PARAMS.has(body.method)) {
      try {
        checkBody(body, shape({ params: PARAMS.get(body.method)! }, "params"));
      } catch (error) {
        return errorResponse(toHttpError(error), "mcp", body.id);
      }
    }

    async function call(id: unknown, args: ToolArguments, report: (event: TurnEvent) => void): Promise<CallToolResult> {
      const command = await commandOf(runner, args);
      const { sessionId } = command;
      let kept = !isScratch(sessionId);
      const turn = await runner.start(command, {
        async onStop(stop) {
          if (kept) return;
          kept = stop.type === "reply" && stop.reply.status === "suspended";
          await scratch.cleanUp(runner, sessionId, stop, kept);
        },
      });
      // Since 2026-07-28 a client cancels by closing the connection. In older versions that cancels nothing; but with no
      // session, no one could ever read the answer.
      if (!isLegacy || command.fresh) onAbort(request.signal, turn.interrupt);
      calls.set(callKey(id), turn);
      const stop = await stopOf(turn, report);
      if (calls.get(callKey(id)) === turn) calls.delete(callKey(id));
      return resultOf(stop, kept ? sessionId : undefined, (file) => runner.linkFile(sessionId, file));
    }

    const server = new Server(
      { name: agent.name, version: "1.0.0" },
      { capabilities: { tools: {} }, jsonSchemaValidator },
    );
    server.setRequestHandler("tools/list", () => ({ tools: [tool] }));
    server.setNotificationHandler("notifications/cancelled", ({ params }) => {
      if (client) calls.get(callKey(params.requestId))?.interrupt();
    });
    server.setRequestHandler("tools/call", async ({ params }, { mcpReq }) => {
      if (params.name !== tool.name) {
        throw new ProtocolError(
          ProtocolErrorCode.InvalidParams,
          `There is no tool "${clip(params.name, 80)}", only "${tool.name}".`,
        );
      }
      const progressToken = params._meta?.progressToken;
      let progress = 0;
      function report(event: TurnEvent): void {
        const message = progressOf(event);
        if (progressToken === undefined || !message || ++progress > MAX_PROGRESS) return;
        // Progress is optional, and the client may have disconnected.
        mcpReq
          .notify({ method: "notifications/progress", params: { progressToken, progress, message } })
          .catch(() => {});
      }
      try {
        return await call(mcpReq.id, readArguments(params.arguments), report);
      } catch (error) {
        const { code, message } = toHttpError(error, logger);
        return errorResult(`${code}: ${message}`);
      }
    });

    if (!isLegacy) {
      // A call always streams, so that heartbeats keep its connection open.
      const responseMode = isRecord(body) && body.method === "tools/call" ? "sse" : "auto";
      const handler = createSdkHandler(() => server, { legacy: "reject", responseMode, keepAliveMs: heartbeatMs });
      return handler.fetch(request, { parsedBody: body });
    }

    const transport = new WebStandardStreamableHTTPServerTransport({
      sessionIdGenerator: undefined,
      keepAliveMs: heartbeatMs,
    });
    await server.connect(transport);
    const response = await transport.handleRequest(request, { parsedBody: body });
    // No state is kept under this id, so any node serves it. It only keeps different clients' request ids apart.
    if (isInitializeRequest(body)) response.headers.set("mcp-session-id", randomUUID());
    return response;
  };
}
