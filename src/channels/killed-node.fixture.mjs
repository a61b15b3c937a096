// A server for the conformance suite to kill. It runs the built package, on the SQLite file that it is given.
import { createReActAgent } from "../../dist/index.js";
import { createServer } from "../../dist/server.js";
import { scriptedModel } from "../../dist/testing.js";

const { file, channel, diesAt, hangs } = JSON.parse(process.argv[2]);
const dieAt = (moment) => moment === diesAt && process.kill(process.pid, "SIGKILL");

let real;
const lender = {
  name: "lender",
  start(host) {
    real = host.store;
  },
};
await createReActAgent({ name: "lender", model: "fake:fake", store: file, worker: false, plugins: [lender] });

async function deliver(delivery) {
  if (!delivery.items[0]?.id.startsWith("message:")) return real.deliver(delivery);
  dieAt("before storing");
  const isNew = await real.deliver(delivery);
  dieAt("after storing");
  if (isNew) process.send("stored");
  return isNew;
}

const echo = ({ messages }) => `SHIP${JSON.stringify(messages.at(-1).content).match(/ship (\d+)/)[1]} sails`;
const model = scriptedModel(hangs ? () => new Promise(() => {}) : echo);
const agent = await createReActAgent({ model, store: { ...real, deliver } });
const channels = { desk: { ...channel, agent: agent.name, allow: "*" } };
const server = await createServer({ agents: [agent], channels, console: false, metrics: false });
process.send(await server.listen({ port: 0 }));
process.on("disconnect", () => process.exit());
