import { Readability } from "@mozilla/readability";
import { parseHTML } from "linkedom";
import Turndown from "turndown";

const MAX_SPAN = 100;
const HEADER_ROW = "data-header-row";
const TABLE_KIND = "data-table-kind";
const UNREAD = "script, style, noscript, template, svg, canvas, iframe, object, title, meta, link, select, [hidden]";

/** As much of a DOM element as is used here. */
interface Element {
  nodeName: string;
  textContent: string;
  innerHTML: string;
  parentNode: Element;
  nextElementSibling: Element | null;
  children: ArrayLike<Element>;
  querySelector(selector: string): Element | null;
  querySelectorAll(selector: string): Iterable<Element>;
  getAttribute(name: string): string | null;
  setAttribute(name: string, value: string): void;
  closest(selector: string): Element | null;
  cloneNode(deep: boolean): Element;
  insertBefore(child: Element, before: Element | null): void;
  remove(): void;
}

type Page = Element & { body: Element };

function makeLinksAbsolute(page: Page, url: string | undefined): void {
  const absolute = (link: string, base?: string) => (URL.canParse(link, base) ? new URL(link, base).href : "");
  const base = absolute(page.querySelector("base[href]")?.getAttribute("href") ?? "", url) || url;
  for (const element of page.querySelectorAll("a[href], img")) {
    const attribute = element.nodeName === "A" ? "href" : "src";
    const written = element.getAttribute(attribute) ?? "";
    const link = written === "" || written.startsWith("#") ? "" : absolute(written, base);
    element.setAttribute(attribute, /^(https?|mailto):/.test(link) ? link : "");
  }
}

/** Markdown has no merged cells, and without their places the cells after them would stand under the wrong header. */
function splitMergedCells(page: Page): void {
  const spanOf = (cell: Element, name: string) => Math.min(Number(cell.getAttribute(name)) || 1, MAX_SPAN);
  for (const cell of page.querySelectorAll("td[colspan], th[colspan]")) {
    for (let more = spanOf(cell, "colspan"); more > 1; more--) {
      cell.parentNode.insertBefore(cell.cloneNode(false), cell.nextElementSibling);
    }
  }
  for (const row of page.querySelectorAll("tr")) {
    const below = row.nextElementSibling;
    for (const [column, cell] of Array.from(row.children).entries()) {
      if (!below || spanOf(cell, "rowspan") < 2) continue;
      const copy = cell.cloneNode(true);
      copy.setAttribute("rowspan", String(Number(cell.getAttribute("rowspan")) - 1));
      below.insertBefore(copy, below.children[column] ?? null);
    }
  }
}

const tableAround = (element: Element): Element | null => element.parentNode.closest("table");
const rowsOf = (table: Element): Element[] =>
  [...table.querySelectorAll("tr")].filter((row) => tableAround(row) === table);

/**
 * Marks each table's header, and the rows and cells that cannot be those of a Markdown table. A `layout` table only
 * places a page's headings and other tables, as in many emails. A `nested` one is in a cell of a real table.
 */
function markTables(page: Page): void {
  for (const table of page.querySelectorAll("table")) {
    const rows = rowsOf(table);
    // A search for it from each row would make a long table very slow.
    rows[0]?.setAttribute(HEADER_ROW, "true");
    const isGrid = rows.filter(({ children }) => children.length > 1).length > 1;
    const cell = table.closest("td, th");
    const isNested = cell !== null && cell.getAttribute(TABLE_KIND) !== "layout";
    if (!isNested && (isGrid || !table.querySelector("table, h1, h2, h3"))) continue;
    for (const element of rows.flatMap((row) => [row, ...Array.from(row.children)])) {
      element.setAttribute(TABLE_KIND, isNested ? "nested" : "layout");
    }
  }
}

function writeCell(text: string, cell: Element): string {
  const kind = cell.getAttribute(TABLE_KIND);
  if (kind === "layout") return `\n\n${text}\n\n`;
  const line = text.trim().replace(/\s+/g, " ");
  if (kind === "nested") return cell.nextElementSibling ? `${line}, ` : line;
  return ` ${line.replaceAll("|", "\\|")} |`;
}

function writeRow(cells: string, row: Element): string {
  const kind = row.getAttribute(TABLE_KIND);
  if (kind) return kind === "nested" ? `${cells}; ` : cells;
  const divider = row.getAttribute(HEADER_ROW) ? `\n|${" --- |".repeat(row.children.length)}` : "";
  return `\n|${cells}${divider}\n`;
}

function mainContentOf(page: Page): string {
  const content = page.body.innerHTML;
  const lengthOf = (text: string) => text.replace(/\s+/g, "").length;
  const whole = lengthOf(page.body.textContent);
  if (whole <= 1000) return content;
  // On a page that is no article, such as an index, Readability keeps some scrap and drops what matters.
  const article = new Readability(page as never, { keepClasses: true }).parse();
  return article?.content && lengthOf(article.textContent ?? "") > whole * 0.4 ? article.content : content;
}

function createTurndown(): Turndown {
  const turndown = new Turndown({ headingStyle: "atx", codeBlockStyle: "fenced", bulletListMarker: "-" });
  // The reader is a model: escapes would only change identifiers such as max_tokens.
  turndown.escape = (text) => text;
  const rule = (tags: string[], write: (text: string, node: Element) => string) =>
    turndown.addRule(tags[0]!, { filter: tags as never, replacement: (text, node) => write(text, node as never) });
  rule(["pre"], (_, node) => {
    const language = /language-([\w+#-]+)/.exec(node.querySelector("code")?.getAttribute("class") ?? "")?.[1] ?? "";
    const fence = node.textContent.includes("```") ? "````" : "```";
    return `\n\n${fence}${language}\n${node.textContent.trimEnd()}\n${fence}\n\n`;
  });
  // Without these marks 10² would read as 102, and a price that is struck out as one that holds. [1] is a footnote.
  rule(["sup"], (text) => (/^[\d+−-]/.test(text) ? `^${text}` : text));
  rule(["s", "del", "strike"], (text) => (text ? `~~${text}~~` : ""));
  rule(["td", "th"], writeCell);
  rule(["tr"], writeRow);
  rule(["thead", "tbody", "tfoot"], (text) => text);
  return turndown;
}

/** With `url` the HTML is a web page, whose menus and footers are left out. A file is kept whole. */
export function htmlToMarkdown(html: string, url?: string): string {
  // This parser supplies no <html> or <body> that a page leaves out.
  const inner = html.replace(/<\/?(?:!doctype|html|head|body)(?=[\s>])[^<>]*>/gi, "");
  const { document } = parseHTML(`<!doctype html><html><head></head><body>${inner}</body></html>`) as unknown as {
    document: Page;
  };
  const title = document.querySelector("title")?.textContent.replace(/\s+/g, " ").trim();
  makeLinksAbsolute(document, url);
  for (const element of document.querySelectorAll(UNREAD)) element.remove();
  splitMergedCells(document);
  markTables(document);
  const markdown = createTurndown().turndown(url ? mainContentOf(document) : document.body.innerHTML);
  return title && !markdown.startsWith("# ") ? `# ${title}\n\n${markdown}` : markdown;
}
