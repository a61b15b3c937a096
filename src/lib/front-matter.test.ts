import { expect, test } from "vitest";
import { namesField, readFrontMatter } from "./front-matter.ts";

const fieldsOf = async (header) => (await readFrontMatter(`---\n${header}\n---\nBody.\n`)).fields;

test.each([
  ["description: Do x: then y", "Do x: then y"],
  ["description: Quote a price\n  for any lane", "Quote a price for any lane"],
  ["description: Quote a price\nfor any lane", "Quote a price for any lane"],
  ["description: See\nhttps://example.com/x", "See https://example.com/x"],
  ["description:\n  Use when: a price is asked", "Use when: a price is asked"],
  ["description: >-\n  Quote a price\n  for any lane", "Quote a price for any lane"],
  ["description: |-\n\tOne # two\n\tThree", "One # two\nThree"],
  ['description: "Say \\"hi\\": twice"', 'Say "hi": twice'],
  ['description: "Quote" a price', '"Quote" a price'],
  ['description: "Reads C:\\data"', "Reads C:\\data"],
  ["description: [beta] Quotes", "[beta] Quotes"],
  ["description: Fix bug #12 # a comment", "Fix bug #12"],
  ["description: *Always* use `quote`", "*Always* use `quote`"],
  ["Description：查询船期", "查询船期"],
  ["description:“查询船期”", "查询船期"],
  ["# note\n  name: a\n  description: 2024", "2024"],
])("%j is read as meant", async (header, description) => {
  expect((await fieldsOf(header)).description).toBe(description);
});

test("one entry that is not YAML costs the others nothing", async () => {
  const header = "argument-hint: [a] text\nsteps: 5\nhidden: true\nmodel: sonnet # cheap\nmetadata:\n  tier: 2";
  expect(await fieldsOf(header)).toEqual({
    "argument-hint": "[a] text",
    steps: 5,
    hidden: true,
    model: "sonnet",
    metadata: { tier: 2 },
  });
});

test.each(["\n", "\r\n", "\r"])("a BOM, blank lines first, and %j line ends", async (end) => {
  const text = "\ufeff\n--- \nname: a\n---\n\nOne\n\n---\nTwo\n".replaceAll("\n", end);
  expect(await readFrontMatter(text)).toEqual({ fields: { name: "a" }, body: "One\n\n---\nTwo" });
});

test("front matter is optional", async () => {
  expect(await readFrontMatter("# Title\n")).toEqual({ fields: {}, body: "# Title" });
});

test.each([
  ["---\nname: a\n", /line 1 needs a closing/],
  ["---\nname: [\n---\n", /\[ of name on line 2 is never closed/],
  ["---\njust words\n---\n", /line 2/],
  ["PK\0\0", /not a text file/],
])("%j is broken", (text, message) => expect(readFrontMatter(text)).rejects.toThrow(message));

test.each([
  ["tools: Read, Grep, Bash(git add:*, x)", ["Read", "Grep", "Bash(git add:*, x)"], []],
  ["tools: Read Grep", ["Read", "Grep"], []],
  ["tools: [Read, Grep]", ["Read", "Grep"], []],
  ["tools:\n- Read\n- Grep", ["Read", "Grep"], []],
  ["tools:\n  read: true\n  bash: false", ["read"], ["bash"]],
  ["tools: *", ["*"], []],
  ["tools:", [], []],
])("%j lists names", async (header, on, off) => {
  expect(namesField((await fieldsOf(header)).tools)).toEqual({ on, off });
});
