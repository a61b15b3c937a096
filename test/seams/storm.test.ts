// BELAY_KILLS=200 makes the storm longer, and BELAY_FIRST_SEED changes what the people do.
import { fork } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { scriptedModel } from "belay-harness/testing";
import { expect, onTestFinished, test } from "vitest";
import { openStore } from "../../src/stores/open.ts";
import { gate, keptLog, react, sqliteFile } from "../agents.ts";
import { seeded, sleep } from "../durability/cluster.ts";
import { lacksPostgres, startPostgres } from "../postgres.ts";
import { KEY } from "./desk.mjs";
import { createOutside } from "./outside.ts";
import { createPeople } from "./people.ts";
import { comeToRest, expectPromisesKept } from "./promises.ts";
import { connect } from "./rpc.mjs";

const KILLS = Number(process.env.BELAY_KILLS ?? 6);
const SEED = Number(process.env.BELAY_FIRST_SEED ?? 0);
const ACTIONS_PER_KILL = 12;
const KILL_AFTER = ["model", "write", "show", "write", "any time", "write"];
/** It only ends a hang. */
const TIMEOUT_MS = 240_000 + KILLS * 10_000;

async function serveHttp(outside) {
  const server = createServer(async (request, response) => {
    const body = await text(request).catch(() => undefined);
    if (!body) return response.destroy();
    const { status, json } = outside.handle("http", { path: request.url, headers: request.headers, body });
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(json));
  }).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  return `http://127.0.0.1:${server.address().port}`;
}

async function storm(location) {
  const dice = seeded(SEED);
  const { pick } = dice;
  const outside = createOutside(dice);
  const store = await openStore(location, { logger: keptLog() });
  onTestFinished(() => store.close());
  outside.auditor = await react({ store, worker: false, model: scriptedModel([]), credentials: { key: KEY } });
  const settings = { store: location, url: await serveHttp(outside), quota: outside.quota };
  const [killed, nodes, crashes] = [new Set(), new Set(), []];
  /** The next node that does this to the outside is killed before it hears back. */
  let fatal: string | undefined;
  let serial = 0;

  async function start() {
    const name = `n${++serial}`;
    const argument = JSON.stringify({ ...settings, node: name });
    const child = fork(new URL("node.mjs", import.meta.url), [argument], { execArgv: [], silent: true });
    onTestFinished(() => void child.kill("SIGKILL"));
    const ended = text(child.stderr).then((stderr) => {
      nodes.delete(node);
      if (!killed.has(name)) crashes.push(stderr);
      throw { code: "killed", stack: stderr };
    });
    const ready = gate();
    const ask = connect(child, async (what, details) => {
      if (what === "ready") return ready.open();
      const result = await outside.handle(what, details);
      // A write that the CRM refused gives "".
      if (what === fatal && result !== "" && nodes.has(node)) node.kill();
      return result;
    });
    const node = {
      send: (...request) => Promise.race([ended, ask(...request)]),
      kill() {
        fatal = undefined;
        killed.add(name);
        nodes.delete(node);
        child.kill("SIGKILL");
      },
    };
    await Promise.race([ready.opened, ended]);
    nodes.add(node);
  }

  const send = async (...request) =>
    nodes.size ? pick([...nodes]).send(...request) : Promise.reject({ code: "killed" });
  const people = createPeople(dice, outside, { scripts: true, send });
  await Promise.all([start(), start()]);
  for (let round = 0; round < KILLS; round++) {
    fatal = KILL_AFTER[round % KILL_AFTER.length];
    // If no node has done that yet, people go on for a while.
    for (
      let done = 0;
      done < ACTIONS_PER_KILL || (fatal && fatal !== "any time" && done < 5 * ACTIONS_PER_KILL);
      done++
    ) {
      people.act();
      await sleep(done < ACTIONS_PER_KILL ? pick([0, 20, 100]) : 200);
    }
    if (round === Math.floor(KILLS / 2)) people.leave();
    if (fatal) pick([...nodes]).kill();
    await start();
  }
  const run = { store, outside, people, killed };
  await comeToRest(run);
  expect(crashes).toEqual([]);
  await expectPromisesKept(run);
  expect([killed.size, people.erased.length]).toEqual([KILLS, 1]);
  expect(outside.writes).not.toEqual([]);
}

test("every promise holds in a storm of kills on SQLite", () => storm(sqliteFile()), TIMEOUT_MS);

test.skipIf(lacksPostgres)(
  "every promise holds in a storm of kills on PostgreSQL",
  async () => {
    const server = await startPostgres();
    onTestFinished(server.stop);
    await storm(server.url);
  },
  TIMEOUT_MS,
);
