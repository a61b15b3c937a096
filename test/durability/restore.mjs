// Rewinds with files, and is killed at its second change to the project: node restore.mjs <options as JSON> <turn>.
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";

const [options, beforeTurn] = process.argv.slice(2);

let changes = 0;
for (const name of ["renameSync", "unlinkSync", "rmdirSync"]) {
  const change = fs[name];
  fs[name] = (...args) => {
    const isInProject = /\/(a|swapped|inner)$/.test(args.at(-1));
    if (isInProject && ++changes === 2) process.kill(process.pid, "SIGKILL");
    return change(...args);
  };
}
syncBuiltinESMExports();

// The build takes the functions of `fs` when it loads.
const { createHarnessAgent } = await import("belay-harness");
const { scriptedModel } = await import("belay-harness/testing");
const agent = await createHarnessAgent({ ...JSON.parse(options), model: scriptedModel([]), worker: false });
console.log(JSON.stringify(await agent.session({ sessionId: "s" }).rewind({ beforeTurn, files: true })));
await agent.close();
