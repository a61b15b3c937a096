import { type Check, check, defineState, type Plugin, type PluginHost, traceContext } from "../../kit.ts";
import type { Tracing, TurnSpan } from "./tracing.ts";

export interface TelemetrySettings {
  /**
   * Puts messages, tool arguments and results in spans. By default it is on only if the variable
   * `OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT` is `true`.
   */
  text?: boolean;
}

export const telemetrySettings: Check = check.object({ text: check.boolean });

/**
 * OpenTelemetry spans for turns, model calls, tools and children. Until an SDK is registered it loads nothing.
 *
 * @example
 * const plugins = [telemetry()];
 */
export function telemetry(settings: TelemetrySettings = {}): Plugin {
  check.settings("telemetry", settings, telemetrySettings);
  const {
    text = /^(true|span_only|span_and_event)$/i.test(
      process.env.OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT ?? "",
    ),
  } = settings;
  const turnSpan = defineState<TurnSpan | null>("belay:trace", null);
  let host: PluginHost;
  let loading: Promise<Tracing> | undefined;
  let tracing: Tracing | undefined;

  function load(): Promise<Tracing> {
    loading ??= import("./tracing.ts").then(({ createTracing }) => {
      tracing = createTracing(host, turnSpan, text);
      return tracing;
    });
    return loading;
  }

  return {
    name: "telemetry",
    inherits: [turnSpan.name],
    start(given) {
      host = given;
    },
    stop() {
      tracing?.stop();
      loading = tracing = undefined;
    },
    middleware: [
      {
        passesInput: true,
        onAgent: (input, ctx, next) =>
          traceContext.isOn() ? load().then(({ onAgent }) => onAgent(input, ctx, next)) : next(),
        // These hooks are undefined until there is an SDK, because the engine copies and checks all data that passes a
        // hook.
        get onModelCall() {
          return tracing?.onModelCall;
        },
        get onActing() {
          return tracing?.onActing;
        },
      },
    ],
  };
}
