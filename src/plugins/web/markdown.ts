import { once } from "node:events";
import { Worker } from "node:worker_threads";
import type { Readability } from "@mozilla/readability";
import type Turndown from "turndown";
import { linkedController } from "../../kit.ts";

const TIME_MS = 15_000;
const HEAP_MB = 512;
const MAX_DEPTH = 1000;

/** As much of a DOM element as is used here. */
interface Element {
  nodeName: string;
  textContent: string;
  innerHTML: string;
  parentNode: Element;
  children: ArrayLike<Element>;
  querySelector(selector: string): Element | null;
  querySelectorAll(selector: string): Iterable<Element>;
  getAttribute(name: string): string | null;
  setAttribute(name: string, value: string): void;
  remove(): void;
}

interface Libraries {
  parseHTML(html: string): { document: Element & { body: Element } };
  Readability: typeof Readability;
  Turndown: typeof Turndown;
}

/** Runs in a thread as its own source text, so it can use nothing else of this module. */
function convert({ parseHTML, Readability, Turndown }: Libraries, html: string, url: string): string {
  // This parser supplies no <html> or <body> that a page leaves out.
  const inner = html.replace(/<\/?(?:!doctype|html|head|body)(?=[\s>])[^<>]*>/gi, "");
  const { document } = parseHTML(`<!doctype html><html><head></head><body>${inner}</body></html>`);
  const title = document.querySelector("title")?.textContent.replace(/\s+/g, " ").trim();
  const absolute = (link: string, base: string) => (URL.canParse(link, base) ? new URL(link, base).href : "");
  const base = absolute(document.querySelector("base[href]")?.getAttribute("href") ?? "", url) || url;
  const unread = "script, style, noscript, template, svg, canvas, iframe, object, title, meta, link, select, [hidden]";
  for (const element of document.querySelectorAll(unread)) element.remove();
  for (const element of document.querySelectorAll("a[href], img")) {
    const attribute = element.nodeName === "A" ? "href" : "src";
    const written = element.getAttribute(attribute) ?? "";
    const link = written === "" || written.startsWith("#") ? "" : absolute(written, base);
    element.setAttribute(attribute, /^(https?|mailto):/.test(link) ? link : "");
  }

  let content = document.body.innerHTML;
  const lengthOf = (text: string) => text.replace(/\s+/g, "").length;
  const whole = lengthOf(document.body.textContent);
  if (whole > 1000) {
    // On a page that is no article, such as an index, Readability keeps some scrap and drops what matters.
    const article = new Readability(document as never, { keepClasses: true }).parse();
    if (article?.content && lengthOf(article.textContent ?? "") > whole * 0.4) content = article.content;
  }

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
  rule(["td", "th"], (text) => ` ${text.trim().replace(/\s+/g, " ").replaceAll("|", "\\|")} |`);
  rule(["tr"], (cells, row) => {
    const table = row.parentNode.nodeName === "TABLE" ? row.parentNode : row.parentNode.parentNode;
    const divider = table.querySelector("tr") === row ? `\n|${" --- |".repeat(row.children.length)}` : "";
    return `\n|${cells}${divider}\n`;
  });
  rule(["thead", "tbody", "tfoot"], (text) => text);

  const markdown = turndown.turndown(content);
  return title && !markdown.startsWith("# ") ? `# ${title}\n\n${markdown}` : markdown;
}

const THREAD = `
  const { parentPort, workerData: { from, html, url } } = require("node:worker_threads");
  const load = require("node:module").createRequire(from);
  const libraries = { ...load("linkedom"), ...load("@mozilla/readability"), Turndown: load("turndown") };
  parentPort.postMessage((${convert})(libraries, html, url));
`;

/** Parsing such a page would only use up the time allowed. */
function isTooDeep(html: string): boolean {
  let depth = 0;
  for (const [, closes] of html.matchAll(/<(\/?)(?:div|section|table|[uo]l|blockquote)[\s>]/gi)) {
    depth = closes ? Math.max(0, depth - 1) : depth + 1;
    if (depth > MAX_DEPTH) return true;
  }
  return false;
}

/** In a thread, so that a page that takes seconds to parse holds up no other session. */
export async function markdownOf(html: string, url: URL, signal: AbortSignal): Promise<string> {
  signal.throwIfAborted();
  if (isTooDeep(html)) return plainTextOf(html);
  const worker = new Worker(THREAD, {
    eval: true,
    execArgv: [],
    workerData: { from: import.meta.url, html, url: url.href },
    resourceLimits: { maxOldGenerationSizeMb: HEAP_MB },
  });
  const { controller: stop, unlink } = linkedController(signal);
  const timer = setTimeout(() => stop.abort(), TIME_MS);
  try {
    const [markdown] = await once(
      worker.on("error", () => {}),
      "message",
      { signal: stop.signal },
    );
    return markdown;
  } catch {
    signal.throwIfAborted();
    return plainTextOf(html);
  } finally {
    clearTimeout(timer);
    unlink();
    void worker.terminate();
  }
}

/** For a page too large or too deep to parse. It takes linear time. */
function plainTextOf(html: string): string {
  return html
    .replace(/<(script|style)\b[\s\S]*?(?:<\/\1\s*>|$)/gi, " ")
    .replace(/<[^<>]*>/g, " ")
    .replace(/\s+/g, (gap) => (gap.includes("\n") ? "\n" : " "))
    .trim();
}
