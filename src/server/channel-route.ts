import type { Channels } from "../channels/index.ts";
import type { Agent } from "../core/agent.ts";
import type { Logger } from "../core/logger.ts";
import { HttpError } from "../http/errors.ts";
import type { ByteLimit } from "./byte-limit.ts";
import type { Handler } from "./middleware.ts";
import type { Settings } from "./settings.ts";

export const CHANNEL_PATH = "/v1/channels/{name}";

/** The code of the channels is loaded only if the option is set. */
export async function startChannels(
  given: unknown,
  {
    agents,
    logger,
    settings,
    byteLimit,
  }: { agents: Agent[]; logger: Logger; settings: Settings; byteLimit: ByteLimit },
): Promise<Channels | undefined> {
  if (given === undefined) return undefined;
  return (await import("../channels/index.ts")).startChannels(given, {
    agents,
    logger,
    definitionLocked: !settings.callers.definition,
    maxBodyBytes: settings.maxBodyBytes,
    withinStoredBytes: byteLimit.store,
  });
}

/** Takes a platform's webhook. Its signature is the only credential. */
export function channelHandler(channels: Channels | undefined): Handler {
  return async ({ request, params }) => {
    if (!channels) throw new HttpError("not_found", "This server has no channels.");
    return channels.webhook(params.name!, request);
  };
}
