// A worker of the cluster suite, in a process of its own.
import { createReActAgent } from "belay-harness";
import { lookup } from "./lookup.mjs";

await createReActAgent({ ...JSON.parse(process.argv[2]), tools: [lookup] });
process.on("disconnect", () => process.exit());
process.send("ready");
