// Serves one session of one library. It passes each request on, and adds no lock, record or retry of its own.
import { existsSync } from "node:fs";
import { createServer } from "node:http";
import { PassThrough } from "node:stream";

const { program, model, database } = JSON.parse(process.argv[2]);
const isRestart = existsSync(database);

const events = new PassThrough();
const emit = (event) => events.write(`${JSON.stringify(event)}\n`);

const { open } = await import(`./${program}.mjs`);
const agent = await open({ model, database, emit });
const actions = { "/submit": agent.submit, "/approve": agent.approve };

createServer({ keepAliveTimeout: 600_000 }, (request, response) => {
  if (request.url === "/events") return events.pipe(response);
  actions[request.url]().catch((error) => console.error(error));
  response.end("{}");
}).listen(Number(process.env.PORT), "127.0.0.1");

if (isRestart) await agent.recover();
