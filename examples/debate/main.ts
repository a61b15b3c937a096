// Two agents argue and you chair. After `npm run build`: npx jiti examples/debate/main.ts
import { createInterface } from "node:readline";
import { createMsgHub, createReActAgent, createUserAgent } from "belay-harness";

const model = process.env.BELAY_MODEL ?? "fake:fake";
const advocate = (name: string) =>
  createReActAgent({ name, model, instructions: `Argue for shipping by ${name}, in two sentences.` });
const sides = [await advocate("sea"), await advocate("rail")];

const terminal = createInterface({ input: process.stdin });
const lines = terminal[Symbol.asyncIterator]();
const chair = createUserAgent({
  name: "chair",
  async ask(heard) {
    process.stdout.write(`${heard}\n\nYour question, or nothing to end: `);
    return (await lines.next()).value ?? "";
  },
});

const hub = createMsgHub([...sides, chair], { sessionId: "debate" });
await hub.broadcast("Forty boxes must go from Shanghai to Duisburg. By sea or by rail?");
do {
  for (const side of sides) await hub.call(side);
} while ((await hub.call(chair)).text.trim());

terminal.close();
await Promise.all([...sides, chair].map((agent) => agent.close()));
