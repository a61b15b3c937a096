import { type Awaitable, type Check, check, isHttpUrl, isRecord, type ToolContext } from "../../kit.ts";

export interface SearchResult {
  url: string;
  title?: string;
  snippet?: string;
}

export type SearchService =
  | { provider: "searxng"; url: string; apiKey?: string; maxResults?: number }
  /** The key is `TAVILY_API_KEY` unless given. */
  | { provider: "tavily"; apiKey?: string; url?: string; maxResults?: number };

export interface WebSettings {
  /** `true` for every private address; or the host names, addresses and CIDR ranges that may be private. */
  allowPrivate?: boolean | string[];
  search?: "tavily" | SearchService | ((query: string, ctx: ToolContext) => Awaitable<SearchResult[] | string>);
}

const address = check.custom("an http(s) URL", (value) => isHttpUrl(String(value)));
const hosts = check.array(
  check.custom("a host name, an address or a CIDR range, with no scheme or port", (value) =>
    typeof value === "string" ? /^([\w.-]+|[\da-f]*:[\da-f]*:[\da-f:.]*)(\/\d+)?$/i.test(value) : false,
  ),
);
const switched = check.custom("true, false or a list of hosts", (value) => typeof value === "boolean");
const shared = { provider: check.oneOf("searxng", "tavily"), url: address, maxResults: check.integer(1, 20) };

const search: Check = (value, path) => {
  if (typeof value === "function") return [];
  const service = value === "tavily" ? { provider: value } : value;
  if (!isRecord(service)) {
    return [{ path, message: 'must be { provider: "searxng", url }, { provider: "tavily" } or a function' }];
  }
  const required = service.provider === "searxng" ? ["url"] : ["provider"];
  const problems = check.object({ ...shared, apiKey: check.nonEmptyString }, { required })(service, path);
  if (service.provider !== "tavily" || service.apiKey !== undefined || process.env.TAVILY_API_KEY) return problems;
  return [...problems, { path: [...path, "apiKey"], message: "is required unless TAVILY_API_KEY is set" }];
};

export const webSettings: Check = check.object({
  allowPrivate: (value, path) => (Array.isArray(value) ? hosts : switched)(value, path),
  search,
});
