import type { GenerateRequest } from "../../core/context.ts";
import { BelayError, messageOf } from "../../core/errors.ts";
import type { Logger } from "../../core/logger.ts";
import {
  type Correction,
  costOf,
  EMPTY_REPLY,
  type Model,
  type ModelCall,
  type ModelDelta,
  ModelError,
  type ModelReply,
  type ModelRequest,
  type Price,
} from "../../core/model.ts";
import { noUsage, type Usage } from "../../core/usage.ts";
import { linkedController, pause, unlessAborted } from "../../lib/abort.ts";
import { createRepetitionWatcher } from "../../lib/repetition.ts";
import { requestTokens } from "../../lib/request-tokens.ts";
import { estimateTokens } from "../../lib/tokens.ts";
import type { Definition, World } from "../run.ts";
import { createRetrySchedule } from "./retry-schedule.ts";

export interface CallSettings {
  world: World;
  logger: Logger;
  reportCorrection(correction: Correction): void;
  retry: Definition["retry"];
  signal: AbortSignal;
  /** Becomes `ModelCall.session`. */
  session?: string;
  isDeferred?: ModelCall["isDeferred"];
  /** Called before each attempt, with the reason that the previous one failed. Returns the listener for its deltas. */
  onAttempt?(model: Model, failure: string | undefined): (delta: ModelDelta) => void;
  /** Called once for each reply that was begun, whether or not it is used. If none was, it is called once with no tokens. */
  countCall(model: string, usage: Usage): void;
  /** Called with the usage of each reply that is paid for and not used. */
  onDiscard?(usage: Usage): void;
  /** Whether an `empty` reply is asked for once more. */
  needsAnswer?: boolean;
  /** Whether the caller can fix this failure itself. If so, no fallback model is tried. */
  isRecoverable?(error: ModelError, model: Model): boolean;
}

function usageOf({ usage = {} }: Pick<ModelReply, "usage">, price: Price | undefined): Usage {
  const { inputTokens = 0, outputTokens = 0, cachedTokens = 0, reasoningTokens = 0, cacheWriteTokens } = usage;
  const counted: Usage = { inputTokens, outputTokens, cachedTokens, reasoningTokens };
  if (cacheWriteTokens) counted.cacheWriteTokens = cacheWriteTokens;
  const costUsd = price ? costOf(usage, price) : usage.costUsd;
  if (costUsd !== undefined) counted.costUsd = costUsd;
  return counted;
}

/** Records a reply that is paid for, and returns its usage. */
function countReply(model: Model, reply: Pick<ModelReply, "usage">, settings: CallSettings): Usage {
  const usage = usageOf(reply, model.price);
  settings.countCall(model.id, usage);
  return usage;
}

/** A provider reports usage at the end of a reply, so that of an unfinished one is estimated. */
function countUnfinished(model: Model, request: ModelRequest, written: string, settings: CallSettings): Usage {
  const estimate = { inputTokens: requestTokens(request), outputTokens: estimateTokens(written) };
  return countReply(model, { usage: estimate }, settings);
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
  const watchers = model.mayRepeat
    ? undefined
    : { text: createRepetitionWatcher(request), thinking: createRepetitionWatcher(request) };
  let isOver = false;
  let lastActivityAt = settings.world.now();
  const alive = () => {
    lastActivityAt = settings.world.now();
  };
  // The timer checks the time of the last delta when it fires. Resetting it at each delta would cost more CPU.
  const checkIdle = () => {
    const remainingMs = lastActivityAt + idleTimeoutMs - settings.world.now();
    if (remainingMs > 0) timer = setTimeout(checkIdle, Math.min(remainingMs, idleTimeoutMs));
    else controller.abort(new ModelError("transient", `it sent nothing for ${idleTimeoutMs} ms (retry.idleTimeoutMs)`));
  };
  let timer = setTimeout(checkIdle, idleTimeoutMs);
  let written = "";
  // Counted at the moment of the interrupt, so that the turn's stop includes it.
  controller.signal.addEventListener("abort", () => {
    if (!written || !settings.signal.aborted) return;
    const usage = countUnfinished(model, request, written, settings);
    settings.onDiscard?.(usage);
  });
  try {
    const reply = model.generate(request, {
      signal: controller.signal,
      session: settings.session,
      isDeferred: settings.isDeferred,
      alive,
      waiting() {
        lastActivityAt = Number.POSITIVE_INFINITY;
      },
      emit(delta) {
        alive();
        if (isOver) return;
        written += delta.text ?? "";
        emit?.(delta);
        const looping = delta.type !== "tool_call" && delta.text && watchers?.[delta.type]?.(delta.text);
        if (!looping) return;
        isOver = true;
        controller.abort(looping);
      },
      warn: (message) => settings.logger.warn({ model: model.id }, message),
      reportCorrection: (kind, message) => settings.reportCorrection({ model: model.id, kind, message }),
    });
    const whole = await unlessAborted(controller.signal, reply);
    controller.signal.throwIfAborted();
    return whole;
  } catch (error) {
    const hasUsage = error instanceof ModelError && error.usage !== undefined;
    if (written && !hasUsage && !settings.signal.aborted) countUnfinished(model, request, written, settings);
    throw error;
  } finally {
    isOver = true;
    clearTimeout(timer);
    unlink();
  }
}

function describeFailure(model: Model, error: unknown, attempts: number): string {
  const line = `${model.id} failed${attempts > 1 ? ` ${attempts} times` : ""}: ${messageOf(error).replace(/\.$/, "")}.`;
  if (!(error instanceof ModelError)) return line;
  if (error.retryAfterMs) return `${line} Try again in ${Math.ceil(error.retryAfterMs / 1000)} seconds.`;
  if (error.kind === "overflow")
    return `${line} The conversation is too long for it: compact it, or start a new session.`;
  if (error.correction) return `${line} If the model often does this, raise retry.attempts or list a fallback model.`;
  return error.kind === "transient" ? `${line} Try again later, or list a fallback model.` : line;
}

/** Reports an attempt that failed because of what the model wrote, and counts its tokens. */
function discardAttempt(model: Model, error: ModelError, settings: CallSettings): void {
  const usage = error.usage && countReply(model, error, settings);
  if (usage) settings.onDiscard?.(usage);
  if (!error.correction) return;
  // The error's own message may quote the reply.
  const message = `A reply of ${model.id} was discarded: ${error.correction.replaceAll("_", " ")}.`;
  settings.reportCorrection({ model: model.id, kind: error.correction, message });
}

function warnOfNoAnswer({ id }: Model, { thinking }: ModelReply, logger: Logger): void {
  const what = thinking ? "reasoning but no answer" : "nothing";
  const advice = thinking
    ? "Lower the model's reasoning setting, or turn off startsThinking if it is set and the model writes no </think>."
    : "If it should always answer, say so in the instructions, or choose another model.";
  logger.warn({ model: id }, `${id} was asked twice and gave ${what}, so the reply's text is empty. ${advice}`);
}

interface Answered {
  model: Model;
  reply: ModelReply;
  usage: Usage;
}

async function tryEachModel(models: Model[], request: ModelRequest, settings: CallSettings): Promise<Answered> {
  const failures: string[] = [];
  let cause: unknown;
  let lastFailure: string | undefined;
  let wasEmptyBefore = false;

  async function callTwiceIfEmpty(model: Model): Promise<ModelReply> {
    const reply = await callModelOnce(model, request, settings, lastFailure);
    if (!reply.empty || !settings.needsAnswer) return reply;
    lastFailure = "the reply had no text and no tool call";
    settings.reportCorrection({
      model: model.id,
      kind: EMPTY_REPLY,
      message: `${model.id} gave no text and no tool call.`,
    });
    if (wasEmptyBefore) {
      warnOfNoAnswer(model, reply, settings.logger);
      return reply;
    }
    wasEmptyBefore = true;
    const usage = countReply(model, reply, settings);
    settings.onDiscard?.(usage);
    settings.signal.throwIfAborted();
    return callTwiceIfEmpty(model);
  }

  for (const model of models) {
    const delayAfter = createRetrySchedule(settings.retry, settings.world, models.length > 1);
    for (let attempts = 1; ; attempts++) {
      settings.signal.throwIfAborted();
      try {
        const reply = await callTwiceIfEmpty(model);
        return { model, reply, usage: countReply(model, reply, settings) };
      } catch (error) {
        settings.signal.throwIfAborted();
        cause = error;
      }
      lastFailure = messageOf(cause);
      if (cause instanceof ModelError) discardAttempt(model, cause, settings);
      const delay = delayAfter(cause);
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

/** Tries each model in turn until one answers. Rejects with `model_error`, or with the signal's reason. */
export async function callModels(models: Model[], request: ModelRequest, settings: CallSettings): Promise<Answered> {
  settings.signal.throwIfAborted();
  let isCounted = false;
  function countCall(model: string, usage: Usage): void {
    isCounted = true;
    settings.countCall(model, usage);
  }
  try {
    return await tryEachModel(models, request, { ...settings, countCall });
  } finally {
    // Nothing tells whether the provider charges for a call that gave no token, but the call was made.
    if (!isCounted) countCall(models[0]!.id, noUsage);
  }
}

function usableText({ text, finishReason }: ModelReply, whole: GenerateRequest["whole"]): string {
  if (!text || finishReason === "refusal") return "";
  if (finishReason !== "length" || !whole) return text;
  return whole === "lines" ? text.slice(0, text.lastIndexOf("\n") + 1) : "";
}

/** One model call with no tools. */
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
  return { text: usableText(reply, whole), usage };
}
