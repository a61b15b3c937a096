import { beforeAll, describe, expect, test } from "vitest";
import { until } from "../../src/testing/store-conformance/fixture.ts";
import { deltaFrame, wireText } from "../mock-provider.ts";
import { lacksPostgres, sql, startPostgres } from "../postgres.ts";
import { createFleet, takeOrder } from "./fleet.ts";

const DAY = 86_400_000;

describe.skipIf(lacksPostgres)("a cluster", () => {
  let server;
  beforeAll(async () => {
    server = await startPostgres();
    return server.stop;
  });

  const expectAlive = (...nodes) => {
    for (const { child, stderr } of nodes) expect([child.exitCode, child.signalCode], stderr).toEqual([null, null]);
  };

  test("loses and repeats nothing when its workers are killed", async () => {
    const url = await server.database();
    const fleet = await createFleet(url);
    await fleet.order({ sessions: 6, turns: 3 });
    for (let kills = 1; kills <= 3; kills++) {
      const { child, exited } = await fleet.worker();
      await until("some bookings", () => fleet.booked().length >= kills * 7);
      child.kill("SIGKILL");
      await exited;
    }
    await fleet.worker();
    await fleet.expectAllDone();
    await until(
      "the queue to empty",
      async () => !(await sql(url, "SELECT FROM belay_queue.jobs WHERE locked_at IS NULL")).length,
    );
  });

  test("a worker that is paused past its lease starts no tool when it wakes, and takes new work", async () => {
    let isStale = true;
    const stale = { calls: [{ name: "book", args: { ref: "stale" } }] };
    const fleet = await createFleet(await server.database(), (request) => (isStale ? stale : takeOrder(request)));
    const sleeper = await fleet.worker();
    await Promise.all([
      fleet.inMidTurn(3, () => sleeper.child.kill("SIGSTOP")),
      fleet.order({ sessions: 3, turns: 1 }),
    ]);
    await new Promise(setImmediate);
    isStale = false;
    const successor = await fleet.worker();
    await fleet.expectAllDone();
    successor.child.kill("SIGTERM");
    await successor.exited;
    sleeper.child.kill("SIGCONT");
    await fleet.order({ sessions: 3, turns: 1 });
    await fleet.expectAllDone();
    expectAlive(sleeper);
  });

  test.each([
    ["for a moment", () => {}],
    ["for longer than a lease", () => new Promise((resolve) => setTimeout(resolve, 3000))],
  ])("goes on after PostgreSQL has crashed in mid-turn %s", async (_, outage) => {
    const fleet = await createFleet(await server.database());
    await fleet.order({ sessions: 4, turns: 2 });
    const starting = Promise.all([fleet.worker(), fleet.worker()]);
    let done;
    await fleet.inMidTurn(4, async (answer) => {
      await starting;
      done = fleet.expectAllDone();
      await server.crash();
      answer();
      expect(await fleet.api.ready()).toBe(false);
      await expect(fleet.api.session({ sessionId: "late" }).submit("order late")).rejects.toMatchObject({
        code: "store_unavailable",
      });
      await outage();
      await server.start();
    });
    await done;
    expect(await fleet.api.ready()).toBe(true);
    expectAlive(...(await starting));
  });

  test("goes on while its connections are dropped", async () => {
    const fleet = await createFleet(await server.database());
    const workers = await Promise.all([fleet.worker(), fleet.worker()]);
    await Promise.all([fleet.inMidTurn(1, () => {}), fleet.order({ sessions: 1, turns: 1 })]);
    const ordered = fleet.order({ sessions: 6, turns: 4 });
    await fleet.inMidTurn(1, () => ordered);
    for (let drops = 1; drops <= 8; drops++) {
      await until("some bookings", () => fleet.booked().length >= drops * 5);
      await server.dropConnections();
    }
    await fleet.expectAllDone();
    expectAlive(...workers);
  });

  test("nodes whose clocks disagree neither steal a lease nor keep one", async () => {
    const fleet = await createFleet(await server.database());
    const slow = await fleet.worker({ skewMs: -DAY, leaseMs: 60_000 });
    let fast;
    const joining = fleet.inMidTurn(2, async () => {
      fast = await fleet.worker({ skewMs: DAY });
    });
    await Promise.all([joining, fleet.order({ sessions: 2, turns: 1 })]);
    await fleet.expectAllDone();
    expect([fleet.mock.requests.length, fast.said]).toEqual([6, ["ready"]]);

    slow.child.kill("SIGTERM");
    await slow.exited;
    await Promise.all([fleet.inMidTurn(2, () => fast.child.kill("SIGKILL")), fleet.order({ sessions: 2, turns: 1 })]);
    await fleet.worker({ skewMs: -DAY });
    await fleet.expectAllDone();
  });

  test("a rolling restart hands turns over, and repeats no call of the model", async () => {
    const fleet = await createFleet(await server.database());
    // No lease can expire within the test, so only a handover moves a turn.
    const settings = { leaseMs: 600_000, concurrency: 3 };
    await fleet.order({ sessions: 3, turns: 8 });
    let starting = fleet.worker(settings);
    for (let restarts = 0; restarts < 2; restarts++) {
      const old = starting;
      await fleet.inMidTurn(1, async () => {
        starting = fleet.worker(settings);
        await starting;
        (await old).child.kill("SIGTERM");
      });
      if (restarts) expect(await (await old).exited).toEqual([0, null]);
    }
    await fleet.expectAllDone();
    expect(fleet.mock.requests).toHaveLength(3 * 8 * 3);
  });

  test("one node watches the tokens of another's turn, and interrupts it", async () => {
    const words = ["same ", "same ", "航\0".repeat(5000), "end"];
    const raw = words.map((content) => deltaFrame({ content }));
    const fleet = await createFleet(await server.database(), [{ raw, end: "stall" }]);
    const session = fleet.api.session({ sessionId: "s" });
    const { turnId } = await session.submit("Go.");
    const starting = fleet.worker({ leaseMs: 600_000 });
    let text = "";
    for await (const event of session.events()) {
      if (event.type === "text_delta") text += event.delta;
      if (text.endsWith("end")) break;
    }
    await starting;
    expect(text).toBe(words.join(""));
    await session.interrupt();
    expect((await session.wait(turnId)).status).toBe("interrupted");
  });

  test("steering and answers cross nodes", async () => {
    const fleet = await createFleet(await server.database(), [
      { calls: [{ name: "sign", args: { ref: "C1" } }] },
      "Signed.",
    ]);
    const session = fleet.api.session({ sessionId: "s" });
    const { turnId } = await session.submit("Sign C1.");
    await Promise.all([fleet.inMidTurn(1, () => session.steer("Quickly.")), fleet.worker({ leaseMs: 600_000 })]);
    const { pending } = await session.wait(turnId);
    await session.respond(pending[0].id, { decision: "approve" });
    expect([(await session.wait(turnId)).text, fleet.booked()]).toEqual(["Signed.", ["C1"]]);
    expect(fleet.mock.requests[1].messages.map(({ content }) => wireText(content))).toContain("Quickly.");
  });
});
