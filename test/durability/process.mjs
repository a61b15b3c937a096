// One process of an agent on a SQLite file: node process.mjs <store> <scene> [ids of turns].
import { appendFileSync } from "node:fs";
import { createReActAgent } from "belay-harness";
import { scriptedModel } from "belay-harness/testing";

const [store, scene, ...turnIds] = process.argv.slice(2);
const never = new Promise(() => {});

let neighbourAsked;
const neighbourRuns = new Promise((resolve) => {
  neighbourAsked = resolve;
});

const die = (name, effect) => ({
  name,
  description: "Kills the process.",
  input: { type: "object" },
  effect,
  async run() {
    if (scene === "work together") await neighbourRuns;
    appendFileSync(`${store}.deaths`, `${name}\n`);
    process.kill(process.pid, "SIGKILL");
  },
});

function reply({ messages }) {
  const { content } = messages.at(-1);
  if (content === "poison" || content === "book") return { toolCalls: [{ name: content }] };
  if (content !== "Neighbour." || scene !== "work together") return "ok";
  neighbourAsked();
  return never;
}

const agent = await createReActAgent({
  store,
  // The scene "idle" must not lose its lease on a slow machine, and the others must soon take one over.
  leaseMs: scene === "idle" ? 10_000 : 500,
  worker: scene !== "wait",
  model: scriptedModel(reply),
  tools: [die("poison", "read"), die("book", "write")],
});
const wait = (sessionId, turnId) => agent.session({ sessionId }).wait(turnId);

if (scene === "call") await agent.call("book", { sessionId: "s" });
else if (scene === "idle") await agent.session({ sessionId: "s" }).submit("Hello.");
else if (scene === "wait") {
  const waiting = wait("s", turnIds[0]);
  console.log("waiting");
  console.log((await waiting).text);
} else await Promise.all([wait("s", turnIds[0]), wait("neighbour", turnIds[1])]);
