import { unescape as decodeLeniently } from "node:querystring";
import type { ModelError } from "../../core/model.ts";
import type { Endpoint } from "../endpoint.ts";

/** Whatever a server might echo that must not reach an error. */
export function secretsOf({ apiKey = "", settings, baseURL }: Endpoint, proxy: URL | undefined): string[] {
  const named = [...Object.entries(settings.headers ?? {}), ...baseURL.searchParams];
  const values = named
    .filter(([name, value]) => value.length >= 16 || /auth|key|token|secret|pass|cookie|sig|credential/i.test(name))
    .flatMap(([, value]) => [value.trim(), value.trim().replace(/^\w+ +/, "")]);
  const logins = [baseURL, proxy].flatMap((url) => {
    if (!url?.password) return [];
    const basic = Buffer.from(decodeLeniently(`${url.username}:${url.password}`)).toString("base64");
    return [url.password, decodeLeniently(url.password), basic];
  });
  return [apiKey, ...values, ...logins];
}

/** What the user can do about an error. */
export function adviceFor(
  { status = 0, kind }: ModelError,
  { apiKey, keyVariable }: Endpoint,
  url: URL,
): string | undefined {
  if (kind !== "fatal") return undefined;
  const source = keyVariable ?? "apiKey";
  if (status === 401) return apiKey ? `Check the key in ${source}.` : `No key was given: set ${source}.`;
  if (status === 404 || status === 405) {
    return `Check the model's name, and that baseURL ends in /v1 or its like; this went to ${url.origin}${url.pathname}.`;
  }
  return status >= 300 && status < 400 ? "Redirects are not followed: set baseURL to the final address." : undefined;
}
