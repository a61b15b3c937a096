import type { ChannelHost } from "../define.ts";
import { holdSocket, type Socket } from "../shared/socket.ts";
import type { DingTalkApi } from "./api.ts";
import { readMessage } from "./read-message.ts";

const MESSAGES_TOPIC = "/v1.0/im/bot/messages/get";

interface Frame {
  type: "SYSTEM" | "EVENT" | "CALLBACK";
  headers: { messageId: string; topic: string };
  /** JSON. */
  data: string;
}

/** Holds DingTalk's Stream connection. A frame that is not acknowledged comes again after a minute. */
export async function holdStream(
  api: DingTalkApi,
  host: ChannelHost,
  { signal, onOpen }: { signal: AbortSignal; onOpen(): void },
): Promise<void> {
  async function onText(text: string, socket: Socket): Promise<void> {
    const { type, headers, data }: Frame = JSON.parse(text);
    const acknowledge = (result: string) =>
      socket.send({ code: 200, message: "OK", headers: { ...headers, contentType: "application/json" }, data: result });

    if (type === "SYSTEM") {
      if (headers.topic === "ping") acknowledge(data);
      if (headers.topic === "disconnect") socket.close();
      return;
    }
    if (type === "EVENT") return acknowledge(JSON.stringify({ status: "SUCCESS" }));
    const message = headers.topic === MESSAGES_TOPIC && readMessage(JSON.parse(data));
    if (message) await host.receive(message);
    acknowledge(JSON.stringify({ response: null }));
  }

  await holdSocket(await api.openStream(MESSAGES_TOPIC, signal), { signal, logger: host.logger, onOpen, onText });
}
