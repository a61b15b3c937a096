import { cpSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import iconv from "iconv-lite";
import { expect, test, vi } from "vitest";
import { ana, callOf, plugged, scratch } from "../../../test/plugged.ts";
import { estimateTokens } from "../../lib/tokens.ts";
import { files as fileTools } from "../files/index.ts";
import { knowledge } from "./index.ts";

const articles = (count, text = (n) => `# Crane ${n}\n\nIt was painted in the week ${n}.`) =>
  Object.fromEntries(Array.from({ length: count }, (_, n) => [`knowledge/help/${n}.md`, text(n)]));

async function open(files, options = {}) {
  const world = await plugged([knowledge()], { files, ...options });
  const search = async (query, ids = ana) => (await world.use("knowledge_search", { query }, ids)).text;
  return { ...world, search };
}

/** For this embedding, "reefer" and "chilled" mean the same. */
function synonyms() {
  const embedded = [];
  function embedding(texts) {
    embedded.push(...texts);
    return texts.map((text) => (/reefer|chilled/i.test(text) ? [1, 0] : [0, 1]));
  }
  return { embedded, embedding };
}

test("with no files there is no tool and no text, until a file is added", async () => {
  const { agent, last, folder, search } = await open({ "knowledge/.gitkeep": "" });
  await agent.call("Hi.", ana);
  expect(last()).toMatchObject({ system: "", tools: [] });
  folder.write("knowledge/deep/gate.md", "The gate code is 1111.");
  expect(await search("gate")).toBe("[knowledge/deep/gate.md]\nThe gate code is 1111.");
});

test.each([
  [["read_file(knowledge/staff/**)"], ["knowledge/rates.md"]],
  [["grep_files(pay.md)"], ["knowledge/rates.md"]],
  [["read_file(.*)", "read_file(pay.md)"], ["knowledge/rates.md"]],
  [["read_file", "read_file(pay.md)"], ["knowledge/rates.md"]],
  [["read_file(**)"], []],
  [["read_file"], ["knowledge/rates.md", "knowledge/staff/pay.md"]],
])("with the deny rules %j, a search finds %j, whether or not the agent has file tools", async (deny, paths) => {
  const files = { "knowledge/rates.md": "The rate is 900.", "knowledge/staff/pay.md": "The hourly rate is 40." };
  for (const plugins of [[knowledge(), fileTools()], [knowledge()]]) {
    const { use } = await plugged(plugins, { files, permissions: { deny } });
    const { text } = await use("knowledge_search", { query: "rate" }, ana);
    expect(text.match(/knowledge\/[\w/]+\.md/g)?.sort() ?? []).toEqual(paths);
  }
});

test("denied files that match better do not crowd out the others", async () => {
  const files = {
    ...articles(40, () => "Rate, rate, rate."),
    "knowledge/ports.md": "Among many other things, this page names the rate.",
  };
  const { search } = await open(files, { permissions: { deny: ["read_file(knowledge/help/**)"] } });
  expect(await search("rate")).toBe(`[knowledge/ports.md]\n${files["knowledge/ports.md"]}`);
});

test("a few files are listed by path, with their languages, and never quoted", async () => {
  const { agent, last } = await open({
    "Knowledge/运价.md": iconv.encode("宁波到鹿特丹的运价是保密的。".repeat(400), "gbk"),
    "users/ana/knowledge/mine.md": "The rebate is secret.",
  });
  await agent.call("Hi.", ana);
  expect(last().system).toMatch(/Knowledge\/运价\.md\nknowledge\/mine\.md[\s\S]*Chinese and English/);
  expect(last().system).not.toMatch(/保密|secret/);
});

test("a large folder costs a few lines, which one more file does not change", async () => {
  const { agent, last, folder, search } = await open(
    articles(300, (n) => `# 退款规则${n}\n\n${"三天到账。".repeat(n)}`),
  );
  await agent.call("Hi.", ana);
  const { system } = last();
  expect(system).toMatch(/about 300 [\s\S]*help\/[\s\S]*退款规则[\s\S]*Chinese/);
  expect(estimateTokens(system)).toBeLessThan(180);
  folder.write("knowledge/help/new.md", "台风期间闸口关闭。");
  expect(await search("台风")).toContain("闸口关闭");
  await agent.call("Hi.", ana);
  expect(last().system).toBe(system);
});

test("a user finds the shared files and their own, which hide those of the same path", async () => {
  const { search } = await open({
    "knowledge/fees.md": "# Fees\n## Demurrage\n85 a day.",
    "knowledge/deal.md": "Demurrage is charged.",
    "users/ana/knowledge/deal.md": "Demurrage is waived.",
    "users/bo/knowledge/own.md": "Demurrage is classified.",
  });
  expect(await search("demurrage", { ...ana, userId: "bo" })).toMatch(/^(?=.*classified)(?=.*charged)/s);
  expect((await search("demurrage")).split("\n\n").sort()).toEqual([
    "[knowledge/deal.md]\nDemurrage is waived.",
    "[knowledge/fees.md, Fees > Demurrage]\n85 a day.",
  ]);
});

test("a file with no headings is found by its name", async () => {
  const { search } = await open({ "knowledge/退款政策.txt": "三天到账。" });
  expect(await search("退款")).toBe("[knowledge/退款政策.txt]\n三天到账。");
});

test("the reply lists each source of its own turn once, also after a restart", async () => {
  const store = join(scratch().root, "belay.db");
  const files = { "knowledge/gate.md": "# A\nGate one.\n# B\nGate two.", "knowledge/crane.md": "Crane." };
  const { agent, queue, folder } = await open(files, { store });
  queue.push(callOf("knowledge_search", { query: "gate" }), callOf("knowledge_search", { query: "crane gate" }));
  const { sources, turnId } = await agent.call("Go.", ana);
  expect(sources).toEqual([{ path: "knowledge/gate.md" }, { path: "knowledge/crane.md" }]);
  expect(await agent.call("Thanks.", ana)).not.toHaveProperty("sources");
  await agent.close();
  const later = await open({}, { store, folder });
  expect((await later.agent.session(ana).wait(turnId)).sources).toEqual(sources);
});

test("an edit of the same size and a removal count from the next turn", async () => {
  const { search, folder } = await open({ "knowledge/gate.md": "Gate 1111.", "knowledge/old.md": "Gate keeper." });
  expect(await search("gate")).toMatch(/^(?=.*1111)(?=.*keeper)/s);
  folder.write("knowledge/gate.md", "Gate 2222.");
  rmSync(join(folder.root, "knowledge/old.md"));
  expect(await search("gate")).toBe("[knowledge/gate.md]\nGate 2222.");
});

test("a file that cannot be read is named in one warning, also in a copy of the workspace", async () => {
  const store = join(scratch().root, "belay.db");
  const files = { "knowledge/cut.pdf": "%PDF-1.7 cut", "knowledge/logo.png": "\0", "knowledge/gate.md": "Gate." };
  const { search, warnings, folder, agent } = await open(files, { store });
  for (const _ of [1, 2]) expect(await search("gate")).toContain("Gate.");
  await agent.close();
  const copy = scratch();
  cpSync(folder.root, copy.root, { recursive: true });
  const other = await open({}, { store, folder: copy });
  expect(await other.search("gate")).toContain("Gate.");
  expect([...warnings, ...other.warnings]).toEqual([expect.stringMatching(/cut\.pdf cannot be searched/)]);
});

test("files are indexed in the background, before any search", async () => {
  const { embedded, embedding } = synonyms();
  await open({ "knowledge/power.md": "Reefer boxes plug in at berth nine." }, { embedding });
  await vi.waitFor(() => expect(embedded.join()).toContain("berth nine"), { timeout: 30_000 });
});

test("maintain() embeds what is new and nothing that was only moved, and the tokens are counted", async () => {
  const { embedded, embedding } = synonyms();
  const { agent, folder, search } = await open(articles(30), { embedding, worker: false });
  await agent.maintain();
  embedded.length = 0;
  folder.write("knowledge/power.md", "Reefer boxes plug in at berth nine.");
  renameSync(join(folder.root, "knowledge/help"), join(folder.root, "knowledge/moved"));
  await agent.maintain();
  expect(embedded).toEqual(["Reefer boxes plug in at berth nine."]);
  expect(await search("chilled cargo")).toContain("berth nine");
  const rows = await agent.usage({ userId: "ana", by: ["model"] });
  expect(rows).toContainEqual(expect.objectContaining({ model: "embedding" }));
});

test("a room in the store is searched, and goes with its user", async () => {
  const { agent, search } = await open({ "knowledge/gate.md": "Gate." }, { rooms: { filesystem: "store" } });
  await agent.workspace(ana).write("knowledge/own.md", "Gate of my own.");
  expect(await search("gate")).toContain("my own");
  await agent.eraseUser("ana");
  await agent.maintain();
  expect(await search("gate")).toBe("[knowledge/gate.md]\nGate.");
});
