import { type Check, check, isRecord, unlessAborted } from "../../kit.ts";
import { type ChannelAdapter, type ChannelHost, defineChannel } from "../define.ts";
import { checkBaseURL } from "../shared/base-url.ts";
import { createApi, type FeishuSettings } from "./api.ts";
import { createCompleter } from "./complete.ts";
import { createEventHandlers } from "./events.ts";
import { holdLongConnection, loadSdk } from "./long-connection.ts";
import { type Address, createSender } from "./messages.ts";
import type { Resource } from "./read-content.ts";
import { createWebhook } from "./webhook.ts";

async function createAdapter(settings: FeishuSettings, host: ChannelHost): Promise<ChannelAdapter> {
  const api = createApi(settings, host);
  const handlers = createEventHandlers(api, host);
  const adapter: ChannelAdapter = {
    // A card may have 30 KB, after its text is escaped twice.
    format: { dialect: "markdown", maxLength: 12_000, unit: "bytes" },
    hasButtons: true,
    // An app may send 1,000 messages a minute, and 5 a second to one chat.
    rate: { perSecond: 16, perChatPerMinute: 300 },
    check: async (signal) => (await unlessAborted(signal, api.bot())).app_name,
    ...createSender(api, host.logger),
    complete: createCompleter(api),
    download(reference, signal) {
      const { messageId, key, type } = reference as Resource;
      const path = `/im/v1/messages/${encodeURIComponent(messageId)}/resources/${encodeURIComponent(key)}`;
      return api.download(`${path}?type=${type}`, signal);
    },
    directChat: (id) => ({ id, isGroup: false, data: { isPerson: true } satisfies Address }),
  };

  const { encryptKey, verificationToken } = settings;
  if (encryptKey && verificationToken) {
    return { ...adapter, webhook: createWebhook({ encryptKey, verificationToken }, handlers) };
  }
  const sdk = await loadSdk();
  return { ...adapter, connect: (connection) => holdLongConnection({ sdk, settings, host, handlers }, connection) };
}

const fields = {
  appId: check.nonEmptyString,
  appSecret: check.nonEmptyString,
  encryptKey: check.nonEmptyString,
  verificationToken: check.nonEmptyString,
  baseURL: checkBaseURL,
};

const checkSettings: Check = (value, path) => {
  const isWebhook = isRecord(value) && (value.encryptKey !== undefined || value.verificationToken !== undefined);
  const required = ["appId", "appSecret", ...(isWebhook ? ["encryptKey", "verificationToken"] : [])];
  return check.object(fields, { required })(value, path);
};

export const feishu = defineChannel<FeishuSettings>({ settings: checkSettings, create: createAdapter });
