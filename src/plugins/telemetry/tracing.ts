import {
  type Attributes,
  context,
  type Span,
  SpanKind,
  SpanStatusCode,
  type Context as TraceContext,
  trace,
} from "@opentelemetry/api";
import {
  BelayError,
  type BusEvent,
  type Context,
  type Middleware,
  type PluginHost,
  type State,
  traceContext as w3c,
} from "../../kit.ts";
import { modelAttributes, usageAttributes } from "./attributes.ts";
import { clipText, inputAttribute, messagesAttribute, textParts } from "./text.ts";

/** The span of a session's latest turn. It is in the log, so a child or a later run finds it from any process. */
export type TurnSpan = { turnId: string; traceId: string; spanId: string; traceFlags: number };

export type Tracing = Required<Pick<Middleware, "onAgent" | "onModelCall" | "onActing">> & { stop(): void };

/** One run of a turn in this process. */
interface Run {
  ctx: Context;
  traceContext: TraceContext;
  modelSpan?: Span;
  /**
   * Model calls that have answered. Usage is known only once the reply is committed, so each span is ended then, with
   * the time of the answer.
   */
  answered: { span: Span; at: number }[];
  /** The context of each tool call's latest span, and the spans of workflows' open steps, by id. */
  calls: Map<string, TraceContext>;
  steps: Map<string, Span>;
  /** Set once the run has ended, until its last commit's events have come. */
  lastCommitTimer?: NodeJS.Timeout;
}

/** How long a run's last commit may take, before the spans that wait for it end without it. */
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

export function createTracing(host: PluginHost, turnSpan: State<TurnSpan | null>, withText: boolean): Tracing {
  const runs = new Map<string, Run>();

  function startSpan(name: string, kind: SpanKind, ctx: Context, parent: TraceContext, extraAttributes: Attributes) {
    const attributes = {
      "gen_ai.conversation.id": ctx.sessionId,
      "session.id": ctx.parent?.rootSessionId ?? ctx.sessionId,
      "user.id": ctx.userId,
      "belay.turn.id": ctx.turnId,
      ...extraAttributes,
    };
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

  /** Where a turn's span belongs. The active span may be another caller's, whose request only woke the session. */
  function parentOfTurn(ctx: Context, stored: TurnSpan | null): TraceContext {
    const active = context.active();
    const parent = stored && (stored.turnId === ctx.turnId || ctx.parent) ? stored : w3c.parse(ctx.traceparent);
    return parent ? trace.setSpanContext(active, parent) : trace.deleteSpan(active);
  }

  function endAnsweredSpans(run: Run): void {
    for (const { span, at } of run.answered.splice(0)) span.end(at);
  }

  function endRun(key: string, run: Run): void {
    clearTimeout(run.lastCommitTimer);
    endAnsweredSpans(run);
    for (const span of run.steps.values()) span.setAttribute("belay.status", "waiting").end();
    run.steps.clear();
    if (runs.get(key) === run) runs.delete(key);
  }

  /** A step that calls a tool has that tool's span. A step that ends in a later run gets a second span there. */
  function onStep(run: Run, { id, toolCallId, parentId, name, kind, status }: Extract<BusEvent, { type: "step" }>) {
    if (kind === "call") return;
    const parent = run.calls.get(parentId ?? toolCallId) ?? run.traceContext;
    const attributes = { "belay.step.id": id, "belay.step.kind": kind };
    const span = run.steps.get(id) ?? startSpan(`step ${name}`, SpanKind.INTERNAL, run.ctx, parent, attributes).span;
    run.steps.set(id, span);
    if (status === "started") return;
    if (status === "failed") markFailed(span, "step_error");
    span.setAttribute("belay.status", status).end();
    run.steps.delete(id);
  }

  function onEvent(event: BusEvent): void {
    if (!runs.size || !(event.type.startsWith("model_") || event.type === "agent_end" || event.type === "step")) return;
    const key = runKey(event);
    const run = runs.get(key);
    if (!run) return;
    if (event.type === "step") onStep(run, event);
    else if (event.type === "agent_end" && run.lastCommitTimer) endRun(key, run);
    else onModelEvent(run, event);
  }

  function onModelEvent(run: Run, event: BusEvent): void {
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
      // Taken from the context, which has the reply as `onOutput` left it.
      const reply = withText && run.ctx.messages.findLast(({ role }) => role === "assistant");
      if (reply) span?.setAttribute("gen_ai.output.messages", messagesAttribute([reply]));
    }
    if (event.type !== "model_call_start") endAnsweredSpans(run);
  }

  const unsubscribe = host.subscribe(onEvent);

  return {
    async onAgent(input, ctx, next) {
      const stored = turnSpan.get(ctx);
      const isResumed = stored?.turnId === ctx.turnId;
      const parent = parentOfTurn(ctx, stored);
      const name = ctx.parent?.label ?? host.name;
      const { span, traceContext } = startSpan(`invoke_agent ${name}`, SpanKind.INTERNAL, ctx, parent, {
        "gen_ai.operation.name": "invoke_agent",
        "gen_ai.agent.name": name,
        ...(withText && { "gen_ai.input.messages": inputAttribute(input) }),
      });
      const { traceId, spanId, traceFlags } = span.spanContext();
      if (!isResumed) turnSpan.set(ctx, { turnId: ctx.turnId, traceId, spanId, traceFlags });
      const key = runKey(ctx);
      const run: Run = { ctx, traceContext, answered: [], calls: new Map(), steps: new Map() };
      runs.set(key, run);
      try {
        const reply = await context.with(traceContext, () => next());
        span.setAttributes({ ...usageAttributes(reply.usage), "belay.status": reply.status });
        if (reply.stopReason) span.setAttribute("gen_ai.response.finish_reasons", [reply.stopReason]);
        if (withText) {
          span.setAttribute("gen_ai.output.messages", messagesAttribute([{ role: "assistant", content: reply.text }]));
        }
        return reply;
      } catch (error) {
        markThrown(span, error, ctx);
        throw error;
      } finally {
        span.end();
        run.lastCommitTimer = setTimeout(endRun, COMMIT_WAIT_MS, key, run).unref();
      }
    },

    async onModelCall(request, ctx, next) {
      const run = runs.get(runKey(ctx));
      if (!run) return next();
      const { span, traceContext } = startSpan("chat", SpanKind.CLIENT, ctx, parentOf(run), {
        "gen_ai.operation.name": "chat",
        ...(withText && {
          "gen_ai.system_instructions": JSON.stringify(textParts(request.system)),
          "gen_ai.input.messages": messagesAttribute(request.messages),
        }),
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
        ...(withText && { "gen_ai.tool.call.arguments": clipText(JSON.stringify(call.args)) }),
      });
      run.calls.set(call.id, traceContext);
      try {
        const result = await context.with(traceContext, () => next());
        if (result.isError) markFailed(span, "tool_error");
        if (withText) span.setAttribute("gen_ai.tool.call.result", clipText(result.content));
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
      for (const [key, run] of runs) endRun(key, run);
    },
  };
}
