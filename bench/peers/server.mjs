import assert from "node:assert/strict";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { startChild } from "./child.mjs";

const PROBE = new URL("servers/probe.mjs", import.meta.url).href;
const POLL_MS = 5;
/** A server that uses less than this share of a core for `IDLE_MS` has finished what a turn left to do. */
const IDLE_SHARE = 0.2;
const IDLE_MS = 25;
const MOST_IDLE_CHECKS = 40;

/**
 * How to start a contender's server and speak to it. `events(url, session)` reads a session from its start, and gives
 * `{ text }` for a delta, `{ request }` when a person is asked, and `{ outcome }` when the turn ends.
 */
export const driverOf = ({ program, served }) => import(`./servers/${served ? program : "hosted"}/index.mjs`);

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

async function isListening(port) {
  const socket = connect(port, "127.0.0.1");
  try {
    await once(socket, "connect");
    return true;
  } catch {
    return false;
  } finally {
    socket.destroy();
  }
}

/**
 * Starts a contender's own server, and resolves once it listens. Its users are in this process, so their CPU is not
 * counted. `app` is "plain", with the one tool of the measures, or "durable", with workflows and writes.
 */
export async function startServer({ contender, model, folders, app = "plain", env }) {
  const driver = await driverOf(contender);
  await driver.build?.(app);
  const { portVariable, ...command } = driver.commandOf({ contender, app, model, folders });
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const variables = { ...command.env, ...env, [portVariable]: String(port) };
  const { ask, stop, whileAlive, startedAt } = startChild({ ...command, env: variables, preload: PROBE, folders });
  while (!(await whileAlive(isListening(port)))) await sleep(POLL_MS);

  /** Reads a session's events to the end of its turn, which must complete. */
  async function read(session) {
    let text = "";
    for await (const event of driver.events(url, session)) {
      if (event.text === undefined) {
        assert.equal(event.outcome, "completed", "the turn did not complete");
        return { session, text };
      }
      text += event.text;
    }
    assert.fail("the events ended before the turn did");
  }

  const turn = async () => read(await driver.submit(url));

  async function usageWhenIdle() {
    let usage = await ask("usage");
    for (let checks = 0; checks < MOST_IDLE_CHECKS; checks++) {
      const before = usage;
      await sleep(IDLE_MS);
      usage = await ask("usage");
      if (usage.cpuMs - before.cpuMs < IDLE_MS * IDLE_SHARE) break;
    }
    return usage;
  }

  async function play({ turns, together }) {
    const before = await ask("usage");
    const answers = [];
    if (together) answers.push(...(await whileAlive(Promise.all(Array.from({ length: turns }, turn)))));
    else while (answers.length < turns) answers.push(await whileAlive(turn()));
    const { cpuMs, peakBytes } = await usageWhenIdle();
    return { answers, cpuMs: cpuMs - before.cpuMs, peakBytes };
  }

  return { url, play, read, stop, whileAlive, startedAt };
}
