import iconv from "iconv-lite";
import { expect, test } from "vitest";
import { ana, plugged, scratch } from "../../../test/plugged.ts";
import { estimateTokens } from "../../lib/tokens.ts";
import { instructions } from "./index.ts";

async function promptOf(files, options = {}) {
  const world = await plugged([instructions()], { files, ...options });
  await world.agent.call("Hi.", ana);
  return { ...world, system: world.last().system };
}

test("an empty workspace adds nothing", async () => {
  expect((await promptOf({ "AGENTS.md": " \n", "knowledge/.gitkeep": "" }, { instructions: "Help." })).system).toBe(
    "Help.",
  );
});

test("the shared file comes first, then the room's and the project's, each on the bill", async () => {
  const files = { "AGENTS.md": "Shared.", "users/ana/AGENTS.md": "Own.", "users/bo/AGENTS.md": "Private." };
  const rooms = { project: scratch({ "AGENTS.md": "Repository." }).root };
  const { system, agent } = await promptOf(files, { instructions: "Help.", rooms });
  expect(system.split(/\s+/)).toEqual(["Help.", "Shared.", "Own.", "Repository."]);
  const sources = (await agent.inspect(ana)).items.map(({ source }) => source);
  expect(sources).toEqual(expect.arrayContaining(["AGENTS.md", "AGENTS.md (room)", "AGENTS.md (project)"]));
});

const rule = "署名为灯塔。\n报价一律使用美元。";

test.each([
  ["a BOM", "AGENTS.md", `\ufeff${rule}`],
  ["CRLF", "AGENTS.md", rule.replace("\n", "\r\n")],
  ["GBK", "AGENTS.md", iconv.encode(rule, "gbk")],
  ["UTF-16", "AGENTS.md", Buffer.from(`\ufeff${rule}`, "utf16le")],
  ["a name in another case", "Agents.MD", rule],
])("a file with %s reads right", async (_, name, content) => {
  expect((await promptOf({ [name]: content })).system).toBe(rule);
});

test("an edit takes effect at the next turn", async () => {
  const { agent, folder, last } = await promptOf({ "AGENTS.md": "Sign as A." });
  folder.write("AGENTS.md", "Sign as B.");
  await agent.call("Again.", ana);
  expect(last().system).toBe("Sign as B.");
});

test("an oversized file is cut to its budget, with one warning", async () => {
  const { agent, system, warnings } = await promptOf({ "AGENTS.md": `First. ${"🚢 rule. ".repeat(50_000)}Last.` });
  await agent.call("Again.", ana);
  expect(system).toMatch(/^First\.[\s\S]*left out/);
  expect(estimateTokens(system)).toBeLessThan(10_050);
  expect(warnings).toEqual([expect.stringMatching(/AGENTS\.md.*10000 tokens/)]);
});

test("knowledge is listed by path, within a budget, and never quoted", async () => {
  const many = Object.fromEntries(Array.from({ length: 400 }, (_, n) => [`knowledge/ports/port-${n}.md`, "x"]));
  const { system } = await promptOf({
    ...many,
    "knowledge/运价.md": "Secret rates.",
    "users/ana/knowledge/mine.md": "x",
  });
  expect(system).toMatch(/knowledge\/mine\.md\nknowledge\/运价\.md[\s\S]*\d+ more/);
  expect(system).not.toContain("Secret");
  expect(estimateTokens(system)).toBeLessThan(1100);
});
