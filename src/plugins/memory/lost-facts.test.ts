import { expect, test } from "vitest";
import { restoreLostFacts } from "./lost-facts.ts";

const list = (...facts) => facts.map((fact) => `- ${fact}`).join("\n");
const merge = (memory, note, answer) => restoreLostFacts({ memory, notes: [`- ${note}`], answer, today: "2031-03-04" });
const gate = (n) => `Consignee K${n} collects at gate G${n}.`;
const gates = Array.from({ length: 30 }, (_, n) => gate(n));
const file = `# Gates\n${list(...gates)}`;

test.each([
  ["the note alone", list(gate(30))],
  ["a placeholder", list(...gates.slice(0, 20), "(The rest is unchanged.)", gate(30))],
  ["a Chinese placeholder", list(...gates.slice(0, 20), "其余内容保持不变", gate(30))],
  ["the first few facts", list(...gates.slice(0, 5))],
])("an answer that holds %s loses nothing", (_, answer) => {
  const { text, restored } = merge(file, gate(30), answer);
  expect(text).toBe(`${file}\n- ${gate(30)}`);
  expect(restored).toBeGreaterThan(0);
});

test("a fact that is dropped goes back to its place, and a dropped note goes last", () => {
  const answer = `# Gates\n${list(...gates.toSpliced(17, 1))}`;
  expect(merge(file, "Pays in euros.", answer)).toEqual({ text: `${file}\n- Pays in euros.`, restored: 2 });
});

test.each([
  ["overridden", ["Ships from Ningbo."], "Ships from Qingdao.", ["Ships from Qingdao."]],
  ["overridden in Chinese", ["喜欢喝茶", "总是从宁波装货"], "总是从青岛装货", ["喜欢喝茶", "总是从青岛装货"]],
  [
    "overridden among its like",
    gates,
    "K17 collects at gate G99.",
    [...gates.toSpliced(17, 1), "K17 collects at gate G99."],
  ],
  ["reworded", ["Likes green tea."], "Likes coffee.", ["Likes green tea and coffee."]],
  ["past its day", ["On leave until 2031-03-01."], "Pays in euros.", ["Pays in euros."]],
  ["a password", ["Likes tea."], "The password is hunter2.", ["Likes tea."]],
])("a fact that is %s is not put back", (_, known, note, answer) => {
  expect(merge(list(...known), note, list(...answer))).toEqual({ text: list(...answer), restored: 0 });
});

test("a fact that shares no word with its note goes only if the model names it", () => {
  const answer = list("Moved to Berlin.");
  expect(merge("- Lives in Paris.", "Moved to Berlin.", answer).text).toContain("Paris");
  expect(merge("- Lives in Paris.", "Moved to Berlin.", `${answer}\n\nREMOVED: - Lives in Paris.`).text).toBe(answer);
});

test.each(["On leave until 2031-03-09.", "2020-01-01 Likes tea."])("%j has not lapsed", (fact) => {
  expect(merge(list(fact), "Pays in euros.", list("Pays in euros.")).text).toBe(list(fact, "Pays in euros."));
});
