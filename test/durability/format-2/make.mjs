// Made the samples. They stand for what users have stored, so they are never made again. After `npm run build`:
//
//   node make.mjs                 belay.db and export.jsonl
//   node make.mjs postgres://…    postgres.sql, through an empty database and pg_dump
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { ChannelError } from "belay-harness/server";
import { die, exportOf, gate, MADE_AT, never, run, turnClockBack, until } from "../sample-kit.mjs";
import { answerHttps, turnStoreClockBack } from "./outside.mjs";
import { IMAGE, ids, MANAGER, MINUTE, sampleAgent, sampleServer, signIn } from "./sample-agent.mjs";

const beside = (name) => fileURLToPath(new URL(name, import.meta.url));
const [postgresUrl] = process.argv.slice(2);
const isChild = "SAMPLE" in process.env;
const sample = beside(postgresUrl ? "postgres.sql" : "belay.db");
if (existsSync(sample)) throw new Error("The sample exists, and is never made again.");

const { root, shift } = isChild
  ? JSON.parse(process.env.SAMPLE)
  : { root: mkdtempSync(join(tmpdir(), "belay-sample-")), shift: Date.now() - MADE_AT };
const store = postgresUrl ?? join(root, "belay.db");
turnClockBack(shift);
const tokens = { access_token: "bo-token", token_type: "Bearer" };
// Notices fail, and so stay in the outbox.
const stopAnswering = await answerHttps(({ url }) => (url.endsWith("/token") ? { json: tokens } : { status: 503 }));

const open = (effect) => sampleAgent({ store, folder: join(root, "workspace"), leaseMs: 5 * MINUTE, effect });
const asks = (name, args = {}) => `!${name} ${JSON.stringify(args)}`;
const script = (second) =>
  asks("run_code", {
    code: `const draw = Math.random() + " " + Date.now();
return [draw, await tools.book({ what: draw }), await tools.${second}({ what: "S2" })].join();`,
  });
const waitsIn = (session, kind) => until(async () => (await session.status()).steps?.some((s) => s.kind === kind));

async function history(agent) {
  const session = agent.session(ids("history"));
  const { turnId } = await session.submit(
    [
      { type: "text", text: "The vessel is full." },
      { type: "file", name: "货单.txt", url: `data:text/plain;base64,${btoa("40 boxes of tea")}` },
      { type: "image", url: IMAGE },
    ],
    { messageId: "m1" },
  );
  await session.wait(turnId);
  await session.update({ title: "Tea" });
  await session.feedback(turnId, { score: 1, comment: "Quick." });
  await run(session, asks("quote"));

  // A rewind stores a state checkpoint. The next comes 32 entries later, inside the script below.
  const rewound = await session.submit(asks("book", { what: "B1" }));
  await session.wait(rewound.turnId);
  await session.rewind({ beforeTurn: rewound.turnId });

  const stalled = await session.submit("!stall");
  for await (const { delta } of session.events()) if (delta === "Half a") break;
  await session.withdraw((await session.submit("Withdrawn.")).turnId);
  await session.interrupt();
  await session.wait(stalled.turnId);

  await session.signal("sailed", "on time");
  await session.wait((await session.run("track", { what: "T0" })).turnId);

  const refund = await run(session, asks("refund", { what: "R0" }));
  await session.respond(refund.pending[0].id, { decision: "approve", args: { what: "R1" } }, { by: MANAGER });
  await until(async () => (await session.status()).state === "idle");

  await session.setHandoff(true);
  await session.say("A person here.");
  await until(async () => (await session.transcript()).at(-1).content === "A person here.");
  await session.setHandoff(false);

  await agent.search("boat", { userId: "ana", order: "relevance" });
  await run(session, script("pay"));
}

async function waits(agent) {
  const [sleeping, waiting, background, timers] = ["sleeping", "waiting", "background", "timers"].map((id) =>
    agent.session(ids(id)),
  );
  await sleeping.run("hold", { what: "H1" });
  await waitsIn(sleeping, "sleep");
  await waiting.run("track", { what: "T1" });
  await waitsIn(waiting, "signal");
  await run(background, asks("watch", { what: "docked" }));

  await run(timers, asks("follow_up", { input: "Any news?", cron: "20 8 * * *" }));
  await timers.run("book", { what: "B2" }, { at: MADE_AT + 15 * MINUTE });
  await timers.submit("Renew?", { at: "2025-01-01T00:00:00Z" });

  const failed = agent.session(ids("failed"));
  await run(failed, "!fail").catch(() => {});
  await failed.setHandoff(true);
}

async function connections(agent) {
  await agent.credentials({ userId: "ana" }).set("wiki", "her-token 上海");
  const [ana, bo] = ["ana", "bo"].map((userId) => agent.session({ ...ids("sign-in"), userId }));
  await ana.wait((await ana.run("leads", {})).turnId);
  await signIn(agent, (await bo.wait((await bo.run("leads", {})).turnId)).pending[0]);
  await until(async () => (await bo.status()).state === "idle");
}

async function chats(agent) {
  const shown = [];
  let hasFailed = false;
  const { say } = await sampleServer(agent, {
    async send({ id }, { text }) {
      if (id === "3") throw new ChannelError("rejected", "The bot is blocked.");
      if (id !== "4") return void shown.push(`${id} ${text}`);
      hasFailed = true;
      throw new Error("The platform is down.");
    },
    // This message is still in its chat's inbox when the process dies.
    complete: async (message) => (message.id === "unread" ? never : message),
  });
  await say("1", "m1", asks("refund", { what: "R2" }));
  await until(() => shown.some((line) => /^2 .*R2/s.test(line)));
  await say("3", "m1", "Hello.");
  await until(async () => (await agent.undelivered()).length);
  await say("4", "m1", "Hello.");
  await until(() => hasFailed);
  await say("5", "m1", asks("pay", { what: "P1" }));
  await until(() => shown.some((line) => /^5 .*P1/s.test(line)));
  await say("4", "unread", asks("book", { what: "B3" }));
}

/** Dies in the second write of a script. */
async function firstProcess() {
  const writing = gate();
  const agent = await open((name, what) => (what === "S2" ? (writing.resolve() ?? never) : `${name} ${what}`));
  await history(agent);
  await waits(agent);
  await connections(agent);
  await chats(agent);
  const session = agent.session(ids("killed"));
  await run(session, asks("watch", { what: "cleared" }));
  await session.submit(script("book"));
  await writing.promise;
  die();
}

/** The dead process still has the lease, so all this stays in the inbox. */
async function secondProcess() {
  const agent = await open(die);
  const session = agent.session(ids("killed"));
  const { turns } = await session.snapshot();
  await session.update({ title: "Cut short" });
  await session.feedback(turns[0].turnId, { score: -1 });
  await session.signal("sailed", "early");
  await session.say("We are on it.");
  await session.setHandoff(true);
  // It waits for the holder of the lease.
  session.withdraw((await session.submit("Withdrawn.")).turnId).catch(() => {});
  for await (const { type, event } of session.events({ follow: false })) {
    if (type !== "subagent" || event.type !== "agent_start") continue;
    const child = agent.session(ids(event.sessionId));
    await child.signal("cleared", "by customs");
    await child.wait(event.turnId);
  }
  if (!postgresUrl) writeFileSync(beside("export.jsonl"), await exportOf(agent.session(ids("history"))));
  await agent.close();
}

/** Without pg_dump's comments, and the commands that only psql reads. */
function dump() {
  // Unless the columns are named, PostgreSQL 13 refuses the rows of a table that has a generated one.
  const flags = ["--column-inserts", "--rows-per-insert=100", "--no-owner"];
  const text = execFileSync("pg_dump", [...flags, postgresUrl]).toString();
  const sql = text
    .replace(/^--\n(-- .*\n)+--\n|^-- Dumped .*\n|^\\(un)?restrict .*\n/gm, "")
    .replace(/;\n\n\n+/g, ";\n");
  return `-- A dump of a store of format 2. It stands for the stores that users have, so it never changes.
-- The schema belay_queue is made by graphile-worker (MIT licence).
${sql.trim()}\n`;
}

if (isChild) await firstProcess();
else {
  await (await open(die)).close();
  const restoreClock = postgresUrl && (await turnStoreClockBack(postgresUrl, shift));
  const env = { ...process.env, SAMPLE: JSON.stringify({ root, shift }) };
  const { signal } = spawnSync(process.execPath, process.argv.slice(1), { stdio: "inherit", env });
  if (signal !== "SIGKILL") throw new Error("The first process did not reach its end.");
  // Without its lock file, a process is not known to be dead.
  for (const name of readdirSync(root)) if (name.includes("-holder-")) rmSync(join(root, name));
  await secondProcess();
  if (postgresUrl) await restoreClock();
  writeFileSync(sample, postgresUrl ? dump() : readFileSync(store));
  stopAnswering();
  rmSync(root, { recursive: true });
}
