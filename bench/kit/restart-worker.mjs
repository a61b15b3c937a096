// A worker whose model reports each request to the parent, and never answers.
// Usage: restart-worker.mjs <store> [input to submit]
import { createReActAgent } from "belay-harness";

const [store, input] = process.argv.slice(2);
const model = { id: "bench", generate: () => new Promise(() => process.send("asked")) };
// The listener keeps this process alive, and ends it with its parent.
process.on("disconnect", () => process.exit());
const agent = await createReActAgent({ model, store });
if (input) await agent.session().submit(input);
