// The process that plays the service's users. Each task answers with one message. See service.mjs.
import { once } from "node:events";
import { Agent, createServer, request } from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { createParser } from "eventsource-parser";
import { clock } from "./measure.mjs";

const agent = new Agent({ keepAlive: true });
const sessionPath = (id) => `/v1/agents/bench/sessions/${id}`;

async function send({ url, key }, user, path, body) {
  const headers = { authorization: `Bearer ${key}`, "x-user-id": user };
  const sent = request(url + path, { agent, headers, method: body ? "POST" : "GET" }).end(body && JSON.stringify(body));
  const [response] = await once(sent, "response");
  if (response.statusCode >= 300) throw new Error(`${path}: ${JSON.stringify(await json(response))}`);
  return response;
}

async function* dataOf(response) {
  const found = [];
  const parser = createParser({ onEvent: ({ data }) => found.push(data) });
  for await (const text of response.setEncoding("utf8")) {
    parser.feed(text);
    yield* found.splice(0);
  }
}

const frame = (delta, reason = null) =>
  `data: ${JSON.stringify({ choices: [{ index: 0, delta, finish_reason: reason }] })}\n\n`;

const tasks = {
  /** A model that starts every answer, and goes on with none until `together` of them are open. Gives its address. */
  async pacedModel({ together, words, everyMs }) {
    let open = 0;
    const server = createServer(async (incoming, response) => {
      await once(incoming.resume(), "end");
      response.writeHead(200, { "content-type": "text/event-stream" }).write(frame({ content: "word " }));
      if (++open === together) server.emit("all open");
      await allOpen;
      for (let sent = 1; sent < words; sent++) {
        await sleep(everyMs);
        response.write(frame({ content: "word " }));
      }
      response.end(`${frame({}, "stop")}data: [DONE]\n\n`);
    });
    const allOpen = once(server, "all open");
    await once(server.listen({ port: 0, host: "127.0.0.1", backlog: 8192 }), "listening");
    return `http://127.0.0.1:${server.address().port}/v1`;
  },

  /** Each of `sessions` users follows a turn of their own. Gives how many did not get the whole answer. */
  async stream({ target, sessions, words }) {
    async function one(index) {
      const events = await send(target, `user-${index}`, `${sessionPath("s")}/events`);
      await json(await send(target, `user-${index}`, `${sessionPath("s")}/turns`, { input: "Go." }));
      let text = "";
      for await (const data of dataOf(events)) {
        const event = JSON.parse(data);
        if (event.type === "text_delta") text += event.delta;
        if (event.type === "agent_end") return event.status === "completed" && text === "word ".repeat(words);
      }
    }
    const outcomes = await Promise.allSettled(Array.from({ length: sessions }, (_, index) => one(index)));
    return outcomes.filter(({ value }) => !value).length;
  },

  /** Milliseconds from sending a message to its first token, with the event stream open as a page has it. */
  async sessionApi({ target, sessionId }) {
    const events = await send(target, "ana", `${sessionPath(sessionId)}/events`);
    const started = clock();
    const submitted = send(target, "ana", `${sessionPath(sessionId)}/turns`, { input: "Go." }).then(json);
    let ms;
    for await (const data of dataOf(events)) {
      if (data.includes('"text_delta"')) ms ??= clock() - started;
      if (data.includes('"agent_end"')) break;
    }
    await submitted;
    return ms;
  },

  async chatCompletions({ target }) {
    const started = clock();
    const body = { model: "bench", stream: true, messages: [{ role: "user", content: "Go." }] };
    let ms;
    for await (const data of dataOf(await send(target, "ana", "/v1/chat/completions", body))) {
      if (/"content":"[^"]/.test(data)) ms ??= clock() - started;
    }
    return ms;
  },

  async ui({ target, sessionId }) {
    const started = clock();
    const body = { id: sessionId, messages: [{ id: "m1", role: "user", parts: [{ type: "text", text: "Go." }] }] };
    let ms;
    for await (const data of dataOf(await send(target, "ana", "/v1/agents/bench/ui", body))) {
      if (data.includes('"text-delta"')) ms ??= clock() - started;
    }
    return ms;
  },

  /** Finishes the turns numbered `from` up to `to`, five to a session, for 500 users. */
  async finishTurns({ target, from, to }) {
    let next = from;
    async function work() {
      while (next < to) {
        const session = next / 5;
        next += 5;
        const [user, turns] = [`user-${session % 500}`, `${sessionPath(`s${session}`)}/turns`];
        for (let turn = 0; turn < 5; turn++) {
          const { turnId } = await json(await send(target, user, turns, { input: "Go." }));
          const { status } = await json(await send(target, user, `${turns}/${turnId}?wait=true`));
          if (status !== "completed") throw new Error(`A turn ended as ${status}.`);
        }
      }
    }
    await Promise.all(Array.from({ length: 32 }, work));
    return to - from;
  },
};

process.on("message", async ({ task, settings }) => process.send(await tasks[task](settings)));
process.on("disconnect", () => process.exit(0));
