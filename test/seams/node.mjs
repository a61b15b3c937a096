// One process of the storm. The test is its outside world, and brings it people's requests, both over IPC.
import { createReActAgent } from "belay-harness";
import { codeMode } from "belay-harness/plugins";
import { createServer } from "belay-harness/server";
import { agentOptions, openDesk } from "./desk.mjs";
import { connect } from "./rpc.mjs";

const { store, ...settings } = JSON.parse(process.argv[2]);
const logger = { debug() {}, info() {}, warn() {}, error() {} };

const outside = connect(process, (door, ...args) => doors[door](...args));
process.on("disconnect", () => process.exit());
const options = agentOptions(outside, { ...settings, plugins: [codeMode()] });
const agent = await createReActAgent({ ...options, store, logger, leaseMs: 1500 });
const doors = await openDesk(agent, outside, (channels) =>
  createServer({ agents: [agent], channels, logger, console: false, metrics: false }),
);
await outside("ready");
