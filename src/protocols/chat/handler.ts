import { randomUUID } from "node:crypto";
import type { Agent } from "../../core/agent.ts";
import { hasCode } from "../../core/errors.ts";
import { openAiError } from "../../http/error-formats.ts";
import { HttpError, toHttpError } from "../../http/errors.ts";
import { deferredSseResponse, sseFrame } from "../../http/sse.ts";
import { id, refuse } from "../../lib/check.ts";
import { clip } from "../../lib/text.ts";
import type { Handler, ProtocolOptions } from "../context.ts";
import { commandFor } from "../conversation.ts";
import { readPostedJson, requireMethod } from "../request-checks.ts";
import { createScratchSessions } from "../scratch-sessions.ts";
import { onAbort, type RunnerFactory, stopOf, type Turn, type TurnRunner } from "../turn-runner.ts";
import { type ChatRequest, readChatRequest } from "./request.ts";
import { type Completion, createChunker, createCompletion } from "./response.ts";
import { type Plan, planStateless } from "./stateless.ts";

const seconds = (): number => Math.floor(Date.now() / 1000);

export function createChatHandler(
  { agents, logger, heartbeatMs, bodyLimits }: ProtocolOptions,
  runnerFor: RunnerFactory,
): Handler {
  const scratch = createScratchSessions();
  const startedAt = seconds();
  const modelOf = ({ name }: Agent): object => ({ id: name, object: "model", created: startedAt, owned_by: "belay" });

  function agentNamed(model: string): Agent {
    const agent = agents.find(({ name }) => name === model);
    if (agent) return agent;
    const message = `There is no agent "${clip(model, 80)}". model must be one of: ${agents.map(({ name }) => name).join(", ")}.`;
    throw new HttpError("model_not_found", message, { param: "model" });
  }

  return async (request, caller) => {
    const models = /\/v1\/models(?:\/([^/]*))?$/.exec(new URL(request.url).pathname);
    if (models) {
      requireMethod(request, "GET");
      return Response.json(
        models[1] ? modelOf(agentNamed(percentDecoded(models[1]))) : { object: "list", data: agents.map(modelOf) },
      );
    }

    const chat = readChatRequest(await readPostedJson(request, bodyLimits), bodyLimits, caller.maySend.tools);
    const runner = runnerFor(agentNamed(chat.model), caller);
    const header = request.headers.get("x-session-id");
    const plan = await (header === null ? planStateless(runner, scratch, chat) : planWithSession(runner, header, chat));
    const turn = await runner.start(plan.command, plan.hooks).catch(renameOutputError);
    // Disconnecting is this protocol's only way to stop a turn. A client that only watches cannot stop it.
    const onDisconnect = plan.command.watch ? () => {} : turn.interrupt;
    onAbort(request.signal, onDisconnect);

    const completion: Completion = {
      id: `chatcmpl-${randomUUID()}`,
      created: seconds(),
      model: chat.model,
      json: chat.options.output !== undefined,
      sessionId: plan.command.sessionId,
      callId: plan.callId,
      signature: plan.signature,
      linkFile: runner.linkFile,
    };
    const headers: Record<string, string> = header === null ? {} : { "x-session-id": header };
    if (!chat.stream) {
      const collector = createCompletion(completion);
      return Response.json(collector.finish(await stopOf(turn, collector.read)), { headers });
    }
    const errorFrame = (error: unknown): string => sseFrame(openAiError(toHttpError(error, logger)));
    return deferredSseResponse(frames(turn, createChunker(completion, chat.includeUsage), onDisconnect), {
      heartbeatMs,
      errorFrame,
      headers,
      onCancel: onDisconnect,
    });
  };
}

/** What the library calls `output`, this client sent as `response_format`. */
function renameOutputError(error: unknown): never {
  const problem = hasCode(error, "invalid_input") ? error.problems?.[0] : undefined;
  if (problem?.path[0] !== "output") throw error;
  const param = "response_format";
  throw new HttpError("invalid_input", `${param}: ${problem.message}`, { param });
}

/** A header cannot hold text such as Chinese, so an id may be percent-encoded, as in a path. */
function percentDecoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

async function planWithSession(runner: TurnRunner, header: string, { messages, options }: ChatRequest): Promise<Plan> {
  const sessionId = percentDecoded(header);
  refuse("invalid_input", "The request is wrong", id(sessionId, ["X-Session-Id"]));
  const command = await commandFor(runner, { sessionId, messages, options, sendsWholeHistory: false });
  return { command, callId: (callId) => callId, signature: "" };
}

async function* frames(
  turn: Turn,
  chunksOf: ReturnType<typeof createChunker>,
  stop: () => void,
): AsyncIterable<string> {
  for await (const event of turn.events) {
    if (event.type !== "model_retry") {
      for (const chunk of chunksOf(event)) yield sseFrame(chunk);
      continue;
    }
    try {
      chunksOf(event);
    } catch (error) {
      // No one would read the next attempt.
      stop();
      throw error;
    }
  }
  yield "data: [DONE]\n\n";
}
