import { check, defineState, type Plugin, type PluginHost } from "../../kit.ts";
import type { Tracing, TurnSpan } from "./tracing.ts";

/** Where every copy of `@opentelemetry/api` 1.x keeps what an SDK has registered. */
const REGISTRY = Symbol.for("opentelemetry.js.api.1");

const hasSdk = () => (globalThis as { [REGISTRY]?: { trace?: unknown } })[REGISTRY]?.trace !== undefined;

/**
 * OpenTelemetry spans for turns, model calls, tools and children. Until an SDK is registered it loads nothing.
 *
 * @example
 * const plugins = [telemetry()];
 */
export function telemetry(settings: Record<string, never> = {}): Plugin {
  check.settings("telemetry", settings, check.object({}));
  const turnSpan = defineState<TurnSpan | null>("belay:trace", null);
  let host: PluginHost;
  let loading: Promise<Tracing> | undefined;
  let tracing: Tracing | undefined;

  function load(): Promise<Tracing> {
    loading ??= import("./tracing.ts").then(({ createTracing }) => {
      tracing = createTracing(host, turnSpan);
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
        onAgent: (input, ctx, next) => (hasSdk() ? load().then(({ onAgent }) => onAgent(input, ctx, next)) : next()),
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
