import { expect, test } from "vitest";
import { passagesOf } from "./passages.ts";

test("a passage has the headings above it, and a line of code is no heading", () => {
  const markdown = "Intro.\n# Yard\n## Gates\nNorth.\n```sh\n# open\n```\n## Cranes ##\n\nFees\n====\nTen.";
  expect(passagesOf({ markdown })).toEqual([
    { text: "Intro." },
    { text: "North.\n```sh\n# open\n```", heading: "Yard > Gates" },
    { text: "Cranes", heading: "Yard > Cranes" },
    { text: "Ten.", heading: "Fees" },
  ]);
});

test("front matter's title is a heading, and the mark of a page is not", () => {
  expect(passagesOf({ markdown: '---\ntitle: "退款"\n---\n三天到账。' })).toEqual([
    { text: "三天到账。", heading: "退款" },
  ]);
  expect(passagesOf({ markdown: "## Page 2\n\nFees.", page: 2 })).toEqual([{ text: "Fees.", meta: { page: 2 } }]);
});

test.each([
  ["English", "The crane lifts a box. ".repeat(200), /box\.$/],
  ["Chinese", "起重机吊起一个集装箱。".repeat(300), /箱。$/],
  ["no breaks", "🚢".repeat(1500), /🚢$/u],
])("a long text in %s is cut between sentences or characters, and loses nothing", (_, markdown, ending) => {
  const texts = passagesOf({ markdown }).map(({ text }) => text);
  expect(texts.filter((text) => text.length > 1000 || !ending.test(text))).toEqual([]);
  expect(texts.join("").replaceAll(" ", "")).toBe(markdown.replaceAll(" ", ""));
});

test("each piece of a long table starts with its header", () => {
  const header = "| Port | Fee |\n| --- | --- |\n";
  const rows = Array.from({ length: 200 }, (_, n) => `| Port ${n} | ${n} |`);
  const texts = passagesOf({ markdown: `## Sheet: Fees\n\n${header}${rows.join("\n")}` }).map(({ text }) => text);
  expect(texts.length).toBeGreaterThan(2);
  expect(texts.flatMap((text) => text.slice(header.length).split("\n"))).toEqual(rows);
});
