import { randomUUID } from "node:crypto";
import type { Agent } from "../../core/agent.ts";
import { hasCode } from "../../core/errors.ts";
import { openAiError } from "../../http/error-formats.ts";
import { HttpError, toHttpError } from "../../http/errors.ts";
import { deferredSseResponse, sseFrame } from "../../http/sse.ts";
import { id, refuse } from "../../lib/check.ts";
import { clip } from "../../lib/text.ts";
import type { Handler, Host } from "../binding.ts";
import { readPostedJson, requireMethod } from "../body.ts";
import { orderFor } from "../conversation.ts";
import { createScratch } from "../scratch.ts";
import { onAbort, type Runner, type Runners, stopOf, type Turn } from "../turn.ts";
import { type ChatRequest, readChatRequest } from "./request.ts";
import { type Completion, createChunker, createCompletion } from "./response.ts";
import { type Plan, planStateless } from "./stateless.ts";

const seconds = (): number => Math.floor(Date.now() / 1000);

export function createChatHandler({ agents, logger, heartbeatMs, maxBodyBytes }: Host, runners: Runners): Handler {
  const scratch = createScratch();
  const booted = seconds();
  const modelOf = ({ name }: Agent): object => ({ id: name, object: "model", created: booted, owned_by: "belay" });

  function agentNamed(model: string): Agent {
    const agent = agents.find(({ name }) => name === model);
    if (agent) return agent;
    const message = `There is no agent "${clip(model, 80)}". model must be one of: ${agents.map(({ name }) => name).join(", ")}.`;
    throw new HttpError("model_not_found", message, { param: "model" });
  }

  return async (request, binding) => {
    const models = /\/v1\/models(?:\/([^/]*))?$/.exec(new URL(request.url).pathname);
    if (models) {
      requireMethod(request, "GET");
      return Response.json(
        models[1] ? modelOf(agentNamed(decoded(models[1]))) : { object: "list", data: agents.map(modelOf) },
      );
    }

    const chat = readChatRequest(await readPostedJson(request, maxBodyBytes));
    const runner = runners(agentNamed(chat.model), binding);
    const header = request.headers.get("x-session-id");
    const plan = await (header === null ? planStateless(runner, scratch, chat) : planKept(runner, header, chat));
    const turn = await runner.start(plan.order, plan.hooks).catch(inWireWords);
    // Hanging up is this protocol's only way to say stop. A client that only watches has no say.
    const hangUp = plan.order.watch ? () => {} : turn.interrupt;
    onAbort(request.signal, hangUp);

    const completion: Completion = {
      id: `chatcmpl-${randomUUID()}`,
      created: seconds(),
      model: chat.model,
      json: chat.options.output !== undefined,
      sessionId: plan.order.sessionId,
      callId: plan.callId,
      signature: plan.signature,
    };
    const headers: Record<string, string> = header === null ? {} : { "x-session-id": header };
    if (!chat.stream) {
      const whole = createCompletion(completion);
      return Response.json(whole.finish(await stopOf(turn, whole.read)), { headers });
    }
    const errorFrame = (error: unknown): string => sseFrame(openAiError(toHttpError(error, logger)));
    return deferredSseResponse(frames(turn, createChunker(completion, chat.includeUsage), hangUp), {
      heartbeatMs,
      errorFrame,
      headers,
      onCancel: hangUp,
    });
  };
}

/** What the library calls `output`, this client sent as `response_format`. */
function inWireWords(error: unknown): never {
  if (!hasCode(error, "invalid_input") || !error.message.startsWith("output:")) throw error;
  const param = "response_format";
  throw new HttpError("invalid_input", error.message.replace("output", param), { param });
}

/** A header holds no Chinese, so an id may come percent-encoded, as it does in a path. */
function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

async function planKept(runner: Runner, header: string, { messages, options }: ChatRequest): Promise<Plan> {
  const sessionId = decoded(header);
  refuse("invalid_input", "The request is wrong", id(sessionId, ["X-Session-Id"]));
  const order = await orderFor(runner, { sessionId, messages, options, whole: false });
  return { order, callId: (callId) => callId, signature: "" };
}

async function* frames(
  turn: Turn,
  chunksOf: ReturnType<typeof createChunker>,
  stop: () => void,
): AsyncIterable<string> {
  for await (const step of turn.steps) {
    if (step.type !== "model_retry") {
      for (const chunk of chunksOf(step)) yield sseFrame(chunk);
      continue;
    }
    try {
      chunksOf(step);
    } catch (error) {
      // No one would read the next attempt.
      stop();
      throw error;
    }
  }
  yield "data: [DONE]\n\n";
}
