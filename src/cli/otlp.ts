import { context, trace } from "@opentelemetry/api";
import { AsyncLocalStorageContextManager } from "@opentelemetry/context-async-hooks";
import { setGlobalErrorHandler } from "@opentelemetry/core";
import { OTLPTraceExporter as JsonExporter } from "@opentelemetry/exporter-trace-otlp-http";
import { OTLPTraceExporter as ProtobufExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import { defaultResource, detectResources, envDetector, resourceFromAttributes } from "@opentelemetry/resources";
import { BasicTracerProvider, BatchSpanProcessor } from "@opentelemetry/sdk-trace-base";
import { messageOf } from "../core/errors.ts";
import type { Logger } from "../core/logger.ts";

/** Registers an SDK that exports by OTLP over HTTP. The SDK reads the address, headers and sampler from the variables. */
export function registerOtlp(format: "json" | "protobuf", logger: Logger): void {
  const exporter = format === "json" ? new JsonExporter() : new ProtobufExporter();
  const resource = defaultResource()
    .merge(resourceFromAttributes({ "service.name": "belay" }))
    .merge(detectResources({ detectors: [envDetector] }));
  setGlobalErrorHandler((error) => logger.warn({ error: messageOf(error) }, "spans could not be exported"));
  context.setGlobalContextManager(new AsyncLocalStorageContextManager().enable());
  trace.setGlobalTracerProvider(
    new BasicTracerProvider({ resource, spanProcessors: [new BatchSpanProcessor(exporter)] }),
  );
}
