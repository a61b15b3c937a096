// The platforms that have a markup of their own, or none.
import { type Dialect, prefixLines, renderMarkdown, ZERO_WIDTH_SPACE } from "./render-markdown.ts";

const same = (text: string) => text;
const escapeHtml = (text: string) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

const plain: Dialect = {
  text: same,
  bold: same,
  italic: same,
  strike: (inner) => `~${inner}~`,
  code: same,
  link: (url, inner) => (inner === undefined ? url : `${inner} (${url})`),
  heading: same,
  codeBlock: same,
  quote: (inner) => prefixLines("> ", inner),
  table: (rows) => rows.map((cells) => cells.join(" | ")).join("\n"),
  bullet: "•",
  lineBreak: "\n",
  rule: "———",
};

/** For a field in which the platform reads no markup at all. */
export const toPlainText = (markdown: string) => renderMarkdown(markdown, plain);

const telegram: Dialect = {
  ...plain,
  text: escapeHtml,
  bold: (inner) => `<b>${inner}</b>`,
  italic: (inner) => `<i>${inner}</i>`,
  strike: (inner) => `<s>${inner}</s>`,
  code: (code) => `<code>${escapeHtml(code)}</code>`,
  link: (url, inner) => (inner === undefined ? escapeHtml(url) : `<a href="${escapeHtml(url)}">${inner}</a>`),
  heading: (inner) => inner && `<b>${inner}</b>`,
  codeBlock(code, language) {
    // Telegram refuses a message that has only tags.
    if (code.trim() === "") return "";
    if (language === "") return `<pre>${escapeHtml(code)}</pre>`;
    return `<pre><code class="language-${language}">${escapeHtml(code)}</code></pre>`;
  },
  // Telegram's quotes do not nest.
  quote: (inner) => inner && `<blockquote>${inner.replace(/<\/?blockquote>/g, "")}</blockquote>`,
};

/** For `parse_mode: "HTML"`. */
export const toTelegramHtml = (markdown: string) => renderMarkdown(markdown, telegram);

/** Slack reads a mark only at the edge of a word, and Chinese has no spaces between words. */
function slackMark(mark: string, inner: string): string {
  const edge = /\p{Script=Han}/u.test(inner) ? ZERO_WIDTH_SPACE : "";
  return inner && edge + mark + inner + mark + edge;
}

const slack: Dialect = {
  ...plain,
  text: (text) => escapeHtml(text).replace(/@(?=here|channel|everyone)/gi, `@${ZERO_WIDTH_SPACE}`),
  bold: (inner) => slackMark("*", inner),
  italic: (inner) => slackMark("_", inner),
  strike: (inner) => slackMark("~", inner),
  code: (code) => slackMark("`", escapeHtml(code)),
  link: (url, inner) => `<${escapeHtml(url)}${inner === undefined ? "" : `|${inner}`}>`,
  heading: (inner) => (inner.includes("*") ? inner : slackMark("*", inner)),
  // Slack has one length of fence, which a run of backticks in the code would close.
  codeBlock: (code) => `\`\`\`\n${escapeHtml(code).replace(/`(?=``)/g, `\`${ZERO_WIDTH_SPACE}`)}\n\`\`\``,
};

/** For a message's `text`, or a `mrkdwn` text object with `verbatim: true`. */
export const toSlackMrkdwn = (markdown: string) => renderMarkdown(markdown, slack);
