import type { RetrySettings } from "../../core/agent.ts";
import type { GenerateRequest } from "../../core/context.ts";
import { BelayError, messageOf } from "../../core/errors.ts";
import type { Logger } from "../../core/logger.ts";
import {
  type Correction,
  type Model,
  type ModelDelta,
  ModelError,
  type ModelReply,
  type ModelRequest,
  type Price,
} from "../../core/model.ts";
import type { Usage } from "../../core/usage.ts";
import { linkedController, pause, unlessAborted } from "../../lib/abort.ts";
import type { World } from "../run.ts";

const MAX_RETRY_AFTER_MS = 60_000;
const MAX_BACKOFF_MS = 30_000;

export interface CallSettings {
  world: World;
  logger: Logger;
  reportCorrection(correction: Correction): void;
  retry: RetrySettings;
  signal: AbortSignal;
  /** Called before each attempt, with the reason that the previous one failed. Returns the listener for its deltas. */
  onAttempt?(model: Model, failure: string | undefined): (delta: ModelDelta) => void;
  /** Whether the caller can fix this failure itself. If so, no fallback model is tried. */
  isRecoverable?(error: ModelError, model: Model): boolean;
}

function usageOf({ usage = {} }: ModelReply, price: Price | undefined): Usage {
  const { inputTokens = 0, outputTokens = 0, cachedTokens = 0, reasoningTokens = 0, cacheWriteTokens = 0 } = usage;
  const tokens = { inputTokens, outputTokens, cachedTokens, reasoningTokens };
  if (!price) return tokens;
  const perMillion =
    (inputTokens - cachedTokens - cacheWriteTokens) * price.input +
    cachedTokens * (price.cachedInput ?? price.input) +
    cacheWriteTokens * (price.cacheWrite ?? price.input) +
    outputTokens * price.output;
  return { ...tokens, costUsd: perMillion / 1e6 };
}

async function callModelOnce(
  model: Model,
  request: ModelRequest,
  settings: CallSettings,
  failure?: string,
): Promise<ModelReply> {
  const { idleTimeoutMs } = settings.retry;
  const { controller, unlink } = linkedController(settings.signal);
  const emit = settings.onAttempt?.(model, failure);
  let isOver = false;
  let lastActivityAt = settings.world.now();
  const alive = () => {
    lastActivityAt = settings.world.now();
  };
  // The timer checks the time of the last delta when it fires. Resetting it at each delta would cost more CPU.
  const checkIdle = () => {
    const remainingMs = lastActivityAt + idleTimeoutMs - settings.world.now();
    if (remainingMs > 0) timer = setTimeout(checkIdle, remainingMs);
    else controller.abort(new ModelError("transient", `it sent nothing for ${idleTimeoutMs} ms (retry.idleTimeoutMs)`));
  };
  let timer = setTimeout(checkIdle, idleTimeoutMs);
  try {
    const reply = model.generate(request, {
      signal: controller.signal,
      alive,
      emit(delta) {
        alive();
        if (!isOver) emit?.(delta);
      },
      warn: (message) => settings.logger.warn({ model: model.id }, message),
      reportCorrection: (kind, message) => settings.reportCorrection({ model: model.id, kind, message }),
    });
    return await unlessAborted(controller.signal, reply);
  } finally {
    isOver = true;
    clearTimeout(timer);
    unlink();
  }
}

/** How long to wait before the next attempt, or `undefined` if there should be none. */
function retryDelay(error: unknown, attempts: number, { retry, world }: CallSettings): number | undefined {
  if (!(error instanceof ModelError) || error.kind !== "transient" || attempts >= retry.attempts) return undefined;
  if (error.retryAfterMs !== undefined) return error.retryAfterMs > MAX_RETRY_AFTER_MS ? undefined : error.retryAfterMs;
  const backoffMs = Math.min(MAX_BACKOFF_MS, retry.baseDelayMs * 2 ** (attempts - 1));
  const jitter = 0.75 + world.random() / 2;
  return backoffMs * jitter;
}

function describeFailure(model: Model, error: unknown, attempts: number): string {
  const line = `${model.id} failed${attempts > 1 ? ` ${attempts} times` : ""}: ${messageOf(error).replace(/\.$/, "")}.`;
  if (!(error instanceof ModelError)) return line;
  if (error.retryAfterMs) return `${line} Try again in ${Math.ceil(error.retryAfterMs / 1000)} seconds.`;
  if (error.kind === "overflow")
    return `${line} The conversation is too long for it: compact it, or start a new session.`;
  return error.kind === "transient" ? `${line} Try again later, or list a fallback model.` : line;
}

/** Tries each model in turn until one answers. Rejects with `model_error`, or with the signal's reason. */
export async function callModels(
  models: Model[],
  request: ModelRequest,
  settings: CallSettings,
): Promise<{ model: Model; reply: ModelReply; usage: Usage }> {
  const failures: string[] = [];
  let cause: unknown;
  for (const model of models) {
    for (let attempts = 1; ; attempts++) {
      settings.signal.throwIfAborted();
      try {
        const reply = await callModelOnce(model, request, settings, cause === undefined ? undefined : messageOf(cause));
        return { model, reply, usage: usageOf(reply, model.price) };
      } catch (error) {
        settings.signal.throwIfAborted();
        cause = error;
      }
      const delay = retryDelay(cause, attempts, settings);
      if (delay === undefined) {
        failures.push(describeFailure(model, cause, attempts));
        break;
      }
      await pause(delay, settings.signal);
    }
    if (cause instanceof ModelError && settings.isRecoverable?.(cause, model)) break;
  }
  throw new BelayError("model_error", failures.join("\n"), { cause });
}

/** One model call with no tools. The text is empty if the model refused, or if `whole` is set and the reply was cut. */
export async function generateText(
  models: Model[],
  { system, prompt, whole }: GenerateRequest,
  settings: CallSettings,
): Promise<{ text: string; usage: Usage }> {
  const request: ModelRequest = {
    system: system.toWellFormed(),
    tools: [],
    messages: [{ role: "user", content: prompt.toWellFormed() }],
  };
  const { reply, usage } = await callModels(models, request, settings);
  const unusable = reply.finishReason === "refusal" || (whole && reply.finishReason === "length");
  return { text: unusable ? "" : (reply.text ?? ""), usage };
}
