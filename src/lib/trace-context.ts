// W3C trace context, in and out. The OpenTelemetry API is loaded only once an SDK has been registered.

import type { SpanContext } from "@opentelemetry/api";

/** Where every copy of `@opentelemetry/api` 1.x keeps what an SDK has registered. */
const REGISTRY = Symbol.for("opentelemetry.js.api.1");
const TRACEPARENT = /^(?!ff)[\da-f]{2}-(?!0{32})([\da-f]{32})-(?!0{16})([\da-f]{16})-([\da-f]{2})(?:-|$)/;

let api: Promise<typeof import("@opentelemetry/api")> | undefined;

function loadApi() {
  api ??= import("@opentelemetry/api");
  return api;
}

/** Whether an OpenTelemetry SDK is registered in this process. */
const isOn = (): boolean => (globalThis as { [REGISTRY]?: { trace?: unknown } })[REGISTRY]?.trace !== undefined;

/** The span that a `traceparent` names. A value that is not valid is ignored, as the standard asks. */
function parse(traceparent: string | null | undefined): SpanContext | undefined {
  const [, traceId, spanId, flags] = TRACEPARENT.exec(traceparent ?? "") ?? [];
  if (!traceId || !spanId || !flags) return undefined;
  return { traceId, spanId, traceFlags: Number.parseInt(flags, 16), isRemote: true };
}

/** The active span, as a header for a request that goes out. */
async function headers(): Promise<{ traceparent: string } | undefined> {
  if (!isOn()) return undefined;
  const { trace, isSpanContextValid } = await loadApi();
  const span = trace.getActiveSpan()?.spanContext();
  if (!span || !isSpanContextValid(span)) return undefined;
  return { traceparent: `00-${span.traceId}-${span.spanId}-${span.traceFlags.toString(16).padStart(2, "0")}` };
}

/** Runs `work` below the span that a caller's `traceparent` names. */
async function follow<T>(traceparent: string | null | undefined, work: () => Promise<T>): Promise<T> {
  const parent = isOn() && parse(traceparent);
  if (!parent) return work();
  const { context, trace } = await loadApi();
  // The host's own instrumentation may have read the header already, and started a span below it.
  if (trace.getActiveSpan()?.spanContext().traceId === parent.traceId) return work();
  return context.with(trace.setSpanContext(context.active(), parent), work);
}

/**
 * Carries a trace across processes. With no OpenTelemetry SDK registered, it does nothing.
 *
 * @example
 * const response = await fetch(url, { headers: await traceContext.headers() });
 */
export const traceContext = { isOn, parse, headers, follow };
