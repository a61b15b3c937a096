import { scriptedModel } from "belay-harness/testing";
import { expect, test } from "vitest";
import { ana, eventsUntil, react, workflow } from "../../../test/agents.ts";

const DAY = 86_400_000;

/** Runs `code`, which must first lose its races and then call `ready`. The signals are sent while that waits. */
async function outputWith(signals, code) {
  const ship = workflow("ship", (_, flow) => code(flow, () => flow.waitFor("ready")));
  const session = (await react({ model: scriptedModel([]), tools: [ship] })).session(ana);
  const { turnId } = await session.run("ship", {});
  await eventsUntil(session, (event) => event.type === "step" && event.name === "ready");
  for (const [name, value] of [...signals, ["ready", true]]) await session.signal(name, value);
  const { output } = await session.wait(turnId);
  return output;
}

const news = (...values) => values.map((value) => ["news", value]);
const wrap = (value) => ({ value });

test.each([
  ["itself", (flow) => flow.waitFor("news"), [1, 2, 3]],
  ["with then", (flow) => flow.waitFor("news").then(wrap), [1, 2, 3].map(wrap)],
  ["with a time-out", (flow) => flow.waitFor("news", { timeoutMs: DAY }), [1, 2, 3]],
])("no signal is lost to a wait that has lost a race: %s", async (_, wait, expected) => {
  const output = await outputWith(news(1, 2, 3), async (flow, ready) => {
    for (let round = 0; round < 2; round++) await Promise.race([wait(flow), flow.sleep(1)]);
    await ready();
    const heard = [];
    while (heard.length < 3) {
      const next = await Promise.race([wait(flow), flow.sleep(40)]);
      if (next) heard.push(next);
    }
    // The code runs again after this, and must hear the same.
    await flow.sleep(60);
    return heard;
  });
  expect(output).toEqual(expected);
});

test("a wait that has lost a race can be awaited again, and its signal is given once", async () => {
  const output = await outputWith(news(1, 2), async (flow, ready) => {
    const first = flow.waitFor("news");
    await Promise.race([first, flow.sleep(1)]);
    await ready();
    return [await first, await flow.waitFor("news")];
  });
  expect(output).toEqual([1, 2]);
});

test("a wait that another branch awaits keeps its signal when it loses a race", async () => {
  const output = await outputWith(news(1, 2), async (flow, ready) => {
    const first = flow.waitFor("news");
    const branch = (async () => await first)();
    await Promise.race([first, flow.sleep(1)]);
    await ready();
    return [await flow.waitFor("news"), await branch];
  });
  expect(output).toEqual([2, 1]);
});

test("a race of two waits takes one signal, when both have come", async () => {
  const output = await outputWith([...news(1), ["other", 2]], async (flow, ready) => {
    const either = (...more) => Promise.race([flow.waitFor("news"), flow.waitFor("other"), ...more]);
    await either(flow.sleep(1));
    await ready();
    return [await either(), await either()];
  });
  expect(output).toEqual([1, 2]);
});

test.each([
  ["awaits it", async (flow) => wrap(await flow.waitFor("news")), [1, 2].map(wrap)],
  ["returns it", async (flow) => flow.waitFor("news"), [1, 2]],
  ["awaits what then made", async (flow) => await flow.waitFor("news").then(wrap), [1, 2].map(wrap)],
  ["gives it a time-out", async (flow) => await flow.waitFor("news", { timeoutMs: DAY }), [1, 2]],
])("a wait that has lost a race gives way to later ones, inside a function that %s", async (_, wait, expected) => {
  const output = await outputWith(news(1, 2), async (flow, ready) => {
    await Promise.race([wait(flow), flow.sleep(1)]);
    await Promise.race([wait(flow), flow.step("work", () => 1, { effect: "read" })]);
    const first = wait(flow);
    await flow.step("pause", () => 1, { effect: "read" });
    void ready();
    const heard = [await first, await Promise.race([wait(flow), flow.sleep(DAY)])];
    // The code runs again after this, and must hear the same.
    await flow.sleep(60);
    return heard;
  });
  expect(output).toEqual(expected);
});

test("a function that has lost a race still gets a signal that no later wait wants", async () => {
  const output = await outputWith(news(1, 2), async (flow, ready) => {
    const wait = async () => await flow.waitFor("news");
    const lost = wait();
    await Promise.race([lost, flow.sleep(1)]);
    void ready();
    return [await flow.waitFor("news"), await lost];
  });
  expect(output).toEqual([1, 2]);
});
