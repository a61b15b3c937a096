import type { ProxyTracerProvider } from "@opentelemetry/api";
import { BelayError, messageOf } from "../core/errors.ts";
import type { Logger } from "../core/logger.ts";
import { unlessAborted } from "../lib/abort.ts";
import { traceContext } from "../lib/trace-context.ts";

const FLUSH_MS = 5000;

/** The format that OpenTelemetry's variables ask for, or `undefined` if they ask for no export. */
export function otlpFormat(env: NodeJS.ProcessEnv): "json" | "protobuf" | undefined {
  const setting = (name: string) => env[`OTEL_EXPORTER_OTLP_TRACES_${name}`] || env[`OTEL_EXPORTER_OTLP_${name}`];
  const endpoint = setting("ENDPOINT");
  const isWanted = env.OTEL_TRACES_EXPORTER ? /\botlp\b/i.test(env.OTEL_TRACES_EXPORTER) : endpoint;
  if (!isWanted || env.OTEL_SDK_DISABLED?.toLowerCase() === "true") return undefined;
  if (endpoint && !(/^\s*https?:\/\//i.test(endpoint) && URL.canParse(endpoint))) {
    throw new BelayError("invalid_config", "The OTLP endpoint must be an http(s) URL, such as http://jaeger:4318.");
  }
  const protocol = setting("PROTOCOL") || "http/protobuf";
  if (protocol === "http/json") return "json";
  if (protocol === "http/protobuf") return "protobuf";
  throw new BelayError(
    "invalid_config",
    `Belay does not export traces by ${protocol}. Set OTEL_EXPORTER_OTLP_PROTOCOL to http/protobuf or http/json, and use the collector's HTTP port, usually 4318.`,
  );
}

/** Starts to export spans if the variables ask for it, unless the user has loaded an SDK of their own. */
export async function startTraces(logger: Logger): Promise<void> {
  if (traceContext.isOn()) return;
  try {
    const format = otlpFormat(process.env);
    if (format) (await import("./otlp.ts")).registerOtlp(format, logger);
  } catch (error) {
    // A platform may set these variables for every program, so they must not stop the service.
    logger.warn({}, `No traces are exported. ${messageOf(error)}`);
  }
}

/** Sends the spans that the registered SDK still holds. */
export async function flushTraces(logger: Logger): Promise<void> {
  if (!traceContext.isOn()) return;
  const { trace } = await import("@opentelemetry/api");
  const proxy = trace.getTracerProvider() as ProxyTracerProvider;
  const provider = proxy.getDelegate() as { forceFlush?(): Promise<void> };
  try {
    await unlessAborted(AbortSignal.timeout(FLUSH_MS), provider.forceFlush?.());
  } catch (error) {
    logger.warn({ error: messageOf(error) }, "the last spans could not be exported");
  }
}
