// Steps a second, beside DBOS, on one throwaway PostgreSQL that syncs to disk. Both run in this process and take turns.
import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import { createReActAgent, defineWorkflow } from "belay-harness";
import { createJiti } from "jiti";
import { medians, wallMs } from "../kit/index.mjs";
import { installPeers, versionOf } from "../peers/installed.mjs";

const { startPostgres } = await createJiti(import.meta.url).import("../../test/postgres.ts");

const FOLDER = fileURLToPath(new URL("../dbos/", import.meta.url));
const PACKAGE = "@dbos-inc/dbos-sdk";
/** Each workflow's steps, which run one after another. */
const STEPS = 50;
const WORKFLOWS_AT_ONCE = 10;
/** For each of the two, since their defaults differ. */
const CONNECTIONS = 10;

async function countTo(step) {
  let sum = 0;
  for (let done = 0; done < STEPS; done++) sum += await step(async () => 1);
  return sum;
}

async function startDbos(url) {
  const { DBOS } = createRequire(FOLDER)(PACKAGE);
  const count = DBOS.registerWorkflow(() => countTo((work) => DBOS.runStep(work, { name: "one" })), { name: "count" });
  const quiet = { enableOTLP: false, tracingEnabled: false, runAdminServer: false, logLevel: "error" };
  DBOS.setConfig({ name: "bench", systemDatabaseUrl: url, systemDatabasePoolSize: CONNECTIONS, ...quiet });
  await DBOS.launch();
  return { count, close: () => DBOS.shutdown() };
}

async function startBelay(url) {
  const workflow = defineWorkflow({
    name: "count",
    description: "Count.",
    input: { type: "object" },
    run: ({ effect }, flow) => countTo((work) => flow.step("one", work, { effect })),
  });
  const model = { id: "unused", generate: () => assert.fail("A run calls no model.") };
  const agent = await createReActAgent({ model, tools: [workflow], store: `${url}?pool_size=${CONNECTIONS}` });
  async function count(effect) {
    const session = agent.session({ sessionId: crypto.randomUUID() });
    const { turnId } = await session.run("count", { effect });
    return (await session.wait(turnId)).output;
  }
  return { count, close: () => agent.close() };
}

const stepsPerSecond = (count) => async () => {
  const runOne = async () => assert.equal(await count(), STEPS);
  const ms = await wallMs(() => Promise.all(Array.from({ length: WORKFLOWS_AT_ONCE }, runOne)));
  return (1000 * STEPS * WORKFLOWS_AT_ONCE) / ms;
};

export default async function () {
  installPeers(FOLDER);
  const server = await startPostgres({ fsync: true });
  try {
    const [dbos, belay] = [await startDbos(await server.database()), await startBelay(await server.database())];
    const contenders = {
      dbos: stepsPerSecond(dbos.count),
      read: stepsPerSecond(() => belay.count("read")),
      write: stepsPerSecond(() => belay.count("write")),
    };
    const rates = await medians(contenders, { rounds: 3, warmUps: 1 });
    await Promise.all([dbos.close(), belay.close()]);
    const method = `${WORKFLOWS_AT_ONCE} workflows of ${STEPS} steps at once, ${CONNECTIONS} connections; DBOS ${versionOf(PACKAGE, FOLDER)}`;
    const row = (effect, atLeast) => ({
      name: `${effect} steps a second`,
      value: rates[effect] / rates.dbos,
      unit: "× DBOS's steps",
      atLeast,
      detail: `${Math.round(rates[effect])} against ${Math.round(rates.dbos)}; ${method}`,
    });
    return [row("read", 1), row("write", 0.7)];
  } finally {
    await server.stop();
  }
}
