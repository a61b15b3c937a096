import { logEvents } from "../../server/logger.ts";
import type { Invocation } from "../arguments.ts";
import { loadConfig } from "../config/load.ts";
import { print, UsageError } from "../output.ts";
import { runService } from "../service.ts";

export async function worker(invocation: Invocation): Promise<number> {
  const config = await loadConfig(invocation, "work");
  if (config.agents.some(({ store }) => store === "memory")) {
    throw new UsageError("No other process can reach a memory store, so a worker needs a SQLite file or PostgreSQL.");
  }
  // One file serves both roles: its `worker: false` is meant for belay serve.
  const agents = config.agents.map((options) => ({ ...options, worker: true }));
  return runService({ ...config, agents }, async (started, logger) => {
    for (const agent of started) logEvents(agent, logger, { text: config.server.logText ?? false });
    logger.info({ agents: started.map(({ name }) => name) }, "working");
    print("ready");
    return undefined;
  });
}
