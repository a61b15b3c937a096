// The process that plays one bad neighbour until it is killed. It sends a message once it is at full strength.
import { once } from "node:events";
import { Agent, request } from "node:http";
import { connect } from "node:net";
import { finished } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";

const { name, url, key } = JSON.parse(process.argv[2]);
const agent = new Agent({ keepAlive: true });
const headers = { authorization: `Bearer ${key}`, "x-user-id": "neighbour" };
const SESSIONS = "/v1/agents/bench/sessions";

const ignore = () => {};

/** Gives the status, once the whole response has been read. */
async function send(path, body) {
  const sent = request(url + path, { agent, headers, method: body ? "POST" : "GET" }).end(body);
  // The server may close the connection while a body that it has refused is still being sent.
  sent.on("error", ignore).on("socket", (socket) => socket.off("error", ignore).on("error", ignore));
  const [response] = await once(sent, "response");
  await finished(response.resume());
  return response.statusCode;
}

/** Runs `work` again and again in `count` loops, and fails on a status that is not `expected`. */
function repeat(count, expected, work) {
  async function loop(_, index) {
    for (let round = 0; ; round++) {
      const status = await work(index, round);
      if (!expected.includes(status)) throw new Error(`${name}: status ${status}`);
    }
  }
  Array.from({ length: count }, loop);
}

const neighbours = {
  flood() {
    const body = JSON.stringify({ input: "Go." });
    repeat(8, [202, 429], (index, round) => send(`${SESSIONS}/flood-${index}-${round}/turns`, body));
  },
  readers() {
    const paths = ["", "/events?follow=false", "/export"];
    repeat(8, [200], (index, round) => send(`${SESSIONS}/long${paths[(index + round) % paths.length]}`));
  },
  stuck() {
    const lines = Object.entries({ host: "127.0.0.1", ...headers }).map((header) => header.join(": "));
    for (let reader = 0; reader < 200; reader++) {
      const socket = connect(Number(new URL(url).port), "127.0.0.1").pause();
      socket.write(`GET ${SESSIONS}/long/events HTTP/1.1\r\n${lines.join("\r\n")}\r\n\r\n`);
    }
  },
  bodies() {
    const bodies = [
      "x".repeat(25_000_000),
      `${"[".repeat(9_000_000)}${"]".repeat(9_000_000)}`,
      JSON.stringify({ model: "bench", messages: Array(500_000).fill({ role: "user", content: "Go." }) }),
    ].map((text) => Buffer.from(text));
    const post = (body) => send("/v1/chat/completions", body).catch(() => "closed");
    repeat(3, [400, 413, 429, "closed"], (index) => post(bodies[index]));
  },
};

neighbours[name]();
await sleep(500);
process.send("started");
process.on("disconnect", () => process.exit(0));
