import { isIPv4 } from "node:net";
import { HttpError } from "../http/errors.ts";

export function isLoopback(hostname: string): boolean {
  const name = hostname.toLowerCase();
  if (isIPv4(name)) return name.startsWith("127.");
  return name === "localhost" || name.endsWith(".localhost") || name === "::1" || name === "[::1]";
}

export const originNotAllowedError = (): HttpError =>
  new HttpError("forbidden", "Pages of this Origin may not call the server. List it in server.cors to allow them.");

const parse = (url: string) => (URL.canParse(url) ? new URL(url) : undefined);

/**
 * Protects a server with no auth from pages in a local browser. Another site's page can post to loopback, which shows
 * in `Origin`, or point its own name at loopback (DNS rebinding), which shows in `Host`.
 */
export function checkHostAndOrigin(request: Request, origins: string[]): void {
  const host = parse(`http://${request.headers.get("host") ?? new URL(request.url).host}`);
  if (!host || !isLoopback(host.hostname)) {
    throw new HttpError(
      "forbidden",
      "With no auth this server answers only as localhost. Set auth to serve other names.",
    );
  }
  const origin = request.headers.get("origin");
  if (origin === null || origins.includes(origin)) return;
  const page = parse(origin);
  if (page && isLoopback(page.hostname) && page.port === host.port) return;
  throw originNotAllowedError();
}

export function isPreflight(request: Request): boolean {
  return request.method === "OPTIONS" && request.headers.has("access-control-request-method");
}

/** The CORS headers for an allowed origin. Cookies are never allowed for `*`. */
export function corsHeaders(
  request: Request,
  { origins, allowCookies }: { origins: string[]; allowCookies: boolean },
): Record<string, string> {
  if (!origins.length) return {};
  const origin = request.headers.get("origin");
  if (origin === null || !(origins.includes(origin) || origins.includes("*"))) return { vary: "Origin" };
  const withCookies = allowCookies && origins.includes(origin);
  const allowed = {
    vary: "Origin",
    "access-control-allow-origin": origins.includes(origin) ? origin : "*",
    ...(withCookies && { "access-control-allow-credentials": "true" }),
  };
  // With cookies, a browser does not take `*` as a wildcard.
  const exposed = withCookies ? "*, ETag, Retry-After, X-Session-Id" : "*";
  if (!isPreflight(request)) return { ...allowed, "access-control-expose-headers": exposed };
  return {
    ...allowed,
    "access-control-allow-methods": "GET, POST, PUT, PATCH, DELETE",
    "access-control-allow-headers": request.headers.get("access-control-request-headers") ?? "",
    "access-control-max-age": "600",
  };
}
