import { OAUTH_CALLBACK_PATH } from "../../core/credentials.ts";
import { isRecord } from "../../core/json.ts";
import { isHttpUrl } from "../../lib/check.ts";
import { isLoopback } from "../../server/origins.ts";
import { DEFAULT_HOST, DEFAULT_PORT } from "../../server/settings.ts";

/** Where browsers reach the server, if its settings say. They have not been checked yet. */
function publicAddress(server: unknown): string | undefined {
  const { publicUrl, host = DEFAULT_HOST, port = DEFAULT_PORT } = isRecord(server) ? server : {};
  if (publicUrl === undefined && (!isLoopback(String(host)) || port === 0)) return undefined;
  const address = String(publicUrl ?? `http://${host === "::1" ? "[::1]" : host}:${port}`);
  return isHttpUrl(address) ? address.replace(/\/+$/, "") : undefined;
}

/** Fills in `credentials.redirectUrl` from the `server` section. */
export function withRedirectUrl(credentials: Record<string, unknown>, server: unknown): Record<string, unknown> {
  const address = publicAddress(server);
  return { ...credentials, redirectUrl: credentials.redirectUrl ?? (address && address + OAUTH_CALLBACK_PATH) };
}
