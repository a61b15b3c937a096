import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ana, plugged, said } from "../../../test/plugged.ts";
import { digest } from "../../lib/digest.ts";
import { scriptedModel } from "../../testing/scripted-model.ts";
import { memory } from "./index.ts";

const NOTES = "users/ana/memory/2020-01-01.md";
const isMerge = (request) => said(request).includes("<notes>");
/** Keeps every sentence of the form "Ana ….", from a conversation or from notes. */
const keepFacts = (request) =>
  [...new Set(said(request).match(/Ana [\w ]+\./g))].map((fact) => `- ${fact}`).join("\n") || "NONE";

async function open({ answer = keepFacts as (request) => string | Promise<string>, files = {} } = {}) {
  const scribe = scriptedModel(answer);
  const world = await plugged([memory({ model: scribe })], { files });
  const room = join(world.folder.root, "users/ana");
  /** The text of every file in the room. */
  const remembered = () =>
    readdirSync(room, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) => world.folder.read(join(entry.parentPath, entry.name).slice(world.folder.root.length)))
      .join("\n");
  async function tell(words, sessionId = "s1") {
    await world.agent.call(words, { ...ana, sessionId });
    await world.agent.maintain();
  }
  const lastMergedNotes = () => said(scribe.requests.findLast(isMerge)).split("<notes>")[1].match(/^- .*/gm);
  return { ...world, scribe, remembered, tell, lastMergedNotes };
}

test("one call removes a fact from every file, in any case or width, and merges nothing again", async () => {
  const { use, tell, remembered, scribe, agent } = await open();
  await tell("Ana lives at Capstan Lane.");
  await tell("Ana ships on Fridays.");
  expect((await use("memory_forget", { text: "ｃａｐｓｔａｎ  lane" })).text).toMatch(/Forgotten.*3/);
  const merges = scribe.requests.filter(isMerge).length;
  await agent.maintain();
  expect(remembered()).toMatch(/^(?=.*Fridays)(?!.*capstan)/is);
  expect(scribe.requests.filter(isMerge)).toHaveLength(merges);
});

test.each([" ", "- a\n- b"])("the text %j is refused", async (text) => {
  const { use, remembered } = await open({ files: { "users/ana/MEMORY.md": "- a\n- b" } });
  expect((await use("memory_forget", { text })).isError).toBe(true);
  expect(remembered()).toBe("- a\n- b");
});

test("neither an unread session nor a fork brings it back, but the user can say it again", async () => {
  const { use, tell, remembered, agent, scribe } = await open();
  const unread = { ...ana, sessionId: "unread" };
  await agent.call("Ana parks at Capstan Lane. Ana pays in euros.", unread);
  await use("memory_forget", { text: "Capstan Lane" });
  await tell("Thanks.", (await agent.session(unread).fork()).sessionId);
  expect(remembered()).toMatch(/^(?=.*euros)(?!.*Capstan)/s);
  expect(JSON.stringify(scribe.requests)).not.toContain("Capstan");
  await tell("Ana moved back to Capstan Lane.", "unread");
  expect(remembered()).toMatch(/^(?=.*moved back)(?!.*parks)/s);
});

test.each([
  ["an extraction", false],
  ["a merge", true],
])("%s that is under way does not bring it back, even in other words", async (_, duringMerge) => {
  let hasForgotten = false;
  async function answer(request) {
    if (hasForgotten || isMerge(request) !== duringMerge) return keepFacts(request);
    hasForgotten = true;
    await world.use("memory_forget", { text: "Capstan Lane" }, { ...ana, sessionId: "other" });
    return keepFacts(request).replace("Lane", "Ln");
  }
  const world = await open({ answer });
  await world.tell("Ana lives at Capstan Lane. Ana ships on Fridays.");
  expect(world.remembered()).toMatch(/^(?=.*Fridays)(?!.*Capstan)/s);
});

test("a fact that is saved again after it was forgotten is merged again", async () => {
  const { use, agent, folder } = await open();
  for (const _ of [1, 2]) {
    await use("memory_forget", { text: "Capstan" });
    await use("memory_save", { content: "Ana lives at Capstan Lane." });
    await agent.maintain();
    expect(folder.read("users/ana/MEMORY.md")).toContain("Capstan");
  }
});

test("of notes that a person has edited, only the changed lines are merged", async () => {
  const { tell, folder, lastMergedNotes } = await open({
    files: { [NOTES]: "- Ana has one.\n- Ana has two.\n- Ana has three.\n" },
  });
  await tell("Hello.");
  folder.write(NOTES, "- Ana has four.\r\n\r\n- Ana has three.\r\n- Ana has one.");
  await tell("Hello.");
  expect(lastMergedNotes()).toEqual(["- Ana has four."]);
});

test("forgetting merges nothing again where the merge record lists no lines", async () => {
  const text = "- Ana has one.\n- Ana has two.\n";
  const files = { "memory/2020-01-01.md": { version: "", length: text.length, digest: digest(text) } };
  const { use, agent, scribe } = await open({
    files: { [NOTES]: text, "users/ana/memory/.merged.json": JSON.stringify({ triedAt: 0, files }) },
  });
  await use("memory_forget", { text: "one" });
  await agent.maintain();
  expect(scribe.requests.filter(isMerge)).toEqual([]);
});
