import type { NotifyTarget, OutboxMessage, Sender } from "../../core/outbox.ts";
import { digest } from "../../lib/digest.ts";
import { sendRequest } from "../../lib/http-request.ts";

/** A URL's path and query may hold a token, so only its host is readable in the name. */
export const webhookDestination = ({ url }: NotifyTarget): string => `webhook:${new URL(url).host}:${digest(url, 12)}`;

async function signedHeaders(secret: string, { id }: OutboxMessage, body: string): Promise<Record<string, string>> {
  const { Webhook } = await import("standardwebhooks");
  const now = new Date();
  return {
    "content-type": "application/json",
    "webhook-id": id,
    "webhook-timestamp": String(Math.floor(now.getTime() / 1000)),
    "webhook-signature": new Webhook(secret).sign(id, now, body),
  };
}

/** Posts a message's body, signed as Standard Webhooks. A redirect is a failure, and is not followed. */
export function webhookSender(target: NotifyTarget): Sender {
  const url = new URL(target.url);
  return async (message, signal) => {
    const body = JSON.stringify(message.body);
    const headers = await signedHeaders(target.secret, message, body);
    const response = await sendRequest(url, { method: "POST", headers, body, signal }).catch((error) => {
      throw new Error(`the connection to ${url.host} failed (${error.code ?? error.message})`);
    });
    // The body is not needed, and may never end.
    response.destroy();
    const status = response.statusCode ?? 0;
    if (status < 200 || status > 299) throw new Error(`${url.host} answered ${status}`);
    return undefined;
  };
}
