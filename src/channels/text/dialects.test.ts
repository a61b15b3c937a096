import fc from "fast-check";
import { marked } from "marked";
import { expect, test } from "vitest";
import { toChatMarkdown, toDingTalkMarkdown, toRepositoryMarkdown } from "./markdown-dialects.ts";
import { toPlainText, toSlackMrkdwn, toTelegramHtml } from "./other-dialects.ts";

const SAMPLE = [
  "## Plan",
  "**Bold**, *soft*, ~~gone~~, `a<b` and [docs](https://example.com/?a=1&b=2) in 3~5 or 7~9 days.",
  "- [x] one\n- two\n  1. inner",
  "> said",
  "| a | b |\n| --- | --: |\n| 1 | 2 |",
  "```ts\n@Get() a && b\n```",
].join("\n\n");

test("Markdown that is harmless reaches GitHub and GitLab as it was written", () => {
  expect(toRepositoryMarkdown(SAMPLE)).toBe(SAMPLE);
});

test("Telegram gets HTML", () => {
  expect(toTelegramHtml(SAMPLE).split("\n\n")).toEqual([
    "<b>Plan</b>",
    '<b>Bold</b>, <i>soft</i>, <s>gone</s>, <code>a&lt;b</code> and <a href="https://example.com/?a=1&amp;b=2">docs</a> in 3~5 or 7~9 days.',
    "• [x] one\n• two\n  1. inner",
    "<blockquote>said</blockquote>",
    "a | b\n1 | 2",
    '<pre><code class="language-ts">@Get() a &amp;&amp; b</code></pre>',
  ]);
});

test("Slack gets mrkdwn", () => {
  expect(toSlackMrkdwn(SAMPLE).split("\n\n")).toEqual([
    "*Plan*",
    "*Bold*, _soft_, ~gone~, `a&lt;b` and <https://example.com/?a=1&amp;b=2|docs> in 3~5 or 7~9 days.",
    "• [x] one\n• two\n  1. inner",
    "> said",
    "a | b\n1 | 2",
    "```\n@Get() a &amp;&amp; b\n```",
  ]);
});

test("plain text keeps a link's address, and DingTalk keeps a paragraph's lines", () => {
  expect(toPlainText("**See** [docs](https://example.com)")).toBe("See docs (https://example.com)");
  expect(toDingTalkMarkdown("one\ntwo")).toBe("one  \ntwo");
});

test("code that starts with a slash reads the same on GitLab, and is no quick action", () => {
  const converted = toRepositoryMarkdown("/close\n\n```\n/merge\n```");
  expect(converted).not.toMatch(/^\//m);
  expect(marked.parse(converted)).toBe("<p>/close</p>\n<pre><code>/merge\n</code></pre>\n");
});

test("quotes that nest too deep to parse are sent as code", () => {
  expect(toTelegramHtml(`${">".repeat(20_000)} deep`)).toContain("deep");
});

const fragment = fc.constantFrom(
  ...["\n", "\n\n", "\r", " ", "    ", "`", "```", "~~~", "*", "**", "_", "\\", "> ", "- ", "# ", "|", "\n|-|\n"],
  ...["[", "]", "(", ")", "!", "<", ">", "&", "a", "@", "all", "@all", "&#64;all", "&commat;all", "&amp;#64;all"],
  ...["/close", "&#47;close", "<!channel>", "@here", "<@U1>", "<at id=all></at>", "&lt;at id=all>", "<b>", "<div>"],
  ...[
    "[yes](dtmd://dingtalkclient/sendMessage)",
    "[x](tg://user?id=1)",
    "![x](https://a.test/x)",
    "https://a.test/",
    "[yes]\\(dtmd://x)",
  ],
);
const hostile = fc.array(fragment, { maxLength: 14, size: "max" }).map((parts) => parts.join(""));
const forAnyText = (check: (text: string) => void) => fc.assert(fc.property(hostile, check), { seed: 1, numRuns: 500 });

test("no text mentions anyone, runs a quick action or loads an image on GitHub or GitLab", () => {
  forAnyText((text) => {
    const converted = toRepositoryMarkdown(text);
    expect(converted).not.toMatch(/^\//m);
    const html = marked.parse(converted, { async: false });
    expect(html).not.toMatch(/<(img|div|b|at)\b|href="(dtmd|tg):/);
    const prose = html.replace(/<(code|a)\b.*?<\/\1>/gs, " ");
    expect(prose).not.toMatch(/(?<![a-z0-9])(@|&#64;|&commat;)\w/i);
  });
});

test("no text holds a Slack command", () => {
  forAnyText((text) => {
    expect(toSlackMrkdwn(text)).not.toMatch(/<(?!https?:|mailto:)/);
  });
});

test("any text is HTML that Telegram takes", () => {
  forAnyText((text) => {
    const open: string[] = [];
    const tags = /<(\/?)(b|i|s|code|pre|blockquote|a)(?: class="language-[^"]+"| href="(?:https?|mailto):[^"]+")?>/g;
    const rest = toTelegramHtml(text).replace(tags, (_, closes, name) => {
      if (closes) expect(open.pop()).toBe(name);
      else open.push(name);
      return "";
    });
    expect(open).toEqual([]);
    expect(rest).not.toMatch(/[<>]|&(?!amp;|lt;|gt;)/);
  });
});

test.each([toDingTalkMarkdown, toChatMarkdown])("%o lets no mention or action through", (convert) => {
  forAnyText((text) => {
    const converted = convert(text);
    expect(converted).not.toMatch(/<at\b|<@/);
    expect(marked.parse(converted)).not.toMatch(/<img|href="(dtmd|tg):/);
  });
});
