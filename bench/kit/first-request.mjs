// The smallest program that asks a model: first-request.mjs <baseline | react | harness> <baseURL> [store]
import { lookup } from "./lookup.mjs";

const [kind, baseURL, store] = process.argv.slice(2);
const model = { model: "mock", baseURL };

if (kind === "baseline") {
  const { baselineTurn } = await import("./baseline.mjs");
  await baselineTurn(model, [{ role: "user", content: "Hello." }], { tools: [lookup] });
} else {
  const { createHarnessAgent, createReActAgent } = await import("belay-harness");
  const agent = await (kind === "harness" ? createHarnessAgent : createReActAgent)({ model, tools: [lookup], store });
  await agent.call("Hello.");
  await agent.close();
}
