// If this fails after a change to a fact or an inbox item, the stores and exports that users have would fail too.
import { expect, onTestFinished, test } from "vitest";
import { openStore } from "../../src/stores/open.ts";
import { collect, eventsUntil, keptLog, said } from "../agents.ts";
import { sampleAgent } from "./format-1/sample-agent.mjs";
import { copyOfSample, factsIn, kinds, sampleExport, sampleFile } from "./samples.ts";

const exported = sampleExport(1);
const ids = (sessionId) => ({ userId: "ana", sessionId });
const sample = () => copyOfSample(sampleFile(1, "belay.db"));

async function open(store) {
  const effects = [];
  const agent = await sampleAgent({ store }, (name, what) => `Done: ${effects.push(`${name} ${what}`)}`);
  onTestFinished(() => agent.close());
  return { agent, effects };
}

test("the sample holds every kind of fact and of inbox item", async () => {
  const store = await openStore(sample(), { logger: keptLog() });
  onTestFinished(() => store.close());
  const inboxes = await Promise.all(["inbox", "resumed"].map((id) => store.inbox({ agent: "agent", ...ids(id) })));
  expect(kinds(inboxes.flat().map(({ data }) => JSON.parse(data)))).toBe(
    "answer interrupt observe report resume steer turn usage values",
  );
  expect(kinds(factsIn(exported))).toBe(
    "answered asked attempt closing context custom detached epoch messages parked reference reply report result " +
      "resumed started stop task told turn usage values",
  );
});

test.each(["store", "export"])("a suspended turn goes on from the %s, with all its history", async (from) => {
  const { agent, effects } = await open(from === "store" ? sample() : "memory");
  const session = from === "store" ? agent.session(ids("history")) : await agent.import(exported);
  const before = await session.snapshot();
  expect(before).toMatchObject({
    state: "suspended",
    values: { vessel: "MSC AURORA" },
    pending: [{ args: { what: "P2" } }],
  });
  expect(said(before, "user").join(" ")).toBe(
    "The port is open. !note !child Hello. !note Again? !look schedule !pay P1 And hurry. !pay P2",
  );
  expect(said(await session.state())[0]).toBe("So far, so good.");
  expect(kinds(await collect(session.events({ follow: false })))).toMatch(
    /compaction custom exceed_max_iters .* subagent/,
  );

  await session.respond(before.pending[0].id, { decision: "approve" });
  expect(await session.wait((await session.status()).turnId)).toMatchObject({ status: "completed", text: "好的。" });
  expect(effects).toContain("pay P2");
});

test("what waited in an inbox when its process died is all dealt with", async () => {
  const { agent, effects } = await open(sample());
  const resumed = agent.session(ids("resumed"));
  expect((await resumed.wait((await resumed.status()).turnId)).status).toBe("completed");

  const session = agent.session(ids("inbox"));
  const asked = await eventsUntil(session, ({ request }) => request?.kind === "uncertain");
  await session.respond(asked.at(-1).request.id, { result: "Booked." });
  const { turnId } = await session.submit("A repeat.", { requestId: "r1" });
  await session.wait(turnId);
  const results = async () =>
    said(await session.snapshot(), "user")
      .join()
      .match(/answered:/g)?.length;
  await expect.poll(results, { timeout: 60_000 }).toBe(2);

  expect(said(await session.snapshot(), "user").slice(2, 7)).toEqual([
    "!book B1",
    "Steered.",
    "Observed.",
    "!book B2",
    "Queued.",
  ]);
  expect([effects, (await session.state()).values]).toEqual([["pay P3"], { planMode: true }]);
});
