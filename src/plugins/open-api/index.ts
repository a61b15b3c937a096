import { setTimeout as sleep } from "node:timers/promises";
import { check, errorMessage, type Plugin, type PluginHost, type Tool, unlessAborted, usableName } from "../../kit.ts";
import { type OpenApiServerSettings, type OpenApiSettings, openApiSettings } from "./settings.ts";

export { type OpenApiServerSettings, type OpenApiSettings, openApiSettings } from "./settings.ts";

/** After a failure, the pause is this many times as long as the attempt took. */
const RETRY_PAUSE_FACTOR = 10;
/** How long the turn that starts another attempt waits for it. */
const RETRY_WAIT_MS = 1000;

const failureText = (name: string, error: unknown) =>
  `The OpenAPI server ${name} has no tools: ${errorMessage(error)}.`;
const warningText = (name: string, warning: string) => `The OpenAPI server ${name}: ${warning}`;

/** Returns a function that gives the server's tools. It reads the document once, or again until that works. */
function toolLoader(name: string, settings: OpenApiServerSettings, { logger }: PluginHost, closed: AbortSignal) {
  let tools: Tool[] = [];
  let firstAttempt: Promise<void> | undefined;
  let retryAt = Number.POSITIVE_INFINITY;
  let lastFailure: string | undefined;

  async function attempt(): Promise<void> {
    const started = performance.now();
    retryAt = Number.POSITIVE_INFINITY;
    try {
      const { loadTools } = await import("./tools.ts");
      const loaded = await loadTools(name, settings, closed);
      tools = loaded.tools;
      for (const warning of loaded.warnings) logger.warn({ server: name }, warningText(name, warning));
    } catch (error) {
      retryAt = performance.now() + (performance.now() - started) * RETRY_PAUSE_FACTOR;
      const failure = failureText(name, error);
      if (failure !== lastFailure && !closed.aborted) logger.warn({ server: name }, failure);
      lastFailure = failure;
    }
  }

  return async (): Promise<Tool[]> => {
    firstAttempt ??= attempt();
    await firstAttempt;
    if (performance.now() >= retryAt) await Promise.race([attempt(), sleep(RETRY_WAIT_MS, undefined, { ref: false })]);
    return tools;
  };
}

/**
 * A deferred tool for each operation of the OpenAPI documents in `servers`.
 *
 * @example
 * const plugins = [openApi({ servers: { yard: { spec: "./yard.yaml" } } }), deferred()];
 */
export function openApi(settings: OpenApiSettings = {}): Plugin {
  check.settings("openApi", settings, openApiSettings);
  const servers = Object.entries(settings.servers ?? {});
  let replay: PluginHost["replay"];
  let loaders: (() => Promise<Tool[]>)[] = [];
  let closing: AbortController | undefined;

  return {
    name: "openApi",
    start(host) {
      replay = host.replay;
      closing = new AbortController();
      const { signal } = closing;
      loaders = servers.map(([name, server]) => toolLoader(name, server, host, signal));
      // Read early, so that the first turn waits less.
      if (host.worker && !replay) for (const load of loaders) void load();
    },
    async prepare(ctx) {
      if (replay)
        return { tools: replay.recordedTools(servers.map(([name]) => usableName(`${name}__x`).slice(0, -1))) };
      const lists = await unlessAborted(ctx.signal, Promise.all(loaders.map((load) => load())));
      // `flat` is many times slower on a long list.
      return { tools: ([] as Tool[]).concat(...lists) };
    },
    stop: () => closing?.abort(),
  };
}

/** Reads each document as an agent would, and says what it found. It calls no operation. */
export async function probeOpenApi({ servers = {} }: OpenApiSettings) {
  const { loadTools } = await import("./tools.ts");
  const findings: { status: "ok" | "warn" | "fail"; detail: string }[] = [];
  for (const [name, server] of Object.entries(servers)) {
    try {
      const { tools, warnings } = await loadTools(name, server, new AbortController().signal);
      findings.push({ status: "ok", detail: `${name} offers ${tools.length} tools` });
      for (const warning of warnings) findings.push({ status: "warn", detail: warningText(name, warning) });
    } catch (error) {
      findings.push({ status: "fail", detail: failureText(name, error) });
    }
  }
  return findings;
}
