import { turnLogger } from "../../server/logger.ts";
import { timeEvents } from "../../server/timings.ts";
import type { Invocation } from "../arguments.ts";
import { print, UsageError } from "../output.ts";
import { runService } from "../service.ts";

export function worker(invocation: Invocation): Promise<number> {
  return runService(invocation, {
    purpose: "work",
    adjust(config) {
      if (config.agents.some(({ store }) => store === "memory")) {
        throw new UsageError(
          "No other process can reach a memory store, so a worker needs a SQLite file or PostgreSQL.",
        );
      }
      // One file serves both roles: its `worker: false` is meant for belay serve.
      return { ...config, agents: config.agents.map((options) => ({ ...options, worker: true })) };
    },
    async startServer(agents, config, logger) {
      const text = config.server.logText ?? false;
      for (const agent of agents) timeEvents(agent).listen(turnLogger(agent.name, logger, { text }));
      logger.info({ agents: agents.map(({ name }) => name) }, "working");
      print("ready");
      return undefined;
    },
  });
}
