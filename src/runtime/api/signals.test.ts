import { scriptedModel } from "belay-harness/testing";
import { expect, test } from "vitest";
import { ana, byHistory, call, eventsUntil, gate, react, said, workflow } from "../../../test/agents.ts";
import { onEachStore } from "../../../test/each-store.ts";
import { createMemoryStore } from "../../stores/memory/index.ts";

const open = (options) => react({ model: scriptedModel([]), ...options });
const waitsFor = (name) => (event) => event.kind === "signal" && event.name === name;

onEachStore((newStore) => {
  test("signals end waits in order, from another node, whether they come before or after", async () => {
    const track = workflow("track", async (_, flow) => [
      await flow.waitFor("port"),
      await flow.waitFor("eta"),
      await flow.waitFor("port"),
    ]);
    const options = { store: await newStore(), tools: [track] };
    await open(options);
    const session = (await open({ ...options, worker: false })).session(ana);
    for (const port of ["Ningbo", "Ningbo", "Busan"]) await session.signal("port", port, { requestId: port });
    const { turnId } = await session.run("track");
    await eventsUntil(session, waitsFor("eta"));
    await session.signal("eta");
    expect((await session.wait(turnId)).output).toEqual(["Ningbo", null, "Busan"]);
  });
});

test("a signal that came after a time-out does not win because no worker was running", async () => {
  const track = workflow("track", async (_, flow) => [
    (await flow.waitFor("eta", { timeoutMs: 300 })) ?? "late",
    await flow.waitFor("eta"),
  ]);
  const options = { store: createMemoryStore(), tools: [track] };
  const before = await open(options);
  const session = (await open({ ...options, worker: false })).session(ana);
  const { turnId } = await session.run("track");
  const { until } = (await eventsUntil(session, waitsFor("eta"))).at(-1);
  await before.close();
  await expect.poll(() => Date.now()).toBeGreaterThan(until + 5);
  await session.signal("eta", "Friday");
  await open(options);
  expect((await session.wait(turnId)).output).toEqual(["late", "Friday"]);
});

test("a child's wait takes a signal of its root session, and one that timed out takes none", async () => {
  const timedOut = gate();
  const track = workflow("track", async (_, flow) => {
    await flow.waitFor("port", { timeoutMs: 1 });
    timedOut.open();
    return flow.waitFor("port");
  });
  const ship = workflow("ship", async (_, flow) => [await flow.agent("Track it."), await flow.waitFor("port")]);
  const model = scriptedModel((request) => byHistory([call("track"), `In ${said(request, "tool")}.`])(request));
  const session = (await open({ model, tools: [ship, track] })).session(ana);
  const { turnId } = await session.run("ship");
  await timedOut.opened;
  for (const port of ["Ningbo", "Busan"]) await session.signal("port", port);
  expect((await session.wait(turnId)).output).toEqual(["In Ningbo.", "Busan"]);
});

test("a signal that cannot be stored is refused, and so are too many that nobody awaits", async () => {
  const session = (await open({})).session(ana);
  await expect(session.signal("", 1)).rejects.toMatchObject({ code: "invalid_input" });
  await expect(session.signal("port", 1n)).rejects.toThrow(/must be JSON/);
  await expect(session.signal("port", "x".repeat(1_000_001))).rejects.toThrow(/too large/);
  const send = (n) => session.signal("port", "x".repeat(900_000), { requestId: `r${n}` });
  for (const n of [1, 2, 3, 4, 4]) await send(n);
  await expect(send(5)).rejects.toMatchObject({
    code: "conflict",
    message: expect.stringContaining("no workflow has waited"),
  });
});
