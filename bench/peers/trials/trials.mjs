// What each contender does when its process is killed in the middle of a turn, or when a person answers twice.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { newHome } from "../home.mjs";
import { driverOf, startServer } from "../server.mjs";
import { startLedger } from "./ledger.mjs";

const BILLS = ["a", "b", "c"];
const SCRIPT = `for (const bill of ${JSON.stringify(BILLS)}) await tools.pay({ bill });\nreturn "Paid."; // `;
const PAY_ONE = { tool: "pay", args: { bill: "a" } };
/** Long enough for a contender to store what it had begun to store. */
const SETTLE_MS = 500;

/** Gives `use` the means to start servers that share one store, one ledger, and a model that makes one call. */
async function withStage({ contender, mock }, { plan, onPaid = () => {} }, use) {
  const ledger = await startLedger(onPaid);
  const setup = { contender, model: mock.model({ steps: 1, ...plan }), folders: newHome(), app: "durable" };
  const servers = [];
  async function start() {
    servers.push(await startServer({ ...setup, env: { LEDGER_URL: ledger.url } }));
    return servers.at(-1);
  }
  await mock.replan({});
  try {
    return await use({ start, paid: ledger.paid, driver: await driverOf(contender) });
  } finally {
    for (const server of servers) await server.stop("SIGKILL");
    ledger.close();
  }
}

/** Follows a turn to its end, and says how it got there. `answer(id)` is the person. */
async function endingOf({ driver, mock, server, session }, answer) {
  async function follow() {
    let wasAsked = false;
    for await (const { request, outcome } of driver.events(server.url, session)) {
      if (outcome) return { outcome, wasAsked };
      if (!request || wasAsked) continue;
      wasAsked = true;
      await answer(request);
    }
    assert.fail("the events ended before the turn did");
  }
  const { outcome, wasAsked } = await server.whileAlive(follow());
  if (outcome !== "completed") return "failed";
  const results = (await mock.lastRequest()).messages.filter(({ role }) => role === "tool");
  if (!results.some(({ content }) => content.includes("Paid."))) return "told";
  return wasAsked ? "asked" : "finished";
}

/** Kills the server `afterMs` after the ledger has `bill`, and before the tool has its answer. */
function killInWrite(context, { plan, bill, afterMs = 0 }) {
  const written = Promise.withResolvers();
  const killed = Promise.withResolvers();
  function onPaid(each) {
    if (each !== bill) return;
    written.resolve();
    return killed.promise;
  }
  return withStage(context, { plan, onPaid }, async ({ start, paid, driver }) => {
    const first = await start();
    const session = await first.whileAlive(driver.submit(first.url));
    await first.whileAlive(written.promise);
    if (afterMs) await sleep(afterMs);
    await first.stop("SIGKILL");
    killed.resolve();

    const server = await start();
    // The person looks in the ledger, and says that the write happened.
    const confirm = (id) => driver.confirm(server.url, session, id, "Paid.");
    return { ending: await endingOf({ ...context, driver, server, session }, confirm), paid };
  });
}

/** Kills the server in the model call that follows a write, and times its return. */
export function recovery(context) {
  const { mock } = context;
  const written = Promise.withResolvers();
  async function onPaid() {
    await mock.replan({ delayMs: 60_000 });
    await mock.stats();
    written.resolve();
  }
  return withStage(context, { plan: PAY_ONE, onPaid }, async ({ start, paid, driver }) => {
    const first = await start();
    const session = await first.whileAlive(driver.submit(first.url));
    await first.whileAlive(written.promise);
    while (!(await first.whileAlive(mock.stats())).requests) await sleep(5);
    await first.stop("SIGKILL");
    await mock.replan({});

    const server = await start();
    const confirm = (id) => driver.confirm(server.url, session, id, "Paid.");
    const ending = await endingOf({ ...context, driver, server, session }, confirm);
    const { firstAt } = await mock.stats();
    assert.ok(firstAt, "the model was not called again");
    return { afterWrite: { ending, paid }, recoveryMs: firstAt - server.startedAt };
  });
}

const approveTwice = (context) =>
  withStage(context, { plan: { tool: "refund", args: { bill: "a" } } }, async ({ start, paid, driver }) => {
    const server = await start();
    const session = await server.whileAlive(driver.submit(server.url));
    async function answerTwice(id) {
      assert.equal(paid.length, 0, "the write did not wait for its approval");
      await sleep(SETTLE_MS);
      // One of them may be refused.
      await Promise.any([driver.approve(server.url, session, id), driver.approve(server.url, session, id)]);
    }
    const ending = await endingOf({ ...context, driver, server, session }, answerTwice);
    await sleep(SETTLE_MS);
    return { ending, paid };
  });

/** Each outcome is `{ ending, paid }`. The libraries are tried only with tools, not with workflows or scripts. */
export async function trials(context) {
  const inTool = await killInWrite(context, { plan: PAY_ONE, bill: "a" });
  const approvedTwice = await approveTwice(context);
  if (!context.contender.served) return { inTool, approvedTwice };

  const { SCRIPT_ARGUMENT } = await driverOf(context.contender);
  const inSecondWrite = (plan) => killInWrite(context, { plan, bill: "b" });
  return {
    inTool,
    approvedTwice,
    inSlowTool: await killInWrite(context, { plan: PAY_ONE, bill: "a", afterMs: SETTLE_MS }),
    inStep: await inSecondWrite({ tool: "pay_all", args: { bills: BILLS } }),
    inStepWithNoRetries: await inSecondWrite({ tool: "pay_all", args: { bills: BILLS, noRetries: true } }),
    inScript: await inSecondWrite({ tool: "run_code", args: { [SCRIPT_ARGUMENT]: SCRIPT }, markIn: SCRIPT_ARGUMENT }),
  };
}
