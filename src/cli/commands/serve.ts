import { createServer } from "../../server/index.ts";
import type { Invocation } from "../arguments.ts";
import { note, print } from "../output.ts";
import { runService } from "../service.ts";
import { serveAndWatch, stopWithWatcher } from "../watch.ts";

export async function serve(invocation: Invocation): Promise<number> {
  if (invocation.switches.has("watch")) return serveAndWatch(invocation);
  stopWithWatcher();
  return runService(invocation, {
    purpose: "serve",
    async startServer(agents, config, logger) {
      const { auth, channels } = config;
      const server = await createServer({ agents, auth, server: config.server, channels, logger });
      const { url } = await server.listen();
      print(url);
      if (process.stderr.isTTY && config.server.console !== false) note(`Open the console at ${url}/ · Ctrl-C stops.`);
      return server;
    },
  });
}
