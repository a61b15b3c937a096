import { check, type Plugin, type Tool } from "../../kit.ts";
import { type WebSettings, webSettings } from "./settings.ts";

export { type SearchResult, type WebSettings, webSettings } from "./settings.ts";

const TIMEOUT_MS = 60_000;

const FETCH_INPUT = {
  type: "object",
  properties: { url: { type: "string" }, offset: { type: "integer", minimum: 0 } },
  required: ["url"],
};
const SEARCH_INPUT = { type: "object", properties: { query: { type: "string", minLength: 1 } }, required: ["query"] };

/** Models leave out the scheme. Rules see the normalised URL, so another spelling cannot get past them. */
function addressOf(written: string): URL | undefined {
  const trimmed = written.trim();
  const whole = /^[a-z][a-z\d+.-]*:(?!\d+(\/|$))/i.test(trimmed) ? trimmed : `https://${trimmed}`;
  if (!URL.canParse(whole)) return undefined;
  const url = new URL(whole);
  url.hash = "";
  return url;
}

function subjectOf(written: string): string {
  const url = addressOf(written);
  if (!url) return written;
  // https://docs.example.com@elsewhere.test must not pass for docs.example.com.
  url.username = url.password = "";
  url.hostname = url.hostname.replace(/\.$/, "");
  return url.href;
}

/**
 * Lets the model fetch web pages, and search the web if `search` is set.
 *
 * @example
 * const plugins = [web()];
 */
export function web(settings: WebSettings = {}): Plugin {
  check.settings("web", settings, webSettings);
  const { allowPrivate = false, search } = settings;

  const fetchTool: Tool<{ url: string; offset?: number }> = {
    name: "web_fetch",
    description:
      "Fetch a web page by its URL and read it as Markdown. Also reads PDF, Office files, JSON, plain text and images.",
    input: FETCH_INPUT,
    strict: true,
    effect: "read",
    deferred: true,
    timeoutMs: TIMEOUT_MS,
    subject: ({ url }) => subjectOf(url),
    async run({ url: written, offset = 0 }, { signal }) {
      const url = addressOf(written);
      if (!url) throw new Error("That is not a URL. Give one such as https://example.com/page.");
      const { readPage } = await import("./page.ts");
      return readPage(url, { allowPrivate, signal, offset });
    },
  };
  if (!search) return { name: "web", tools: [fetchTool] };

  const searchTool: Tool<{ query: string }> = {
    name: "web_search",
    description: "Search the web. Gives titles, URLs and snippets.",
    input: SEARCH_INPUT,
    strict: true,
    effect: "read",
    deferred: true,
    timeoutMs: TIMEOUT_MS,
    subject: ({ query }) => query,
    run: async ({ query }, ctx) => (await import("./search.ts")).searchWeb(search, query, ctx),
  };
  return { name: "web", tools: [fetchTool, searchTool] };
}
