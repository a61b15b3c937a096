import type { Channels } from "../channels/index.ts";
import { HttpError } from "../http/errors.ts";
import type { Handler } from "./middleware.ts";

export const CHANNEL_PATH = "/v1/channels/{name}";

/** Takes a platform's webhook. Its signature is the only credential. */
export function channelHandler(channels: Channels | undefined): Handler {
  return async ({ request, params }) => {
    if (!channels) throw new HttpError("not_found", "This server has no channels.");
    return channels.webhook(params.name!, request);
  };
}
