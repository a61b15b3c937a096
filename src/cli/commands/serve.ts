import { createServer } from "../../server/index.ts";
import type { Invocation } from "../arguments.ts";
import { loadConfig } from "../config/load.ts";
import { note, print } from "../output.ts";
import { runService } from "../service.ts";

export async function serve(invocation: Invocation): Promise<number> {
  const config = await loadConfig(invocation, "serve");
  return runService(config, async (agents, logger) => {
    const server = await createServer({ agents, auth: config.auth, server: config.server, logger });
    const { url } = await server.listen();
    print(url);
    if (process.stderr.isTTY && config.server.console !== false) note(`Open the console at ${url}/ · Ctrl-C stops.`);
    return server;
  });
}
