import { BelayError } from "../../core/errors.ts";
import { checkDeclaredSize, readBytes } from "../../http/body.ts";
import { HttpError } from "../../http/errors.ts";
import type { Channel } from "../channel.ts";
import { ChannelError } from "../define.ts";

/** Anyone can call a webhook, so what went wrong is only for the log. */
export async function answerWebhook(
  channel: Channel | undefined,
  request: Request,
  maxBytes: number,
): Promise<Response> {
  if (!channel?.adapter.webhook) throw new HttpError("not_found", "There is no such channel, or it takes no webhook.");
  checkDeclaredSize(request, maxBytes);
  const body = Buffer.from(await readBytes(request, maxBytes));
  try {
    const answer = await channel.adapter.webhook({ headers: request.headers, body, signal: request.signal });
    return Response.json(answer ?? {});
  } catch (error) {
    if (error instanceof BelayError) throw error;
    if (error instanceof SyntaxError) throw new HttpError("invalid_input", "The body is not what the platform sends.");
    channel.warnSeldom({}, `A webhook was refused: ${channel.describe(error)}`);
    if (error instanceof ChannelError && error.code === "unauthorized") {
      throw new HttpError("unauthorized", "The request's signature is wrong or stale.");
    }
    throw new HttpError("internal", "The event could not be stored. The server's log has the cause.", { status: 503 });
  }
}
