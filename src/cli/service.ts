import type { BelayAgent } from "../core/agent.ts";
import { messageOf } from "../core/errors.ts";
import type { Logger } from "../core/logger.ts";
import { createHarnessAgent } from "../harness.ts";
import { createLogger } from "../server/logger.ts";
import { redacting } from "./agents.ts";
import type { Config } from "./config/load.ts";
import { EXIT } from "./output.ts";
import { stopAsked } from "./signals.ts";

/** What a long-running command puts in front of its agents. */
export interface Front {
  close(options: { drainMs?: number }): Promise<void>;
}

/** Starts the agents and then the front, runs until SIGTERM or Ctrl-C, and stops them in reverse. */
export async function runService(
  config: Config,
  startFront: (agents: BelayAgent[], logger: Logger) => Promise<Front | undefined>,
): Promise<number> {
  const stopped = stopAsked();
  const logger = await createLogger({ level: config.logLevel ?? "info" });
  for (const notice of config.notices) logger.warn({}, notice);
  // One tool's forgotten promise must not take every user's turn down.
  process.on("unhandledRejection", (error) =>
    logger.error({ error: config.redact(messageOf(error)) }, "unhandled rejection"),
  );

  const agents: BelayAgent[] = [];
  let front: Front | undefined;
  await redacting(config, async () => {
    try {
      for (const options of config.agents) agents.push(await createHarnessAgent({ ...options, logger }));
      front = await startFront(agents, logger);
      logger.info({ signal: await stopped }, "draining");
    } finally {
      // Together, so that no agent takes up new work while requests finish, and one drainMs bounds it all.
      const closing = [front, ...agents.toReversed()].map((part) => part?.close({ drainMs: config.server.drainMs }));
      for (const outcome of await Promise.allSettled(closing)) {
        if (outcome.status === "rejected")
          logger.error({ error: config.redact(messageOf(outcome.reason)) }, "failed to stop");
      }
    }
  });
  logger.info({}, "stopped");
  return EXIT.done;
}
