import { setTimeout as sleep } from "node:timers/promises";
import type { BelayAgent } from "../core/agent.ts";
import { messageOf } from "../core/errors.ts";
import type { Logger } from "../core/logger.ts";
import type { Middleware } from "../core/plugin.ts";
import { createHarnessAgent } from "../harness.ts";
import { createLogger } from "../server/logger.ts";
import { DRAIN_MS } from "../server/settings.ts";
import { UNTRUSTED } from "../session/control.ts";
import type { Invocation } from "./arguments.ts";
import { type Config, loadConfig } from "./config/load.ts";
import { EXIT } from "./output.ts";
import { waitForStopSignal } from "./signals.ts";
import { flushTraces, startTraces } from "./traces.ts";
import { withRedactedErrors } from "./with-agent.ts";

/** The HTTP server of a long-running command. */
export interface RunningServer {
  close(options: { drainMs?: number }): Promise<void>;
}

export interface Service {
  purpose: "serve" | "work";
  /** Checks or changes the configuration before anything starts. */
  adjust?(config: Config): Config;
  startServer(agents: BelayAgent[], config: Config, logger: Logger): Promise<RunningServer | undefined>;
}

/** Marks every turn untrusted. A scheduled turn has no remote caller, but it reads files that a remote user can write. */
const markUntrusted: Middleware = {
  onStateReady(_, ctx) {
    if (!ctx.untrusted) ctx.values.set(UNTRUSTED, true);
  },
};

async function drain(server: RunningServer | undefined, agents: BelayAgent[], drainMs: number): Promise<unknown[]> {
  const started = performance.now();
  const serverClosed = Promise.allSettled([server?.close({ drainMs })]);
  // A protocol's client cannot follow its turn to another process, so open requests get half of the time to finish.
  // The other half is for every turn to reach a step boundary.
  await Promise.race([serverClosed, sleep(drainMs / 2, undefined, { ref: false })]);
  const left = Math.max(0, Math.round(drainMs - (performance.now() - started)));
  const closed = await Promise.allSettled(agents.toReversed().map((agent) => agent.close({ drainMs: left })));
  return [...(await serverClosed), ...closed].flatMap((each) => (each.status === "rejected" ? [each.reason] : []));
}

/** Starts the agents and then the server, runs until SIGTERM or Ctrl-C, and stops them in reverse. */
export async function runService(invocation: Invocation, service: Service): Promise<number> {
  const stopped = waitForStopSignal();
  // A module, a database or a plugin may hang the boot, and a stop must not wait for it.
  const unlessStopped = <T>(work: Promise<T>) => Promise.race([stopped.then(() => undefined), work]);
  const loaded = await unlessStopped(loadConfig(invocation, service.purpose));
  if (!loaded) return EXIT.done;
  const config = service.adjust?.(loaded) ?? loaded;
  const logger = await createLogger({ level: config.logLevel ?? "info", redact: config.redact });
  for (const notice of config.notices) logger.warn({}, notice);
  // One tool's forgotten promise must not take every user's turn down.
  process.on("unhandledRejection", (error) => logger.error({ error: messageOf(error) }, "unhandled rejection"));

  await startTraces(logger);
  const agents: BelayAgent[] = [];
  let server: RunningServer | undefined;
  await withRedactedErrors(config, async () => {
    try {
      for (const options of config.agents) {
        const middleware = [...(config.auth ? [markUntrusted] : []), ...(options.middleware ?? [])];
        const agent = await unlessStopped(createHarnessAgent({ ...options, middleware, logger }));
        if (!agent) return;
        agents.push(agent);
      }
      server = await service.startServer(agents, config, logger);
      logger.info({ signal: await stopped }, "draining");
    } finally {
      for (const error of await drain(server, agents, config.server.drainMs ?? DRAIN_MS)) {
        logger.error({ error: messageOf(error) }, "failed to stop");
      }
      await flushTraces(logger);
    }
  });
  logger.info({}, "stopped");
  return EXIT.done;
}
