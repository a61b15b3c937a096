import { randomUUID } from "node:crypto";
import { errorMessage, type Logger } from "../../kit.ts";
import type { ChannelAdapter, ChannelButton, ChannelChat, ChannelDraft, ChannelSend } from "../define.ts";
import { type OutgoingFile, showsAsImage } from "../shared/media.ts";
import { rejectIfNotPermitted } from "../shared/missing-permission.ts";
import { previewOf } from "../shared/preview.ts";
import { type FeishuApi, isRejection } from "./api.ts";

/** A chat's `data`. */
export type Address = {
  /** The first message of the thread. A message enters a thread as a reply to it. */
  rootId?: string;
  /** The chat's id is the `open_id` of a person. */
  isPerson?: boolean;
};

/** What a button gives back. A press tells neither its thread nor the type of its chat, so the button carries them. */
export interface ButtonValue {
  button: string;
  chat: ChannelChat;
}

const ELEMENT_ID = "answer";
const MESSAGE_GONE = [230011, 231003];
/** The card is over 30 KB once it is escaped, or has too many tables. */
const CARD_REJECTED = [230025, 230099];

function cardOf(text: string, config: object, buttons: object[] = []): object {
  const elements = [{ tag: "markdown", element_id: ELEMENT_ID, content: text }, ...buttons];
  return { schema: "2.0", config: { summary: { content: previewOf(text) }, ...config }, body: { elements } };
}

function buttonOf({ label, value }: ChannelButton, chat: ChannelChat): object {
  const callback: ButtonValue = { button: value, chat };
  return {
    tag: "button",
    text: { tag: "plain_text", content: label },
    behaviors: [{ type: "callback", value: callback }],
  };
}

export function createSender(api: FeishuApi, logger: Logger): Pick<ChannelAdapter, "send" | "sendFile" | "draft"> {
  /** Feishu drops a repeat of `id` for an hour. Returns the message's id. */
  async function post(chat: ChannelChat, type: string, content: object, { id, signal }: ChannelSend): Promise<string> {
    const message = { msg_type: type, content: JSON.stringify(content), uuid: id };
    const postTo = async (path: string, place: object) =>
      (await api.call<{ message_id: string }>("POST", path, { ...message, ...place }, signal)).message_id;
    const { rootId, isPerson } = (chat.data ?? {}) as Address;
    try {
      if (rootId) return await postTo(`/im/v1/messages/${encodeURIComponent(rootId)}/reply`, { reply_in_thread: true });
    } catch (error) {
      if (!isRejection(error, MESSAGE_GONE)) throw error;
    }
    return postTo(`/im/v1/messages?receive_id_type=${isPerson ? "open_id" : "chat_id"}`, { receive_id: chat.id });
  }

  async function upload<T>(path: string, fields: Record<string, string | File>, signal: AbortSignal): Promise<T> {
    const form = new FormData();
    for (const [name, value] of Object.entries(fields)) form.set(name, value);
    return api.call<T>("POST", path, form, signal);
  }

  async function sendFile(chat: ChannelChat, message: OutgoingFile): Promise<void> {
    const { name, data, signal } = message;
    const file = new File([data], name);
    if (showsAsImage(message)) {
      const fields = { image_type: "message", image: file };
      const { image_key } = await upload<{ image_key: string }>("/im/v1/images", fields, signal);
      await post(chat, "image", { image_key }, message);
    } else {
      const fields = { file_type: "stream", file_name: name, file };
      const { file_key } = await upload<{ file_key: string }>("/im/v1/files", fields, signal);
      await post(chat, "file", { file_key }, message);
    }
  }

  function draft(chat: ChannelChat): ChannelDraft {
    let cardPath: string | undefined;
    let messageId: string | undefined;
    let sequence = 0;

    async function open(signal: AbortSignal): Promise<string> {
      const card = { type: "card_json", data: JSON.stringify(cardOf("…", { streaming_mode: true })) };
      const { card_id } = await api.call<{ card_id: string }>("POST", "/cardkit/v1/cards", card, signal);
      messageId = await post(chat, "interactive", { type: "card", data: { card_id } }, { id: randomUUID(), signal });
      return `/cardkit/v1/cards/${card_id}`;
    }

    async function update(content: string, signal: AbortSignal): Promise<void> {
      cardPath ??= await open(signal);
      await api.call("PUT", `${cardPath}/elements/${ELEMENT_ID}/content`, { content, sequence: ++sequence }, signal);
    }

    return {
      update,
      async finish(text, signal) {
        await update(text, signal);
        const settings = JSON.stringify({ config: { streaming_mode: false, summary: { content: previewOf(text) } } });
        // The answer is already whole, and Feishu ends a stream by itself after ten minutes.
        await api
          .call("PATCH", `${cardPath}/settings`, { settings, sequence: ++sequence }, signal)
          .catch((error) =>
            logger.warn({ error: errorMessage(error) }, "A Feishu card could not be marked as finished"),
          );
      },
      async discard(signal) {
        if (messageId) await api.call("DELETE", `/im/v1/messages/${messageId}`, undefined, signal);
      },
    };
  }

  return {
    draft,
    async send(chat, message) {
      const { text, buttons = [] } = message;
      const elements = buttons.map((button) => buttonOf(button, chat));
      try {
        await post(chat, "interactive", cardOf(text, { enable_forward: !buttons.length }, elements), message);
      } catch (error) {
        if (!isRejection(error, CARD_REJECTED)) throw error;
        await post(chat, "text", { text }, { ...message, id: `${message.id}-text` });
      }
    },
    sendFile: (chat, file) => sendFile(chat, file).catch(rejectIfNotPermitted),
  };
}
