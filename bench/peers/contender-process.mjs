// One contender, in a process of its own. It plays the turns that measures.mjs asks for, and says what they cost.
const { program, model, database, workspace } = JSON.parse(process.argv[2]);

const realFetch = globalThis.fetch;
globalThis.fetch = (input, init) => {
  const { hostname } = new URL(input.url ?? input);
  if (hostname === "127.0.0.1") return realFetch(input, init);
  console.error(`${program} asked for ${hostname}, and was refused: only the mock model may be reached.`);
  return Promise.reject(new Error("The benchmark allows no request beyond loopback."));
};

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

async function peakBytes() {
  // On Linux, maxRSS starts from that of the parent process.
  if (process.platform !== "linux") return process.resourceUsage().maxRSS * 1024;
  const status = await (await import("node:fs/promises")).readFile("/proc/self/status", "utf8");
  return Number(/VmHWM:\s*(\d+)/.exec(status)[1]) * 1024;
}

async function play({ turns, together }) {
  const before = process.cpuUsage();
  const answers = [];
  if (together) answers.push(...(await Promise.all(Array.from({ length: turns }, turn))));
  else while (answers.length < turns) answers.push(await turn());
  const { user, system } = process.cpuUsage(before);
  return { answers, cpuMs: (user + system) / 1000, peakBytes: await peakBytes() };
}

process.on("message", async (order) => process.send(await play(order)));
process.on("disconnect", async () => {
  await agent.close?.();
  process.exit(0);
});
