import { expect, test } from "vitest";
import { mockProvider } from "../../../test/mock-provider.ts";
import { ana, callOf, plugged, said, tool } from "../../../test/plugged.ts";
import { ModelError } from "../../core/model.ts";
import { estimateTokens, messageTokens } from "../../lib/tokens.ts";
import { scriptedModel } from "../../testing/scripted-model.ts";
import { compaction } from "./index.ts";

const filler = (n, sentences = 40) => `page ${n}: ${"The vessel waits at the berth for its pilot. ".repeat(sentences)}`;
const sizeOf = ({ system, messages }) =>
  messages.reduce((sum, each) => sum + messageTokens(each), estimateTokens(system));

/** A model that refuses a request over `limit` tokens. */
const limited = (limit, reply, settings = { contextWindow: limit }) =>
  scriptedModel(
    (request) => (sizeOf(request) > limit ? new ModelError("overflow", "Too long.") : reply(request)),
    settings,
  );

async function reader({
  steps = 0,
  summarizer = scriptedModel(() => "All in order."),
  settings = {},
  sentences = 40,
  ...options
}) {
  let page = 0;
  const world = await plugged([compaction({ model: summarizer, ...settings })], {
    model: limited(8000, () => (page < steps ? callOf("read") : "Done.")),
    tools: [tool("read", () => filler(++page, sentences), { effect: "read" })],
    maxIters: 1000,
    ...options,
  });
  const compactions = [];
  world.agent.subscribe((event) => event.type === "compaction" && compactions.push(event));
  return { ...world, summarizer, compactions, session: world.agent.session(ana) };
}

test("a turn of 300 steps is compacted between call groups, and keeps its task", async () => {
  const { agent, model, compactions, session } = await reader({ steps: 300 });
  expect((await agent.call("Audit V-2609A.", ana)).text).toBe("Done.");
  expect(compactions.length).toBeGreaterThan(15);
  expect(compactions.length).toBeLessThan(75);
  for (const request of model.requests) {
    expect(sizeOf(request)).toBeLessThan(8000);
    expect(said(request).match(/V-2609A/g)).toHaveLength(1);
    expect(said(request).match(/All in order/g)?.length ?? 0).toBeLessThan(2);
    for (const { role, content } of request.messages) if (role === "tool") expect(content).toMatch(/^page \d+:/);
  }
  expect((await session.transcript()).filter(({ role }) => role === "tool")).toHaveLength(300);
});

test("every page that leaves the context is read by the summarizer, with the summary so far", async () => {
  const { agent, summarizer, last } = await reader({ steps: 40 });
  await agent.call("Audit.", ana);
  const pages = [...summarizer.requests, last()].flatMap((request) => said(request).match(/page \d+:/g));
  expect(pages).toEqual(Array.from({ length: 40 }, (_, n) => `page ${n + 1}:`));
  expect(said(summarizer.requests.at(-1))).toContain("All in order.");
});

test.each([
  ["is known", { contextWindow: 2000 }],
  ["is found by overflow", {}],
])("the summarizer reads in pieces when its smaller window %s", async (_, settings) => {
  const summarizer = limited(2000, () => "All in order.", settings);
  const { agent, compactions } = await reader({ steps: 16, summarizer, settings: { keepMessages: 2 } });
  await agent.call("Audit.", ana);
  expect(compactions).toHaveLength(1);
  expect(summarizer.requests.some((request) => sizeOf(request) > 2000)).toBe(!settings.contextWindow);
});

test.each([
  ["is blank", " "],
  ["fails", new ModelError("fatal", "No.")],
])("when the summary %s the history stays, and it is not tried at every step", async (_, answer) => {
  const world = await reader({ steps: 17, summarizer: scriptedModel(() => answer), settings: { triggerTokens: 2000 } });
  expect((await world.agent.call("Audit.", ana)).text).toBe("Done.");
  expect(said(world.last()).match(/page \d+:/g)).toHaveLength(17);
  expect(world.summarizer.requests.length).toBeGreaterThan(0);
  expect(world.summarizer.requests.length).toBeLessThan(6);
  expect(world.warnings.join()).toContain("history stays");
});

test("a system prompt over the trigger starts no loop, and the window still holds", async () => {
  const world = await reader({ steps: 30, instructions: filler(0, 200), settings: { triggerTokens: 1000 } });
  expect((await world.agent.call("Audit.", ana)).text).toBe("Done.");
  expect(world.compactions.length).toBeLessThan(8);
  expect(world.model.requests).toHaveLength(31);
  expect(world.warnings).toEqual([expect.stringContaining("triggerTokens")]);
});

test("reference material over the trigger starts no loop", async () => {
  const contextSources = [{ name: "rates", load: () => filler(0, 200) }];
  const { agent, compactions } = await reader({
    steps: 10,
    sentences: 1,
    contextSources,
    settings: { triggerTokens: 1000 },
  });
  await agent.call("Audit.", ana);
  expect(compactions).toEqual([]);
});

test("a system prompt just under the trigger is not compacted for at every step", async () => {
  const instructions = filler(0, 800);
  const settings = { triggerTokens: estimateTokens(instructions) + 200 };
  const model = limited(32_000, () => (model.requests.length <= 20 ? callOf("read") : "Done."));
  const { agent, compactions } = await reader({ model, instructions, settings });
  await agent.call("Audit.", ana);
  expect(compactions.length).toBeGreaterThan(0);
  expect(compactions.length).toBeLessThan(6);
});

test("stale reference material is dropped without paying for a summary", async () => {
  let loads = 0;
  const contextSources = [{ name: "tide", every: "step", load: () => filler(`tide ${++loads}`, 150) }];
  const { agent, summarizer, model } = await reader({ steps: 8, sentences: 1, contextSources });
  await agent.call("Audit.", ana);
  expect([model.requests.length, summarizer.requests.length]).toEqual([9, 0]);
});

test("an overflow is answered at once, far below the stated window", async () => {
  const { agent, compactions } = await reader({ model: limited(3000, () => "ok", {}) });
  for (let page = 1; page <= 12; page++) expect((await agent.call(filler(page), ana)).text).toBe("ok");
  expect(compactions.length).toBeGreaterThan(0);
});

test.each([
  ["known", { contextWindow: 8000 }],
  ["guessed", {}],
])("one message larger than a %s window does not end the session", async (_, settings) => {
  const { agent, last, session, warnings } = await reader({ model: limited(8000, () => "ok", settings) });
  await agent.call("Hello.", ana);
  const huge = `START ${filler(1, 2500)} END`;
  expect((await agent.call(huge, ana)).text).toBe("ok");
  expect(said(last())).toMatch(/START[\s\S]*left out[\s\S]*END/);
  expect(warnings.join()).toContain("too long");
  expect((await agent.call("And now?", ana)).text).toBe("ok");
  expect((await session.transcript())[2].content).toBe(huge);
});

test("one result larger than the window is cut before the model is asked", async () => {
  const { agent, model } = await reader({ steps: 3, sentences: 2000 });
  expect((await agent.call("Audit.", ana)).text).toBe("Done.");
  expect(model.requests).toHaveLength(4);
});

test("a system prompt larger than the window fails the turn, and changes nothing", async () => {
  const { agent, compactions } = await reader({ instructions: filler(0, 2000) });
  await expect(agent.call("Hello.", ana)).rejects.toMatchObject({ code: "model_error" });
  expect(compactions).toEqual([]);
});

test("trim drops old results and pays for no summary", async () => {
  const { agent, summarizer, last } = await reader({ steps: 30, settings: { trim: true, keepMessages: 4 } });
  await agent.call("Audit.", ana);
  expect(summarizer.requests).toEqual([]);
  expect(said(last())).toMatch(/^Audit\.[\s\S]*removed[\s\S]*page 30:/);
  expect(said(last())).not.toContain("page 1:");
});

test.each([
  [2, 2],
  [20, 4],
])("session.compact() with keepMessages %i keeps %i of 8 messages", async (keepMessages, kept) => {
  const { agent, session } = await reader({ settings: { keepMessages } });
  for (let page = 1; page <= 4; page++) await agent.call(filler(page), ana);
  await session.compact();
  const [summary, ...rest] = (await session.state()).messages;
  expect(summary.content).toContain("All in order.");
  expect(rest).toEqual((await session.transcript()).slice(-kept));
});

test("session.compact() says when it failed, and the session goes on", async () => {
  const { agent, session } = await reader({ summarizer: scriptedModel(() => "") });
  for (let page = 1; page <= 2; page++) await agent.call(filler(page), ana);
  await expect(session.compact()).rejects.toThrow(/blank/);
  expect((await session.state()).messages).toHaveLength(4);
  expect((await agent.call("Still there?", ana)).text).toBe("Done.");
});

test.each([
  ["cut by the length limit", { text: "## What the user wa", finishReason: "length" }],
  ["blank", " "],
])("a summary that is %s replaces nothing, and is reported", async (_, answer) => {
  const { agent, session, last, warnings } = await reader({ summarizer: scriptedModel(() => answer) });
  for (const text of ["Never through Kiel.", filler(1), filler(2), filler(3)]) await agent.call(text, ana);
  await expect(session.compact()).rejects.toThrow(/maxOutputTokens/);
  await agent.call("Plan it.", ana);
  expect(said(last())).toContain("Kiel");
  expect(warnings).toContainEqual(expect.stringContaining("summary was blank, refused or cut short"));
});

test.each([
  [{}, true],
  [{ triggerTokens: 50_000 }, false],
])("a model's compactAtTokens caps the default trigger: with %j it compacts: %s", async (settings, compacts) => {
  const model = Object.assign(
    scriptedModel(() => "Done.", { contextWindow: 1_000_000 }),
    { compactAtTokens: 2000 },
  );
  const { agent, compactions } = await reader({ model, settings });
  for (let n = 0; n < 8; n++) await agent.call(filler(n), ana);
  expect(compactions.length > 0).toBe(compacts);
});

test("reasoning that ends in a lone </think> stays out of the summary", async () => {
  const summarizer = (await mockProvider(() => "Let me see what matters.\n</think>\n\nAll in order.")).model;
  const { agent, model } = await reader({ steps: 20, summarizer });
  await agent.call("Audit V-2609A.", ana);
  expect(said(model.requests.at(-1))).toContain("summary:\nAll in order.\n</reference>");
});
