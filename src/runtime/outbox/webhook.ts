import type { NotifyTarget, OutboxMessage, Sender } from "../../core/outbox.ts";
import { digest } from "../../lib/digest.ts";
import { proxyAgentFor } from "../../lib/proxy-agent.ts";

/** A URL's path and query may hold a token, so only its host is readable in the name. */
export const webhookDestination = ({ url }: NotifyTarget): string => `webhook:${new URL(url).host}:${digest(url, 12)}`;

async function signedHeaders(secret: string, { id }: OutboxMessage, body: string): Promise<Record<string, string>> {
  const { Webhook } = await import("standardwebhooks");
  const now = new Date();
  return {
    "content-type": "application/json",
    "user-agent": "belay-harness",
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
    const agent = await proxyAgentFor(url);
    const { request } = process.getBuiltinModule(url.protocol === "https:" ? "node:https" : "node:http");
    const status = await new Promise<number>((resolve, reject) => {
      const outgoing = request(url, { method: "POST", headers, agent, signal }, (response) => {
        resolve(response.statusCode ?? 0);
        // The body is not needed, and may never end.
        response.destroy();
      });
      outgoing.on("error", (error: NodeJS.ErrnoException) =>
        reject(new Error(`the connection to ${url.host} failed (${error.code ?? error.message})`)),
      );
      outgoing.end(body);
    });
    if (status < 200 || status > 299) throw new Error(`${url.host} answered ${status}`);
  };
}
