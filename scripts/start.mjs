// `npm start`: the belay command, on the freight example unless this folder has a belay.yaml. By default it serves.
import { existsSync } from "node:fs";
import { createServer } from "node:net";
import { fileURLToPath } from "node:url";

// npm runs scripts from the package's root, but paths in flags are meant from where it was called.
process.chdir(process.env.INIT_CWD ?? ".");
process.env.BELAY_LAUNCHER = "npm start --";

const ownProject = process.env.BELAY_CONFIG || ["belay.yaml", "belay.yml"].some(existsSync);
if (!ownProject) process.env.BELAY_CONFIG = fileURLToPath(new URL("../examples/freight/belay.yaml", import.meta.url));

const isTaken = (port) =>
  new Promise((resolve) => {
    const probe = createServer().on("error", () => resolve(true));
    probe.listen(port, "127.0.0.1", () => probe.close(() => resolve(false)));
  });

if (process.argv.length === 2) {
  process.argv.push("serve");
  if (!ownProject && (await isTaken(4100))) process.env.BELAY_SERVER_PORT ||= "0";
}

await import("../dist/bin.js");
