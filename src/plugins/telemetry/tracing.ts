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
  inside: TraceContext;
  calling?: Span;
  /** A call's usage is known once its reply is committed, so its span is ended then, at the time it was answered. */
  answered: { span: Span; at: number }[];
  over?: boolean;
}

/** How long a run's last reply may take to be committed, before its span ends with no usage. */
const COMMIT_MS = 10_000;
/** The engine's ways of saying that the work will come through again. */
const PAUSES = ["Waiting", "Released"];

const keyOf = ({ userId, sessionId, turnId }: Pick<Context, "userId" | "sessionId" | "turnId">) =>
  JSON.stringify([userId, sessionId, turnId]);

/** An error's message may quote what a user said, so only its type is recorded. */
function markFailed(span: Span, type: string): void {
  span.setAttribute("error.type", type).setStatus({ code: SpanStatusCode.ERROR });
}

function markThrown(span: Span, error: unknown, { signal }: Context): void {
  const name = error instanceof Error ? error.name : "_OTHER";
  if (signal.aborted) span.setAttribute("belay.status", "interrupted");
  else if (PAUSES.includes(name)) span.setAttribute("belay.status", "waiting");
  else markFailed(span, error instanceof BelayError ? error.code : name);
}

export function createTracing(host: PluginHost, turnSpan: State<TurnSpan | null>): Tracing {
  const runs = new Map<string, Run>();

  function start(name: string, kind: SpanKind, ctx: Context, parent: TraceContext, own: Attributes) {
    const attributes = { "gen_ai.conversation.id": ctx.sessionId, "belay.turn.id": ctx.turnId, ...own };
    // Asked for each time, since the SDK may have been replaced.
    const span = trace.getTracer("belay-harness").startSpan(name, { kind, attributes }, parent);
    return { span, inside: trace.setSpan(parent, span) };
  }

  /** Under the turn's span even where no context manager carries it. */
  function parentOf(run: Run): TraceContext {
    const active = context.active();
    const sameTrace = trace.getSpanContext(active)?.traceId === trace.getSpanContext(run.inside)?.traceId;
    return sameTrace ? active : run.inside;
  }

  function settle(key: string, run: Run): void {
    for (const { span, at } of run.answered.splice(0)) span.end(at);
    if (run.over && runs.get(key) === run) runs.delete(key);
  }

  function hear(event: BusEvent): void {
    if (!runs.size || !(event.type.startsWith("model_") || event.type === "agent_end")) return;
    const key = keyOf(event);
    const run = runs.get(key);
    if (!run) return;
    if (event.type === "model_retry") return void run.calling?.addEvent("retry", { "belay.attempt": event.attempt });
    const span = event.type === "model_call_start" ? run.calling : run.answered.at(-1)?.span;
    if ("model" in event) {
      const model = modelAttributes(event.model);
      span?.setAttributes(model).updateName(`chat ${model["gen_ai.request.model"]}`);
    }
    if (event.type === "model_call_end") {
      span?.setAttributes({ ...usageAttributes(event.usage), "gen_ai.response.finish_reasons": [event.finishReason] });
    }
    if (event.type !== "model_call_start") settle(key, run);
  }

  const unsubscribe = host.subscribe(hear);

  return {
    async onAgent(_input, ctx, next) {
      const known = turnSpan.get(ctx);
      const goesOn = known?.turnId === ctx.turnId;
      const parent = known && (goesOn || ctx.parent) ? trace.setSpanContext(context.active(), known) : context.active();
      const name = ctx.parent?.label ?? host.name;
      const { span, inside } = start(`invoke_agent ${name}`, SpanKind.INTERNAL, ctx, parent, {
        "gen_ai.operation.name": "invoke_agent",
        "gen_ai.agent.name": name,
      });
      const { traceId, spanId, traceFlags } = span.spanContext();
      if (!goesOn) turnSpan.set(ctx, { turnId: ctx.turnId, traceId, spanId, traceFlags });
      const key = keyOf(ctx);
      const run: Run = { inside, answered: [] };
      runs.set(key, run);
      try {
        const reply = await context.with(inside, () => next());
        span.setAttributes({ ...usageAttributes(reply.usage), "belay.status": reply.status });
        if (reply.stopReason) span.setAttribute("gen_ai.response.finish_reasons", [reply.stopReason]);
        return reply;
      } catch (error) {
        markThrown(span, error, ctx);
        throw error;
      } finally {
        span.end();
        run.over = true;
        if (run.answered.length) setTimeout(settle, COMMIT_MS, key, run).unref();
        else settle(key, run);
      }
    },

    async onModelCall(_request, ctx, next) {
      const run = runs.get(keyOf(ctx));
      if (!run) return next();
      const { span, inside } = start("chat", SpanKind.CLIENT, ctx, parentOf(run), { "gen_ai.operation.name": "chat" });
      run.calling = span;
      try {
        const message = await context.with(inside, () => next());
        run.answered.push({ span, at: performance.now() });
        return message;
      } catch (error) {
        markThrown(span, error, ctx);
        span.end();
        throw error;
      } finally {
        run.calling = undefined;
      }
    },

    async onActing(call, ctx, next) {
      const run = runs.get(keyOf(ctx));
      if (!run) return next();
      const { span, inside } = start(`execute_tool ${call.name}`, SpanKind.INTERNAL, ctx, parentOf(run), {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": call.name,
        "gen_ai.tool.call.id": call.id,
        "gen_ai.tool.type": "function",
      });
      try {
        const result = await context.with(inside, () => next());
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
      for (const [key, run] of runs) settle(key, run);
    },
  };
}
