import { randomUUID } from "node:crypto";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { WebStandardStreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js";
import {
  CallToolRequestSchema,
  type CallToolResult,
  CancelledNotificationSchema,
  ErrorCode,
  isInitializeRequest,
  ListToolsRequestSchema,
  McpError,
} from "@modelcontextprotocol/sdk/types.js";
import { AjvJsonSchemaValidator } from "@modelcontextprotocol/sdk/validation/ajv";
import type { Agent } from "../../core/agent.ts";
import { BelayError } from "../../core/errors.ts";
import { isRecord } from "../../core/json.ts";
import { errorResponse } from "../../http/error-formats.ts";
import { toHttpError } from "../../http/errors.ts";
import { type Check, text } from "../../lib/check.ts";
import { clip } from "../../lib/text.ts";
import type { Handler, Host } from "../binding.ts";
import { checkBody, object, readPostedJson, shape } from "../body.ts";
import { createScratch, isScratch, scratchId } from "../scratch.ts";
import type { TurnOrder } from "../sources.ts";
import type { Step } from "../steps.ts";
import { onAbort, type Runner, type Runners, stopOf, type Turn } from "../turn.ts";
import { answersOf, errorResult, readArguments, resultOf, type ToolArguments, toolOf } from "./tool.ts";

/** The SDK's stream takes whatever it is given, so this is what bounds it. */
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

function progressOf(step: Step): string | undefined {
  if (step.type === "model_call_start") return "Thinking";
  if (step.type === "tool_result_start") return `Running ${step.name}`;
  return step.type === "tool_result_delta" ? clip(step.delta, 200) : undefined;
}

async function orderOf(runner: Runner, { task, session_id, answers }: ToolArguments): Promise<TurnOrder> {
  const sessionId = session_id ?? scratchId();
  // A model repeats the task beside its answers, since the schema requires one.
  if (task && !answers) return { sessionId, input: [{ role: "user", content: task }], fresh: !session_id };
  const pending = await runner.pending(sessionId);
  if (answers && pending.length) return { sessionId, input: [], answers: answersOf(answers, pending) };
  // A person may have answered elsewhere, so this gives the turn's next stop, or its last.
  const turnId = (await runner.session(sessionId)?.status())?.turnId;
  if (!turnId) throw new BelayError("not_found", "This session has no turn to go on with. Give a task.");
  return { sessionId, input: [], watch: { turnId, after: 0, quiet: true } };
}

export function createMcpHandler(agent: Agent, { logger, heartbeatMs, maxBodyBytes }: Host, runners: Runners): Handler {
  const tool = toolOf(agent.name);
  const scratch = createScratch();
  const jsonSchemaValidator = new AjvJsonSchemaValidator();
  /** Calls in flight. A cancellation is a request of its own, which names one by client and id. */
  const calls = new Map<string, Turn>();

  return async (request, binding) => {
    const body = await readPostedJson(request, maxBodyBytes);
    const runner = runners(agent, binding);
    const client = request.headers.get("mcp-session-id");
    const callKey = (id: unknown): string => JSON.stringify([binding.userId ?? null, client, id]);
    if (Array.isArray(body) && !body.length) checkBody(body, object, "invalid_request");
    if (isRecord(body) && PARAMS.has(body.method)) {
      try {
        checkBody(body, shape({ params: PARAMS.get(body.method)! }, "params"));
      } catch (error) {
        return errorResponse(toHttpError(error), "mcp", body.id);
      }
    }

    async function call(id: unknown, args: ToolArguments, report: (step: Step) => void): Promise<CallToolResult> {
      const order = await orderOf(runner, args);
      const { sessionId } = order;
      let kept = !isScratch(sessionId);
      const turn = await runner.start(order, {
        async onStop(stop) {
          if (kept) return;
          kept = stop.type === "reply" && stop.reply.status === "suspended";
          await scratch.settle(runner, sessionId, stop, kept);
        },
      });
      // In MCP a lost connection cancels nothing; but with no session, no one could ever read the answer.
      if (order.fresh) onAbort(request.signal, turn.interrupt);
      calls.set(callKey(id), turn);
      const stop = await stopOf(turn, report);
      if (calls.get(callKey(id)) === turn) calls.delete(callKey(id));
      return resultOf(stop, kept ? sessionId : undefined);
    }

    const server = new Server(
      { name: agent.name, version: "1.0.0" },
      { capabilities: { tools: {} }, jsonSchemaValidator },
    );
    server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: [tool] }));
    server.setNotificationHandler(CancelledNotificationSchema, ({ params }) => {
      if (client) calls.get(callKey(params.requestId))?.interrupt();
    });
    server.setRequestHandler(CallToolRequestSchema, async ({ params }, extra) => {
      if (params.name !== tool.name) {
        throw new McpError(
          ErrorCode.InvalidParams,
          `There is no tool "${clip(params.name, 80)}", only "${tool.name}".`,
        );
      }
      const progressToken = params._meta?.progressToken;
      let progress = 0;
      function report(step: Step): void {
        const message = progressOf(step);
        if (progressToken === undefined || !message || ++progress > MAX_PROGRESS) return;
        // Progress is a courtesy, and its client may have gone.
        extra
          .sendNotification({ method: "notifications/progress", params: { progressToken, progress, message } })
          .catch(() => {});
      }
      try {
        return await call(extra.requestId, readArguments(params.arguments), report);
      } catch (error) {
        const { code, message } = toHttpError(error, logger);
        return errorResult(`${code}: ${message}`);
      }
    });

    const transport = new WebStandardStreamableHTTPServerTransport({
      sessionIdGenerator: undefined,
      keepAliveMs: heartbeatMs,
    });
    await server.connect(transport);
    const response = await transport.handleRequest(request, { parsedBody: body });
    // Nothing is kept under this id, so any node serves it. It only tells one client's request ids from another's.
    if (isInitializeRequest(body)) response.headers.set("mcp-session-id", randomUUID());
    return response;
  };
}
