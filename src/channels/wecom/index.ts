import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import { check, errorMessage, linkedController } from "../../kit.ts";
import {
  type ChannelAdapter,
  type ChannelButton,
  type ChannelChat,
  type ChannelDraft,
  type ChannelHost,
  type ChannelMessage,
  defineChannel,
} from "../define.ts";
import { showsAsImage } from "../shared/media.ts";
import { type Command, holdConnection, ReceiptError, type WeComSettings } from "./connection.ts";
import { download, upload } from "./files.ts";
import { type Media, pressOf, readMessage, requestIdOf } from "./read-message.ts";

const MAX_BUTTONS = 6;
const TASK_ID_EXISTS = 42014;
const STORE_RETRY_DELAYS_MS = [200, 1000, 5000, 15_000, 40_000];

/** WeCom never delivers a message again, so a failure of the store is waited out here. */
async function receiveWithRetries(host: ChannelHost, message: ChannelMessage, signal: AbortSignal): Promise<void> {
  for (const delay of STORE_RETRY_DELAYS_MS) {
    try {
      return await host.receive(message);
    } catch (error) {
      host.logger.warn({ error: errorMessage(error) }, "A message from WeCom could not be stored yet");
      await sleep(delay, undefined, { signal });
    }
  }
  await host.receive(message);
}

function createDraft(command: Command, requestId: string): ChannelDraft {
  const id = randomUUID();
  let isStarted = false;
  async function write(content: string, finish: boolean, signal: AbortSignal): Promise<void> {
    await command("aibot_respond_msg", { msgtype: "stream", stream: { id, content, finish } }, signal, requestId);
    isStarted = true;
  }
  return {
    update: (text, signal) => write(text, false, signal),
    finish: (text, signal) => write(text, true, signal),
    async discard(signal) {
      if (isStarted) await write("…", true, signal);
    },
  };
}

function createAdapter(settings: WeComSettings, host: ChannelHost): ChannelAdapter {
  const { logger } = host;
  /** Messages whose text was sent and whose buttons were not, so that the next attempt does not repeat the text. */
  const awaitingButtons = new LRUCache<string, true>({ max: 1000 });
  let latest: Command | undefined;
  const command: Command = async (...call) => {
    if (!latest) throw new Error("The connection to WeCom is not open yet.");
    return latest(...call);
  };

  async function sendMessage(chat: ChannelChat, msgtype: string, content: object, signal: AbortSignal): Promise<void> {
    const body = { chatid: chat.id, chat_type: chat.isGroup ? 2 : 1, msgtype, [msgtype]: content };
    await command("aibot_send_msg", body, signal);
  }

  /** A card holds only about 100 characters, so it follows the text as a message of its own. */
  async function sendButtons(chat: ChannelChat, id: string, buttons: ChannelButton[], signal: AbortSignal) {
    const card = {
      card_type: "button_interaction",
      task_id: id,
      main_title: { title: "请选择 / Choose" },
      button_list: buttons.map(({ label, value }) => ({ text: label, key: value })),
    };
    try {
      await sendMessage(chat, "template_card", card, signal);
    } catch (error) {
      const wasSentBefore = error instanceof ReceiptError && error.errcode === TASK_ID_EXISTS;
      if (!wasSentBefore) throw error;
    }
  }

  return {
    format: { dialect: "markdown", maxLength: 20_480, unit: "bytes" },
    hasButtons: true,
    // Each update of a draft counts as a message.
    rate: { perChatPerMinute: 30, draftIntervalMs: 3000 },
    sendsOnConnection: true,
    async check(signal) {
      const { controller, unlink } = linkedController(signal);
      let isSubscribed = false;
      await holdConnection(settings, {
        signal: controller.signal,
        logger,
        onSubscribed() {
          isSubscribed = true;
          controller.abort();
        },
        async onCallback() {},
      }).finally(unlink);
      if (!isSubscribed) throw new Error("WeCom did not answer the credentials.");
      return "a WeCom bot";
    },
    connect: ({ signal, onOpen }) =>
      holdConnection(settings, {
        signal,
        logger,
        onSubscribed(subscribed) {
          latest = subscribed;
          onOpen();
        },
        async onCallback(callback, requestId, reply) {
          const message = readMessage(callback, requestId);
          if (message) await receiveWithRetries(host, message, signal);
          const press = pressOf(callback);
          if (!press) return;
          // Only the presser's card changes, since the person who may answer could be someone else.
          const card = { card_type: "text_notice", task_id: press.task_id, main_title: { title: "已收到 / Received" } };
          const update = {
            response_type: "update_template_card",
            userids: [callback.from.userid],
            template_card: card,
          };
          await reply("aibot_respond_update_msg", update, signal, requestId);
        },
      }),
    async send(chat, { id, text, buttons = [], signal }) {
      if (!awaitingButtons.has(id)) await sendMessage(chat, "markdown", { content: text }, signal);
      if (!buttons.length || buttons.length > MAX_BUTTONS) return;
      awaitingButtons.set(id, true);
      await sendButtons(chat, id, buttons, signal);
      awaitingButtons.delete(id);
    },
    async sendFile(chat, file) {
      const type = showsAsImage(file) ? "image" : "file";
      await sendMessage(chat, type, { media_id: await upload(command, type, file) }, file.signal);
    },
    download: (reference, signal) => download(host, reference as Media, signal),
    draft(chat) {
      const requestId = requestIdOf(chat);
      return requestId ? createDraft(command, requestId) : undefined;
    },
    directChat: (id) => ({ id, isGroup: false }),
  };
}

const checkSocketURL = check.custom(
  "a ws, wss, http or https URL",
  (value) => typeof value === "string" && /^(ws|http)s?:\/\//i.test(value) && URL.canParse(value),
);

export const wecom = defineChannel<WeComSettings>({
  settings: check.object(
    { botId: check.nonEmptyString, secret: check.nonEmptyString, baseURL: checkSocketURL },
    { required: ["botId", "secret"] },
  ),
  create: createAdapter,
});
