import { expect, test } from "vitest";
import { ana, keptLog, react } from "../../../test/agents.ts";
import { onEachStore } from "../../../test/each-store.ts";

const DOCS = { userId: "ana", name: "docs" };
const document = (name, ...texts) => ({ name, version: "1", passages: texts.map((text) => ({ text })) });
const chores = Array.from({ length: 500 }, (_, n) => `Crane ${n} was painted.`);

/** For this model, "reefer" and "chilled" mean the same. `seen` has the passages that it was given. */
function model(padding = 0) {
  const state = { seen: [], isDown: false };
  async function embedding(texts) {
    if (state.isDown) throw new Error("down");
    state.seen.push(...texts.filter((text) => text.endsWith(".")));
    return texts.map((text) => [...Array(padding).fill(0), ...(/reefer|chilled/i.test(text) ? [1, -1] : [-1, 1])]);
  }
  return Object.assign(state, { embedding });
}

async function open(store, { embedding }, logger = keptLog()) {
  let indexes;
  const plugin = {
    name: "probe",
    start(host) {
      indexes = host.indexes;
    },
  };
  const agent = await react({ model: "fake:fake", store, embedding, logger, plugins: [plugin] });
  const find = async (query) => (await indexes.search(query, [DOCS])).map(({ text }) => text);
  return { agent, indexes, find };
}

onEachStore((newStore) => {
  test("only new text is embedded, and all of it again for another model", async () => {
    const [store, first, second] = [await newStore(), model(), model(40)];
    const { agent, indexes, find } = await open(store, first);
    await indexes.open(DOCS).put([document("a", ...chores, "Reefers plug in here.")]);
    await agent.maintain();
    expect(await find("chilled")).toEqual(["Reefers plug in here."]);
    first.seen.length = 0;
    await indexes.open(DOCS).put([document("a", "Reefers moved.", ...chores)]);
    await agent.maintain();
    expect([await find("chilled"), first.seen]).toEqual([["Reefers moved."], ["Reefers moved."]]);

    const later = await open(store, second);
    await later.agent.maintain();
    expect(second.seen).toEqual(expect.arrayContaining(chores));
    expect(await later.find("chilled")).toEqual(["Reefers moved."]);
  });
});

test("while the model fails, searches go by words with one warning, and maintain() catches up", async () => {
  const [broken, logger] = [Object.assign(model(), { isDown: true }), keptLog()];
  const { agent, indexes } = await open("memory", broken, logger);
  await agent.observe("The reefer leaks.", ana);
  const sessions = (query) => agent.search(query, { userId: "ana", order: "relevance" });
  const options = { fields: (line) => [line], cache: DOCS, prune: true, caller: ana };
  const rank = (query, lines = ["Paints cranes.", "Books reefers."]) => indexes.rank(query, lines, options);
  expect([(await sessions("reefer")).length, await rank("reefer"), await rank("chilled")]).toEqual([
    1,
    ["Books reefers."],
    [],
  ]);
  expect(logger.lines).toEqual([expect.stringMatching(/embedding failed/)]);

  broken.isDown = false;
  await agent.maintain();
  expect([(await sessions("chilled")).length, await rank("chilled")]).toEqual([1, ["Books reefers."]]);
  await rank("chilled", ["Paints cranes."]);
  expect(await indexes.open(DOCS).size()).toEqual({ passages: 1 });
});
