// The platforms that read Markdown itself.
import { type Dialect, prefixLines, renderMarkdown, ZERO_WIDTH_SPACE } from "./render-markdown.ts";

/** A run of at least `least` backticks that `code` does not hold. */
function backticksAround(code: string, least: number): string {
  const longest = (code.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
  return "`".repeat(Math.max(least, longest + 1));
}

function codeSpan(code: string): string {
  const marks = backticksAround(code, 1);
  const space = code.includes("`") ? " " : "";
  return marks + space + code + space + marks;
}

function fencedBlock(code: string, language: string): string {
  const marks = backticksAround(code, 3);
  return `${marks}${language}\n${code}\n${marks}`;
}

/** An `@` after a letter or a digit is part of an address, and mentions nobody. */
const breakMentions = (text: string) => text.replace(/(?<![A-Za-z0-9])@(?!\s)/g, `@${ZERO_WIDTH_SPACE}`);

/** Text must not become a link when the platform parses it. */
const breakLinks = (text: string) => text.replace(/\](?=[(:])/g, `$&${ZERO_WIDTH_SPACE}`);

function markdownLink(url: string, inner?: string): string {
  const target = url.replace(/[()[\]]/g, (bracket) => `%${bracket.charCodeAt(0).toString(16)}`);
  return `[${inner ?? breakMentions(target)}](${target})`;
}

const ALIGNMENTS = { left: ":--", center: ":-:", right: "--:" };

function markdownDialect(text: Dialect["text"]): Dialect {
  return {
    text,
    escaped: (character) => ("\\*_~#+-.[]>".includes(character) ? `\\${character}` : text(character)),
    bold: (inner) => `**${inner}**`,
    italic: (inner) => `*${inner}*`,
    strike: (inner) => `~~${inner}~~`,
    code: codeSpan,
    link: markdownLink,
    heading: (inner, depth) => `${"#".repeat(depth)} ${inner}`,
    codeBlock: fencedBlock,
    quote: (inner) => prefixLines("> ", inner),
    table([header = [], ...rows], align) {
      const divider = align.map((side) => (side ? ALIGNMENTS[side] : "---"));
      const line = (cells: string[]) => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
      return [header, divider, ...rows].map(line).join("\n");
    },
    bullet: "-",
    lineBreak: "  \n",
    rule: "***",
  };
}

function repositoryText(text: string): string {
  // A stray backtick or fence could pair with a real one, which would turn code, where mentions are kept, into text.
  const escaped = text.replace(/[\\`]|~(?=~~)|&(?=#?\w+;|$)|<(?!br ?\/?>)(?! )/g, "\\$&");
  return breakLinks(breakMentions(escaped));
}

const repository: Dialect = {
  ...markdownDialect(repositoryText),
  link: (url, inner) => (inner === undefined ? `<${url}>` : markdownLink(url, inner)),
  // A line that starts with a slash is a quick action on GitLab, and a command to many bots on GitHub.
  paragraph: (inner) => inner.replace(/^([ \t]*)\//gm, "$1\\/"),
  codeBlock(code, language) {
    const block = fencedBlock(code, language);
    // Markdown removes a fence's indent from its lines, so the code reads the same.
    return /^\//m.test(code) ? prefixLines(" ", block) : block;
  },
};

/** For GitHub and GitLab: no mention, HTML or quick action. Code is kept as it is. */
export const toRepositoryMarkdown = (markdown: string) => renderMarkdown(markdown, repository);

const breakTags = (text: string) => text.replace(/<(?!br ?\/?>)(?!\s)/g, `<${ZERO_WIDTH_SPACE}`);

// These platforms do not say that they leave code alone, so their mention tags are broken there too.
const breakMentionTags = (code: string) => code.replace(/<(?=at\b|@)/gi, `<${ZERO_WIDTH_SPACE}`);

function chatText(text: string): string {
  return breakLinks(breakMentions(breakTags(text))).replace(/&(?=#?\w+;|$)/g, `&${ZERO_WIDTH_SPACE}`);
}

const chat: Dialect = {
  ...markdownDialect(chatText),
  code: (code) => codeSpan(breakMentionTags(code)),
  codeBlock: (code, language) => fencedBlock(breakMentionTags(code), language),
};

// DingTalk joins the lines of a paragraph unless each ends in two spaces.
const dingTalk: Dialect = { ...chat, paragraph: (inner) => inner.replaceAll("\n", "  \n"), lineBreak: "\n" };

export const toDingTalkMarkdown = (markdown: string) => renderMarkdown(markdown, dingTalk);

/** For WeCom, and for the `markdown` element of Feishu's cards. */
export const toChatMarkdown = (markdown: string) => renderMarkdown(markdown, chat);
