import { Marked, type MarkedToken, type Token, type Tokens } from "marked";

/** How one platform writes each part of Markdown. An argument named `inner` is already in the dialect. */
export interface Dialect {
  /** Must make harmless whatever the platform would act on, such as a mention or a tag. */
  text(text: string): string;
  /** A character that followed a backslash. By default it is text. */
  escaped?(character: string): string;
  bold(inner: string): string;
  italic(inner: string): string;
  strike(inner: string): string;
  code(code: string): string;
  /** `url` is a web or mail address, with no space, quote or angle bracket. A bare address has no `inner`. */
  link(url: string, inner?: string): string;
  paragraph?(inner: string): string;
  heading(inner: string, depth: number): string;
  codeBlock(code: string, language: string): string;
  quote(inner: string): string;
  /** The first row is the header. */
  table(rows: string[][], align: Tokens.Table["align"]): string;
  bullet: string;
  lineBreak: string;
  rule: string;
}

/** Put inside a mention or a tag, it stops the platform from reading one, and people see no difference. */
export const ZERO_WIDTH_SPACE = "\u200b";

// HTML is read as text, so that no tag of a model's reaches a platform as a tag.
const parser = new Marked({ tokenizer: { html: () => undefined, tag: () => undefined } });

const ENTITIES: Record<string, string> = { amp: "&", lt: "<", gt: ">", quot: '"', nbsp: "\u00a0", commat: "@" };
const decodeEntities = (text: string) =>
  text.replace(/&(amp|lt|gt|quot|nbsp|commat);/g, (_, name: string) => ENTITIES[name]!);

// Other schemes can act for the reader: `dtmd:` sends a message in DingTalk, and `tg:` mentions a person in Telegram.
const SAFE_URL = /^(https?:\/\/|mailto:)\S/i;

function renderLink({ href, text, tokens }: Tokens.Link | Tokens.Image, dialect: Dialect, inLink: boolean): string {
  const isBare = text === "" || text === href;
  const label = isBare ? dialect.text(href) : renderInline(tokens, dialect, true);
  if (inLink || href === `mailto:${text}` || href.startsWith("data:")) return label;
  if (!SAFE_URL.test(href)) return isBare ? label : `${label} (${dialect.text(href)})`;
  const url = decodeEntities(href).replace(/[\s<>"`|\\]/g, encodeURIComponent);
  return dialect.link(url, isBare ? undefined : label);
}

function renderInline(tokens: Token[], dialect: Dialect, inLink = false): string {
  const render = (token: MarkedToken): string => {
    switch (token.type) {
      case "strong":
        return dialect.bold(renderInline(token.tokens, dialect, inLink));
      case "em":
        return dialect.italic(renderInline(token.tokens, dialect, inLink));
      case "del":
        // One tilde is a range, as in "3~5 days, 7~9 weeks".
        if (!token.raw.startsWith("~~")) return `~${renderInline(token.tokens, dialect, inLink)}~`;
        return dialect.strike(renderInline(token.tokens, dialect, inLink));
      case "codespan":
        return dialect.code(token.text);
      case "link":
      // An image is a link, since a platform would fetch an address that the model chose with no click.
      case "image":
        return renderLink(token, dialect, inLink);
      case "br":
        return dialect.lineBreak;
      case "checkbox":
        return token.checked ? "[x] " : "[ ] ";
      case "escape":
        return (dialect.escaped ?? dialect.text)(token.text);
      case "text":
        return dialect.text(decodeEntities(token.text));
      default:
        return dialect.text(token.raw);
    }
  };
  const parts = (tokens as MarkedToken[]).map(render);
  // Two parts must not join into a link or an image.
  const joinsLast = (part: string, index: number) => /^(!\[|\][(:])/.test(`${parts[index - 1]?.at(-1)}${part[0]}`);
  return parts.map((part, index) => (joinsLast(part, index) ? ZERO_WIDTH_SPACE + part : part)).join("");
}

function renderList({ items, ordered, start, loose }: Tokens.List, dialect: Dialect): string {
  const gap = loose ? "\n\n" : "\n";
  const lines = items.map((item, index) => {
    const marker = ordered ? `${Number(start) + index}. ` : `${dialect.bullet} `;
    const [first, ...others] = item.tokens as MarkedToken[];
    const box = first?.type === "checkbox" ? renderInline([first], dialect) : "";
    const inner = box + renderBlocks(box ? others : item.tokens, dialect, gap);
    return marker + inner.replace(/\n(?=[^\n])/g, `\n${" ".repeat(marker.length)}`);
  });
  return lines.join(gap);
}

function renderBlocks(tokens: Token[], dialect: Dialect, gap = "\n\n"): string {
  const paragraph = dialect.paragraph ?? ((inner) => inner);
  const oneLine = (inline: Token[]) => renderInline(inline, dialect).replace(/\s*\n/g, " ");
  const render = (token: MarkedToken): string => {
    switch (token.type) {
      case "space":
        return "";
      case "heading":
        return dialect.heading(oneLine(token.tokens), token.depth);
      case "code":
        return dialect.codeBlock(token.text, token.lang?.match(/^[\w+#.:-]*/)?.[0] ?? "");
      case "blockquote":
        return dialect.quote(renderBlocks(token.tokens, dialect));
      case "list":
        return renderList(token, dialect);
      case "table": {
        const rows = [token.header, ...token.rows].map((row) => row.map((cell) => oneLine(cell.tokens)));
        return dialect.table(rows, token.align);
      }
      case "hr":
        return dialect.rule;
      case "paragraph":
      case "text":
        return paragraph(renderInline(token.tokens ?? [token], dialect));
      default:
        return paragraph(dialect.text(token.raw.trim()));
    }
  };
  return (tokens as MarkedToken[]).map(render).filter(Boolean).join(gap);
}

/** Parses a model's Markdown and writes it again in `dialect`, so that only what the dialect allows reaches a platform. */
export function renderMarkdown(markdown: string, dialect: Dialect): string {
  try {
    return renderBlocks(parser.lexer(markdown), dialect);
  } catch (error) {
    // Quotes or lists that nest thousands deep overflow the parser's stack.
    if (error instanceof RangeError) return dialect.codeBlock(markdown, "");
    throw error;
  }
}

export const prefixLines = (prefix: string, text: string) => prefix + text.replaceAll("\n", `\n${prefix}`);
