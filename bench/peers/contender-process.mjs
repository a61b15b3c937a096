// One library, in a process of its own. It plays the turns that measures.mjs asks for, and says what they cost.
import { usage } from "./usage.mjs";

const { program, model, database, workspace } = JSON.parse(process.argv[2]);

const { open } = await import(`./contenders/${program}.mjs`);
const agent = await open({ model, database, workspace });
let sessions = 0;

async function turn() {
  let text = "";
  await agent.turn(`session-${process.pid}-${sessions++}`, (delta) => {
    text += delta;
  });
  return { text };
}

async function play({ turns, together }) {
  const before = usage();
  const answers = [];
  if (together) answers.push(...(await Promise.all(Array.from({ length: turns }, turn))));
  else while (answers.length < turns) answers.push(await turn());
  const { cpuMs, peakBytes } = usage();
  return { answers, cpuMs: cpuMs - before.cpuMs, peakBytes };
}

process.on("message", async (order) => process.send(await play(order)));
process.on("disconnect", () => process.exit(1));
process.on("SIGTERM", async () => {
  await agent.close?.();
  process.exit(0);
});
