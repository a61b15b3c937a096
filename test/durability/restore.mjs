// Rewinds with files, and is killed at its second change to the project: node restore.mjs <options as JSON> <turn>.
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { createHarnessAgent } from "belay-harness";
import { scriptedModel } from "belay-harness/testing";

const [options, beforeTurn] = process.argv.slice(2);
const agent = await createHarnessAgent({ ...JSON.parse(options), model: scriptedModel([]), worker: false });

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

console.log(JSON.stringify(await agent.session({ sessionId: "s" }).rewind({ beforeTurn, files: true })));
await agent.close();
