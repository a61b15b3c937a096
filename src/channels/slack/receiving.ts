// The two ways in which Slack delivers events.
import { type ChannelAdapter, ChannelError, type ChannelHost } from "../define.ts";
import { hmacHex, isSameSecret } from "../shared/signature.ts";
import { holdSocket } from "../shared/socket.ts";
import { parsePayload } from "../shared/webhook-body.ts";
import type { SlackApi } from "./api.ts";
import type { SlackPayload } from "./events.ts";

/** Resolves once the payload is stored or ignored. */
type Handle = (payload: SlackPayload, signal: AbortSignal) => Promise<void>;

const MAX_AGE_SECONDS = 300;

function verify(signingSecret: string, headers: Headers, body: Buffer): void {
  const timestamp = headers.get("x-slack-request-timestamp");
  const signature = hmacHex(signingSecret, Buffer.concat([Buffer.from(`v0:${timestamp}:`), body]));
  if (!isSameSecret(headers.get("x-slack-signature"), `v0=${signature}`)) {
    throw new ChannelError("unauthorized", "The signature does not match `signingSecret`.");
  }
  const isFresh = Math.abs(Date.now() / 1000 - Number(timestamp)) <= MAX_AGE_SECONDS;
  if (!isFresh) throw new ChannelError("unauthorized", "The timestamp is over 5 minutes from this server's clock.");
}

export function createWebhook(signingSecret: string, handle: Handle): ChannelAdapter["webhook"] {
  return async ({ headers, body, signal }) => {
    verify(signingSecret, headers, body);
    const payload = parsePayload<SlackPayload>(headers, body);
    if (payload.type === "url_verification") return { challenge: payload.challenge ?? "" };
    await handle(payload, signal);
  };
}

interface Envelope {
  type: string;
  envelope_id?: string;
  payload?: SlackPayload;
  reason?: string;
}

export function createSocketConnection(appApi: SlackApi, host: ChannelHost, handle: Handle): ChannelAdapter["connect"] {
  return async ({ signal, onOpen }) => {
    const { url } = await appApi<{ url: string }>("apps.connections.open", {}, signal);
    await holdSocket(url, {
      signal,
      logger: host.logger,
      onOpen() {},
      async onText(text, socket) {
        const { type, envelope_id, payload = {}, reason }: Envelope = JSON.parse(text);
        if (type === "hello") onOpen();
        if (type === "disconnect") {
          // Slack asks for a new connection every few hours.
          socket.close(reason === "link_disabled" ? new Error("Socket Mode is off in the Slack app.") : undefined);
        }
        if (!envelope_id) return;
        await handle(payload, signal);
        socket.send({ envelope_id });
      },
    });
  };
}
