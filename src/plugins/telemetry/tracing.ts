import {
  type Attributes,
  context,
  type Span,
  SpanKind,
  SpanStatusCode,
  type Context as TraceContext,
  trace,
} from "@opentelemetry/api";
import { BelayError, type BusEvent, type Context, type Middleware, type PluginHost, type State } from "../../kit.ts";
import { modelAttributes, usageAttributes } from "./attributes.ts";

/** The span of a session's latest turn. It is in the log, so a child or a later run finds it from any process. */
export type TurnSpan = { turnId: string; traceId: string; spanId: string; traceFlags: number };

export type Tracing = Required<Pick<Middleware, "onAgent" | "onModelCall" | "onActing">> & { stop(): void };

/** One run of a turn in this process. */
interface Run {
  traceContext: TraceContext;
  modelSpan?: Span;
  /**
   * Model calls that have answered. Usage is known only once the reply is committed, so each span is ended then, with
   * the time of the answer.
   */
  answered: { span: Span; at: number }[];
  ended?: boolean;
}

/** How long a run's last reply may take to be committed, before its span ends with no usage. */
const COMMIT_WAIT_MS = 10_000;
/** Names of the errors that the engine throws to pause a turn. They are not failures. */
const PAUSE_ERROR_NAMES = ["Waiting", "Released"];

const runKey = ({ userId, sessionId, turnId }: Pick<Context, "userId" | "sessionId" | "turnId">) =>
  JSON.stringify([userId, sessionId, turnId]);

/** An error's message may quote what a user said, so only its type is recorded. */
function markFailed(span: Span, type: string): void {
  span.setAttribute("error.type", type).setStatus({ code: SpanStatusCode.ERROR });
}

function markThrown(span: Span, error: unknown, { signal }: Context): void {
  const name = error instanceof Error ? error.name : "_OTHER";
  if (signal.aborted) span.setAttribute("belay.status", "interrupted");
  else if (PAUSE_ERROR_NAMES.includes(name)) span.setAttribute("belay.status", "waiting");
  else markFailed(span, error instanceof BelayError ? error.code : name);
}

export function createTracing(host: PluginHost, turnSpan: State<TurnSpan | null>): Tracing {
  const runs = new Map<string, Run>();

  function startSpan(name: string, kind: SpanKind, ctx: Context, parent: TraceContext, extraAttributes: Attributes) {
    const attributes = { "gen_ai.conversation.id": ctx.sessionId, "belay.turn.id": ctx.turnId, ...extraAttributes };
    // Get the tracer each time, because the SDK may have been replaced.
    const span = trace.getTracer("belay-harness").startSpan(name, { kind, attributes }, parent);
    return { span, traceContext: trace.setSpan(parent, span) };
  }

  /** The parent for a new span. Falls back to the turn's span, because there may be no context manager to carry it. */
  function parentOf(run: Run): TraceContext {
    const active = context.active();
    const sameTrace = trace.getSpanContext(active)?.traceId === trace.getSpanContext(run.traceContext)?.traceId;
    return sameTrace ? active : run.traceContext;
  }

  function endAnsweredSpans(key: string, run: Run): void {
    for (const { span, at } of run.answered.splice(0)) span.end(at);
    if (run.ended && runs.get(key) === run) runs.delete(key);
  }

  function onEvent(event: BusEvent): void {
    if (!runs.size || !(event.type.startsWith("model_") || event.type === "agent_end")) return;
    const key = runKey(event);
    const run = runs.get(key);
    if (!run) return;
    if (event.type === "model_retry") {
      run.modelSpan?.addEvent("retry", { "belay.attempt": event.attempt });
      return;
    }
    const span = event.type === "model_call_start" ? run.modelSpan : run.answered.at(-1)?.span;
    if ("model" in event) {
      const model = modelAttributes(event.model);
      span?.setAttributes(model).updateName(`chat ${model["gen_ai.request.model"]}`);
    }
    if (event.type === "model_call_end") {
      span?.setAttributes({ ...usageAttributes(event.usage), "gen_ai.response.finish_reasons": [event.finishReason] });
    }
    if (event.type !== "model_call_start") endAnsweredSpans(key, run);
  }

  const unsubscribe = host.subscribe(onEvent);

  return {
    async onAgent(_input, ctx, next) {
      const stored = turnSpan.get(ctx);
      const isResumed = stored?.turnId === ctx.turnId;
      const parent =
        stored && (isResumed || ctx.parent) ? trace.setSpanContext(context.active(), stored) : context.active();
      const name = ctx.parent?.label ?? host.name;
      const { span, traceContext } = startSpan(`invoke_agent ${name}`, SpanKind.INTERNAL, ctx, parent, {
        "gen_ai.operation.name": "invoke_agent",
        "gen_ai.agent.name": name,
      });
      const { traceId, spanId, traceFlags } = span.spanContext();
      if (!isResumed) turnSpan.set(ctx, { turnId: ctx.turnId, traceId, spanId, traceFlags });
      const key = runKey(ctx);
      const run: Run = { traceContext, answered: [] };
      runs.set(key, run);
      try {
        const reply = await context.with(traceContext, () => next());
        span.setAttributes({ ...usageAttributes(reply.usage), "belay.status": reply.status });
        if (reply.stopReason) span.setAttribute("gen_ai.response.finish_reasons", [reply.stopReason]);
        return reply;
      } catch (error) {
        markThrown(span, error, ctx);
        throw error;
      } finally {
        span.end();
        run.ended = true;
        if (run.answered.length) setTimeout(endAnsweredSpans, COMMIT_WAIT_MS, key, run).unref();
        else endAnsweredSpans(key, run);
      }
    },

    async onModelCall(_request, ctx, next) {
      const run = runs.get(runKey(ctx));
      if (!run) return next();
      const { span, traceContext } = startSpan("chat", SpanKind.CLIENT, ctx, parentOf(run), {
        "gen_ai.operation.name": "chat",
      });
      run.modelSpan = span;
      try {
        const message = await context.with(traceContext, () => next());
        run.answered.push({ span, at: performance.now() });
        return message;
      } catch (error) {
        markThrown(span, error, ctx);
        span.end();
        throw error;
      } finally {
        run.modelSpan = undefined;
      }
    },

    async onActing(call, ctx, next) {
      const run = runs.get(runKey(ctx));
      if (!run) return next();
      const { span, traceContext } = startSpan(`execute_tool ${call.name}`, SpanKind.INTERNAL, ctx, parentOf(run), {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": call.name,
        "gen_ai.tool.call.id": call.id,
        "gen_ai.tool.type": "function",
      });
      try {
        const result = await context.with(traceContext, () => next());
        if (result.isError) markFailed(span, "tool_error");
        return result;
      } catch (error) {
        markThrown(span, error, ctx);
        throw error;
      } finally {
        span.end();
      }
    },

    stop() {
      unsubscribe();
      for (const [key, run] of runs) endAnsweredSpans(key, run);
    },
  };
}
