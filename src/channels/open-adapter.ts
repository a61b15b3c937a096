import { messageOf, type Problem } from "../core/errors.ts";
import type { Logger } from "../core/logger.ts";
import { callable, fields, oneOf, refuse, whole } from "../lib/check.ts";
import { fetchWithLimit } from "../lib/http-request.ts";
import { createSecretMask } from "../lib/secret-mask.ts";
import type { ChannelAdapter, ChannelHost } from "./define.ts";
import { type ChannelSettings, loadKind, ownSettings } from "./settings.ts";
import { DIALECTS } from "./text/index.ts";

const MAX_RESPONSE_BYTES = 32 * 1024 * 1024;
/** For a request that has no signal of its own. */
const REQUEST_TIMEOUT_MS = 60_000;

export interface OpenAdapter {
  adapter: ChannelAdapter;
  /** It names the channel, and hides its secrets. */
  logger: Logger;
  /** An error's message, without the channel's secrets. */
  describe(error: unknown): string;
}

const fetchFromPlatform: ChannelHost["fetch"] = (url, init = {}) =>
  fetchWithLimit(url, { ...init, signal: init.signal ?? AbortSignal.timeout(REQUEST_TIMEOUT_MS) }, MAX_RESPONSE_BYTES);

const checkFormat = fields(
  { dialect: oneOf(...Object.keys(DIALECTS)), maxLength: whole(1), unit: oneOf("characters", "bytes") },
  { required: ["dialect", "maxLength"] },
);

/** A kind may be plain JavaScript, and a fault here would otherwise show only as answers that never arrive. */
function problemsOf({ format, check, send, webhook, connect }: Partial<ChannelAdapter> = {}): Problem[] {
  return [
    ...checkFormat(format, ["format"]),
    ...callable(check, ["check"]),
    ...callable(send, ["send"]),
    ...callable(webhook ?? connect, ["webhook or connect"]),
  ];
}

/** Creates a channel's adapter. It connects nowhere. */
export async function openAdapter(
  name: string,
  settings: ChannelSettings,
  host: Pick<ChannelHost, "receive" | "logger">,
): Promise<OpenAdapter> {
  const own = ownSettings(settings);
  const mask = createSecretMask();
  // A kind does not say which of its settings are secret.
  for (const [key, value] of Object.entries(own)) if (typeof value === "string" && key !== "baseURL") mask.add(value);
  const logAt = (level: keyof Logger) => (fields: Record<string, unknown>, message: string) =>
    host.logger[level]({ channel: name, ...mask.hideIn(fields) }, mask.hide(message));
  const logger = { debug: logAt("debug"), info: logAt("info"), warn: logAt("warn"), error: logAt("error") };
  const kind = await loadKind(settings);
  const adapter = await kind.create(own as never, { receive: host.receive, fetch: fetchFromPlatform, logger });
  refuse("invalid_config", `The adapter of channels.${name} is wrong`, problemsOf(adapter));
  return { adapter, logger, describe: (error) => mask.hide(messageOf(error)) };
}
