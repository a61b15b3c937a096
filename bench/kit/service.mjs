import { fork } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createHarnessAgent } from "belay-harness";
import { createServer } from "belay-harness/server";
import { scratchFolder } from "./measure.mjs";

const KEY = "bench-key";

/** A harness agent on SQLite, behind auth and the default limits, in this process. */
export async function startService(options) {
  const folder = scratchFolder();
  const homes = { store: join(folder, "belay.db"), workspace: join(folder, "workspace") };
  const agent = await createHarnessAgent({ name: "bench", ...homes, ...options });
  const server = await createServer({ agents: [agent], auth: { apiKeys: [{ key: KEY, trusted: true }] } });
  const { url } = await server.listen({ port: 0 });
  return { agent, target: { url, key: KEY }, close: () => server.close().then(() => agent.close()) };
}

/** The service's users, in another process, so that their memory and CPU are not counted. See service-users.mjs. */
export function startUsers() {
  const child = fork(new URL("service-users.mjs", import.meta.url), { execArgv: [] });
  let closed = false;
  child.on("exit", () => closed || process.exit(1));
  return {
    async run(task, settings) {
      child.send({ task, settings });
      return (await once(child, "message"))[0];
    },
    close() {
      closed = true;
      child.kill();
    },
  };
}
