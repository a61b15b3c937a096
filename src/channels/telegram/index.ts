import { randomInt } from "node:crypto";
import { type Check, check, errorMessage, linkedController } from "../../kit.ts";
import { type ChannelAdapter, type ChannelChat, ChannelError, type ChannelHost, defineChannel } from "../define.ts";
import { checkBaseURL, joinURL } from "../shared/base-url.ts";
import { isSameSecret } from "../shared/signature.ts";
import { createApi } from "./api.ts";
import { readUpdate, type Update, type User } from "./updates.ts";

interface Settings {
  token: string;
  /** With it, updates come by webhook. Without it, Belay polls. */
  secret?: string;
  baseURL?: string;
}

const POLL_SECONDS = 25;
/** A poll that takes longer has lost its connection without a sign. */
const POLL_TIMEOUT_MS = (POLL_SECONDS + 15) * 1000;

/** It never quotes the value. */
const secretText =
  (pattern: RegExp, what: string): Check =>
  (value, path) =>
    typeof value === "string" && pattern.test(value) ? [] : [{ path, message: `must be ${what}` }];

const addressOf = ({ id, threadId }: ChannelChat) => ({
  chat_id: Number(id),
  ...(threadId && { message_thread_id: Number(threadId) }),
});

function createAdapter(settings: Settings, host: ChannelHost): ChannelAdapter {
  const { token, secret, baseURL = "https://api.telegram.org" } = settings;
  const api = createApi(joinURL(baseURL, ""), token, host);
  let me: Promise<User> | undefined;

  function whoAmI(): Promise<User> {
    me ??= api.call<User>("getMe", {}).catch((error) => {
      me = undefined;
      throw error;
    });
    return me;
  }

  async function receive(update: Update, bot: User): Promise<void> {
    const message = readUpdate(update, bot);
    if (message) await host.receive(message);
    if (!update.callback_query) return;
    // This only stops the button's spinner, so nothing waits for it.
    void api
      .call("answerCallbackQuery", { callback_query_id: update.callback_query.id })
      .catch((error) => host.logger.debug({}, errorMessage(error)));
  }

  const webhook: ChannelAdapter["webhook"] = async ({ headers, body }) => {
    if (!isSameSecret(headers.get("x-telegram-bot-api-secret-token"), secret!)) {
      throw new ChannelError("unauthorized", "Its secret token is not the channel's secret.");
    }
    // A token starts with the id. The name is needed only for a mention, so most acknowledgements wait for no call.
    const bot = body.includes("@") ? await whoAmI() : { id: Number.parseInt(token, 10) };
    await receive(JSON.parse(body.toString()) ?? {}, bot);
    return undefined;
  };

  /** The `offset` of the next poll is the acknowledgement. */
  const poll: ChannelAdapter["connect"] = async ({ signal, onOpen }) => {
    const bot = await whoAmI();
    onOpen();
    for (let offset: number | undefined; !signal.aborted; ) {
      const args = { offset, timeout: POLL_SECONDS, allowed_updates: ["message", "callback_query"] };
      const { controller, unlink } = linkedController(signal);
      const timer = setTimeout(() => controller.abort(), POLL_TIMEOUT_MS);
      const updates = await api.call<Update[]>("getUpdates", args, controller.signal).finally(() => {
        clearTimeout(timer);
        unlink();
      });
      await Promise.all(updates.map((update) => receive(update, bot)));
      if (updates.length) offset = updates.at(-1)!.update_id + 1;
    }
  };

  return {
    format: { dialect: "telegram", maxLength: 4096 },
    hasButtons: true,
    rate: { perSecond: 30, perChatPerMinute: 60 },
    ...(secret ? { webhook } : { connect: poll }),
    check: async (signal) => `@${(await api.call<User>("getMe", {}, signal)).username}`,
    directChat: (id) => ({ id, isGroup: false }),
    download: (fileId, signal) => api.download(fileId as string, signal),

    async send(chat, { text, buttons, signal }) {
      const inline_keyboard = buttons?.map(({ label, value }) => [{ text: label, callback_data: value }]);
      const message = {
        ...addressOf(chat),
        text,
        parse_mode: "HTML",
        // Telegram would fetch a link that the model wrote, and a link can carry a user's data.
        link_preview_options: { is_disabled: true },
        ...(inline_keyboard && { reply_markup: { inline_keyboard } }),
      };
      await api.call("sendMessage", message, signal).catch((error) => {
        // Telegram refuses some markup, such as a link that it finds invalid. The words must still arrive.
        if (!/entit/i.test(errorMessage(error))) throw error;
        return api.call("sendMessage", { ...message, text: text.replace(/<[^>]*>/g, "") }, signal);
      });
    },

    async sendFile(chat, { name, mediaType, data, signal }) {
      const form = new FormData();
      for (const [key, value] of Object.entries(addressOf(chat))) form.set(key, String(value));
      form.set("document", new Blob([new Uint8Array(data)], { type: mediaType }), name);
      await api.call("sendDocument", form, signal);
    },

    // Only a direct chat shows a draft. It goes away by itself when the answer comes.
    draft(chat) {
      if (chat.isGroup) return undefined;
      const draft = { ...addressOf(chat), draft_id: randomInt(1, 2 ** 31), parse_mode: "HTML" };
      return { update: (text, signal) => api.call("sendMessageDraft", { ...draft, text }, signal) };
    },
  };
}

export const telegram = defineChannel<Settings>({
  settings: check.object(
    {
      token: secretText(/^[\w:-]+$/, "the bot's token, which @BotFather gives, such as 123456:ABC-DEF"),
      secret: secretText(/^[\w-]{1,256}$/, "1 to 256 letters, digits, _ or -"),
      baseURL: checkBaseURL,
    },
    { required: ["token"] },
  ),
  create: createAdapter,
});
