import { clip, isRecord, type ToolContext } from "../../kit.ts";
import { download } from "./download.ts";
import type { SearchService, WebSettings } from "./settings.ts";

const DEFAULT_RESULTS = 8;

export async function searchWeb(
  search: NonNullable<WebSettings["search"]>,
  query: string,
  ctx: ToolContext,
): Promise<string> {
  const found =
    typeof search === "function"
      ? await search(query, ctx)
      : await ask(search === "tavily" ? { provider: search } : search, query, ctx.signal);
  if (typeof found === "string") return found;
  if (!Array.isArray(found))
    throw new Error("The search function must return text, or a list of { url, title, snippet }.");
  const line = (value: unknown, length: number) =>
    clip(
      String(value ?? "")
        .replace(/\s+/g, " ")
        .trim(),
      length,
    );
  const entries = (found as unknown[])
    .filter(isRecord)
    .map(({ title, url, snippet, content }) =>
      [line(title, 200), line(url, 2000), line(snippet ?? content, 600)].filter(Boolean).join("\n"),
    );
  return entries.join("\n\n") || "No results.";
}

async function ask(service: SearchService, query: string, signal: AbortSignal): Promise<unknown[]> {
  const { provider, maxResults = DEFAULT_RESULTS } = service;
  const key = (service.apiKey ?? (provider === "tavily" ? process.env.TAVILY_API_KEY : undefined))?.trim();
  const url = new URL(service.url ?? "https://api.tavily.com");
  url.pathname = url.pathname.replace(/(\/search)?\/*$/, "/search");
  const headers: Record<string, string> = {
    accept: "application/json",
    ...(key && { authorization: `Bearer ${key}` }),
  };
  let body: string | undefined;
  if (provider === "tavily") {
    headers["content-type"] = "application/json";
    body = JSON.stringify({ query, max_results: maxResults });
  } else {
    url.searchParams.set("q", query);
    url.searchParams.set("format", "json");
  }

  // The address is the operator's own choice, and is often private.
  const { status, bytes } = await download(url, { allowPrivate: true, signal, headers, body });
  if (status !== 200) {
    // The body is left out, since it may quote the key.
    const noJson = provider === "searxng" && status === 403 && " Add json to search.formats in its settings.yml.";
    const hint = noJson || (status === 401 ? " Check web.search.apiKey." : "");
    throw new Error(`The search service (${provider}) answered ${status}.${hint}`);
  }
  try {
    return [...JSON.parse(bytes.toString()).results].slice(0, maxResults);
  } catch {
    throw new Error(`The search service (${provider}) sent no list of results. Check web.search.url.`);
  }
}
