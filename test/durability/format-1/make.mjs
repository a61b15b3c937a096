// Made belay.db and export.jsonl. They stand for what users have stored, so they are never made again.
import { spawnSync } from "node:child_process";
import { existsSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { die, exportOf, gate, MADE_AT, never, run, turnClockBack, until } from "../sample-kit.mjs";
import { sampleAgent } from "./sample-agent.mjs";

const beside = (name) => fileURLToPath(new URL(name, import.meta.url));
const [scene, shift = Date.now() - MADE_AT] = process.argv.slice(2);
turnClockBack(Number(shift));

const options = { store: beside("belay.db"), leaseMs: 500 };
const ids = (sessionId) => ({ userId: "ana", sessionId });

async function history() {
  const agent = await sampleAgent(options, die);
  const session = agent.session(ids("history"));
  await agent.observe([{ role: "user", name: "ops", content: "The port is open." }], ids("history"));
  await run(session, "!note");
  await run(session, "!child Hello.");
  await session.compact();
  await agent.with({ maxIters: 1 }).call("!note", ids("history"));
  const cached = { onAgent: () => ({ status: "completed", text: "From the cache." }) };
  await agent.with({ middleware: [cached] }).call("Again?", ids("history"));
  await run(session, "!look schedule");
}

async function inbox() {
  const slowChild = gate();
  const booking = gate();
  let host;
  const effects = { slow: () => slowChild.promise, B1: () => booking.resolve() ?? never };
  const agent = await sampleAgent(
    options,
    (name, what) => effects[what]?.() ?? `${name}: ${what}`,
    (given) => {
      host = given;
    },
  );
  const past = agent.session(ids("history"));
  await until(async () => (await past.status()).state === "idle");
  const [{ id }] = (await run(past, "!pay P1")).pending;
  await past.steer("And hurry.");
  await agent.call([], { ...ids("history"), answers: { [id]: { decision: "approve" } } });
  await run(past, "!pay P2");

  const session = agent.session(ids("inbox"));
  await run(session, "!background !look slow");
  await run(session, "!background !pay P3");
  await until(async () => (await session.pending()).length);
  await session.submit("!book B1");
  await booking.promise;
  // The turn is in its write, so all this stays in the inbox.
  await session.respond((await session.pending())[0].id, { decision: "approve" });
  await session.steer("Steered.");
  await agent.observe("Observed.", ids("inbox"));
  await session.interrupt((await session.submit("!book B2")).turnId);
  await session.submit("Queued.", { requestId: "r1", extra: { tenant: 7 } });
  await session.setPlanMode(true);
  await host.generate({ ...ids("inbox"), system: "Sum up.", prompt: "The day." });
  const reported = new Promise((resolve) => agent.subscribe(({ type }) => type === "agent_end" && resolve()));
  slowChild.resolve("On time.");
  await reported;
  die();
}

async function copies() {
  const agent = await sampleAgent({ ...options, worker: false }, die);
  const stopped = agent.session(ids("resumed"));
  await stopped.submit("Resume me.");
  await stopped.interrupt();
  await stopped.resume();
  const copy = await agent.session(ids("history")).fork({ sessionId: "copy" });
  writeFileSync(beside("export.jsonl"), await exportOf(copy));
  await agent.close();
}

if (scene) await { history, inbox }[scene]();
else if (existsSync(options.store)) throw new Error("The sample exists, and is never made again.");
else {
  for (const name of ["history", "inbox"])
    spawnSync(process.execPath, [beside("make.mjs"), name, shift], { stdio: "inherit" });
  await copies();
}
