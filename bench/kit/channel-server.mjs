// A server with one Telegram webhook, whose model repeats each message after a pause.
// Usage: channel-server.mjs <store> <the stand-in's URL>
import { setTimeout as sleep } from "node:timers/promises";
import { createReActAgent } from "belay-harness";
import { createServer } from "belay-harness/server";

const MODEL_MS = 200;
const [store, baseURL] = process.argv.slice(2);

async function generate({ messages }) {
  await sleep(MODEL_MS);
  return { text: messages.at(-1).content, toolCalls: [], finishReason: "stop" };
}

process.on("disconnect", () => process.exit());
const agent = await createReActAgent({ model: { id: "bench", generate }, store });
const desk = { kind: "telegram", token: "42:token", secret: "secret", baseURL, agent: agent.name, allow: "*" };
const server = await createServer({ agents: [agent], channels: { desk } });
process.send(await server.listen({ port: 0 }));
