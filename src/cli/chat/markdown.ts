import { Lexer, type MarkedToken, type Token, type Tokens } from "marked";
import stringWidth from "string-width";
import { pad } from "../tables.ts";
import { stripControls } from "../terminal-text.ts";
import { hangingIndent, type Style, wrap } from "./style.ts";

const ENTITIES: Record<string, string> = { amp: "&", lt: "<", gt: ">", quot: '"', "#39": "'", nbsp: " " };

function inline(tokens: Token[], style: Style): string {
  const span = (token: MarkedToken): string => {
    switch (token.type) {
      case "strong":
        return style.bold(inline(token.tokens, style));
      case "em":
        return style.italic(inline(token.tokens, style));
      case "del":
        return style.strike(`~${inline(token.tokens, style)}~`);
      case "codespan":
        return style.cyan(token.text);
      case "link":
        if (token.href.endsWith(token.text)) return style.underline(token.href);
        return `${inline(token.tokens, style)} (${style.underline(token.href)})`;
      case "image":
        return `[image: ${token.text}] ${token.href.startsWith("data:") ? "" : style.underline(token.href)}`;
      case "br":
        return "\n";
      case "escape":
        return token.text;
      case "text":
        if (token.tokens) return inline(token.tokens, style);
        return token.text.replace(/&(amp|lt|gt|quot|#39|nbsp);/g, (_, name) => ENTITIES[name]!);
      default:
        return token.raw;
    }
  };
  return (tokens as MarkedToken[]).map(span).join("");
}

function grid({ header, rows, align }: Tokens.Table, width: number, style: Style): string[] {
  const cells = [header, ...rows].map((row) => row.map((cell) => inline(cell.tokens, style)));
  const widths = header.map((_, column) => Math.max(...cells.map((row) => stringWidth(row[column] ?? ""))));
  const [titles = [], ...body] = cells;
  if (widths.reduce((sum, each) => sum + each + 2, -2) > width) {
    const record = (row: string[]) => row.flatMap((text, at) => wrap(`${style.bold(titles[at]!)}: ${text}`, width));
    return body.flatMap((row) => ["", ...record(row)]).slice(1);
  }
  const cell = (text: string, at: number) => pad(text, widths[at]!, align[at] === "right" ? "right" : "left");
  const line = (row: string[]) => row.map(cell).join("  ").trimEnd();
  return [style.bold(line(titles)), style.dim(widths.map((each) => "─".repeat(each)).join("  ")), ...body.map(line)];
}

function block(token: MarkedToken, width: number, style: Style): string[] {
  switch (token.type) {
    case "space":
    case "checkbox":
      return [];
    case "heading":
      return wrap(style.bold(style.cyan(inline(token.tokens, style))), width);
    case "hr":
      return [style.dim("─".repeat(Math.max(3, Math.min(width, 40))))];
    case "code":
      // The terminal wraps these itself, so that what is copied from it is the code as written.
      return token.text.split("\n").map((line) => line && `  ${style.cyan(line)}`);
    case "blockquote":
      return blocks(token.tokens, width - 2, style).map((line) => `${style.dim("│")} ${line}`);
    case "list":
      return token.items.flatMap((item, index) => {
        const box = item.task ? `[${item.checked ? "x" : " "}] ` : "";
        const marker = `${token.ordered ? `${Number(token.start) + index}.` : "•"} ${box}`;
        const lines = item.tokens.flatMap((inner) => block(inner as MarkedToken, width - marker.length, style));
        return hangingIndent(marker, lines.length ? lines : [""]);
      });
    case "table":
      return grid(token, width, style);
    case "paragraph":
    case "text": {
      const spans = token.tokens?.filter(({ type }) => type !== "checkbox");
      return wrap(inline(spans ?? [token], style), width);
    }
    default:
      return wrap(token.raw.trimEnd(), width);
  }
}

/** Each block follows an empty line. */
const spaced = (tokens: Token[], width: number, style: Style) =>
  tokens.flatMap((token) => {
    const lines = block(token as MarkedToken, width, style);
    return lines.length ? ["", ...lines] : [];
  });

const blocks = (tokens: Token[], width: number, style: Style) => spaced(tokens, width, style).slice(1);

/** Markdown as lines for a terminal, starting with an empty one. */
export function renderMarkdown(text: string, width: number, style: Style): string[] {
  try {
    // Checked again because the lexer may decode an entity into a control character.
    const tokens = JSON.parse(JSON.stringify(Lexer.lex(stripControls(text))), (_, value) =>
      typeof value === "string" ? stripControls(value) : value,
    );
    return spaced(tokens, width, style);
  } catch {
    // The Markdown is nested deeply enough to overflow the stack.
    return ["", ...stripControls(text).split("\n")];
  }
}

/** The length of the complete blocks at the start of a streaming text. Later text cannot change them. */
export function settledLength(text: string): number {
  try {
    const tokens = Lexer.lex(text.slice(0, text.lastIndexOf("\n") + 1));
    const last = tokens.findLastIndex(({ type }) => type !== "space");
    const settled = tokens.slice(0, Math.max(last, 0)).reduce((all, { raw }) => all + raw, "");
    return text.startsWith(settled) ? settled.length : 0;
  } catch {
    return 0;
  }
}
