import fc from "fast-check";
import stringWidth from "string-width";
import { expect, test } from "vitest";
import { createEditor } from "./editor.ts";
import { createFeed } from "./feed.ts";
import { renderMarkdown } from "./markdown.ts";
import { describeRequest } from "./requests.ts";
import { createStyle } from "./style.ts";

const style = createStyle(false);
const ANSWER = `# 船期

**MSC AURORA** sails on \`09-15\` &amp; arrives in [October](https://example.com).

1. Book
   - early

1. Pay

| 航线 | USD |
| --- | ---: |
| 上海→鹿特丹 | 1450 |

\`\`\`ts
a && b;

c < d;
\`\`\`

> Mind the cut-off.
- [x] done`;

test("Markdown is laid out for a terminal", () => {
  expect(renderMarkdown(ANSWER, 40, style).join("\n")).toBe(`
船期

MSC AURORA sails on 09-15 & arrives in
October (https://example.com).

1. Book
   • early
2. Pay

航线          USD
───────────  ────
上海→鹿特丹  1450

  a && b;

  c < d;

│ Mind the cut-off.

• [x] done`);
});

test("text reads the same however it was cut into deltas", () => {
  fc.assert(
    fc.property(fc.uniqueArray(fc.nat(ANSWER.length), { maxLength: 120, size: "max" }), (cuts) => {
      const feed = createFeed(style, () => 40);
      const ends = [...cuts.sort((a, b) => a - b), ANSWER.length];
      const lines = ends.flatMap((end, index) => {
        feed.add({ type: "text_delta", delta: ANSWER.slice(ends[index - 1] ?? 0, end) });
        return feed.take();
      });
      feed.add({ type: "text_end" });
      expect([...lines, ...feed.take()]).toEqual(renderMarkdown(ANSWER, 40, style));
    }),
    { seed: 1, numRuns: 30 },
  );
});

test("Chinese text is wrapped by its width, and none is lost", () => {
  const text = "这条船从上海开往鹿特丹，".repeat(9);
  const lines = renderMarkdown(text, 21, style);
  expect([Math.max(...lines.map((line) => stringWidth(line))), lines.join("")]).toEqual([20, text]);
});

test("no control character of a model's or a tool's is passed on, and an approval hides none", async () => {
  const noisy = "a\x1b[2Jb\x1b]0;title\x07c\rd\x9b1me\u202ef&#27;[1m";
  const feed = createFeed(style, () => 80);
  for (const delta of noisy) feed.add({ type: "text_delta", delta });
  feed.add({ type: "tool_call_end", id: "1", name: noisy, args: { noisy } });
  feed.add({ type: "tool_result_start", id: "1", name: noisy });
  feed.add({ type: "tool_result_delta", id: "1", delta: noisy });
  const live = [...feed.activities(), ...feed.draft(9)];
  feed.add({ type: "tool_result_end", id: "1", name: noisy, content: noisy });
  feed.add({ type: "agent_end", status: "failed", error: { message: noisy } });
  const card = await describeRequest(
    { kind: "approval", tool: "execute", args: { command: "rm a\rls" } },
    undefined,
    style,
  );
  expect([...live, ...feed.take(), ...card].join("")).not.toMatch(/[\p{Cc}\u202e]/u);
  expect(card.at(-1)).toBe("  $ rm a\\u000dls");
});

test("the editor's cursor follows wide characters, wrapped rows and new lines", () => {
  const editor = createEditor([]);
  editor.insert("上海到鹿特丹\r\nab");
  expect(editor.layout(9)).toEqual({ rows: ["上海到鹿", "特丹", "ab"], row: 2, column: 2 });
  editor.press(undefined, { name: "up" });
  expect(editor.layout(9)).toMatchObject({ row: 0, column: 4 });
  editor.press("\x7f", { name: "backspace" });
  expect(editor.take()).toBe("上到鹿特丹\nab");
});
