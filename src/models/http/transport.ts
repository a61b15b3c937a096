import type { ModelError, ModelRequest } from "../../core/model.ts";
import { proxyFor } from "../../lib/proxy.ts";
import type { Endpoint } from "../endpoint.ts";
import { sanitiseError } from "../sanitise-error.ts";
import { adviceFor, secretsOf } from "./explain.ts";
import { createPost, type Post } from "./post.ts";

interface Transport {
  post: Post;
  /** The error as a user may see it: with no secrets, and with what to do about it. */
  explain(error: ModelError, request?: ModelRequest): ModelError;
}

/** Sends JSON to `path` under the endpoint's address. The user's own headers replace `headers`. */
export async function createTransport(
  endpoint: Endpoint,
  path: string,
  headers: Record<string, string>,
): Promise<Transport> {
  const url = new URL(endpoint.baseURL);
  const base = url.pathname.replace(/\/+$/, "");
  url.pathname = base.endsWith(path) ? base : base + path;
  const proxy = await proxyFor(url);
  const own = Object.entries(endpoint.settings.headers ?? {}).map(([name, value]) => [
    name.toLowerCase(),
    value.trim(),
  ]);
  const allHeaders = {
    "content-type": "application/json",
    "accept-encoding": "identity",
    "user-agent": "belay-harness",
    ...headers,
    ...Object.fromEntries(own),
  };
  return {
    post: await createPost(url, allHeaders, proxy),
    explain: (error, request) =>
      sanitiseError(error, request, secretsOf(endpoint, proxy), adviceFor(error, endpoint, url)),
  };
}
