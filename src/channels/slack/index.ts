import { LRUCache } from "lru-cache";
import { type Check, check, errorMessage, isRecord } from "../../kit.ts";
import { ChannelError, type ChannelMessage, defineChannel } from "../define.ts";
import { checkBaseURL } from "../shared/base-url.ts";
import { slackApi } from "./api.ts";
import {
  filesOf,
  mentions,
  readText,
  type SlackFile,
  type SlackMessage,
  type SlackPayload,
  toMessage,
  toPress,
} from "./events.ts";
import { createSocketConnection, createWebhook } from "./receiving.ts";
import { createSender } from "./sending.ts";

interface Settings {
  botToken: string;
  signingSecret?: string;
  appToken?: string;
  baseURL?: string;
}

const text = check.nonEmptyString;
const checkFields = check.object(
  { botToken: text, signingSecret: text, appToken: text, baseURL: checkBaseURL },
  { required: ["botToken"] },
);

const checkSettings: Check = (value, path) => {
  const problems = checkFields(value, path);
  if (!isRecord(value) || value.signingSecret !== undefined || value.appToken !== undefined) return problems;
  return [...problems, { path, message: "needs signingSecret for a webhook, or appToken for a socket" }];
};

export const slack = defineChannel<Settings>({
  settings: checkSettings,

  create({ botToken, signingSecret, appToken, baseURL = "https://slack.com/api" }, host) {
    const base = baseURL.replace(/\/+$/, "");
    const api = slackApi(host, base, "botToken", botToken);
    const appApi = appToken === undefined ? undefined : slackApi(host, base, "appToken", appToken);
    const names = new LRUCache<string, string>({ max: 1000, ttl: 3_600_000 });
    let knownBotId: string | undefined;

    const testToken = (signal: AbortSignal) => api<{ user_id: string; user: string }>("auth.test", {}, signal);

    async function botId(signal: AbortSignal): Promise<string> {
      knownBotId ??= (await testToken(signal)).user_id;
      return knownBotId;
    }

    async function handle(payload: SlackPayload, signal: AbortSignal): Promise<void> {
      knownBotId ??= payload.authorizations?.find((each) => each.is_bot)?.user_id;
      const message = payload.event ? toMessage(payload.event, await botId(signal)) : toPress(payload);
      if (message) await host.receive(message);
    }

    async function nameOf(id: string, signal: AbortSignal): Promise<string> {
      if (!names.has(id)) {
        const { user } = await api<{ user: { name: string; real_name?: string } }>("users.info", { user: id }, signal);
        names.set(id, user.real_name || user.name);
      }
      return names.get(id) ?? id;
    }

    /** The first message of a thread that the bot is called into, which its session has not seen. */
    async function unseenRoot(
      { chat, reference }: ChannelMessage,
      signal: AbortSignal,
    ): Promise<SlackMessage | undefined> {
      if (!chat.isGroup || !reference) return undefined;
      const thread = { channel: chat.id, ts: reference, limit: 1 };
      const [root] = (await api<{ messages: SlackMessage[] }>("conversations.replies", thread, signal)).messages;
      const bot = await botId(signal);
      return root && !mentions(root, bot) && !root.reply_users?.includes(bot) ? root : undefined;
    }

    function isOnSlack(url: string): boolean {
      const { origin, protocol, hostname } = new URL(url);
      return origin === new URL(base).origin || (protocol === "https:" && /\.slack(-gov)?\.com$/.test(hostname));
    }

    return {
      // A message with buttons holds its text in a section, which takes 3,000 characters.
      format: { dialect: "slack", maxLength: 3000 },
      hasButtons: true,
      rate: { perChatPerMinute: 60, draftIntervalMs: 2000 },
      ...(appApi
        ? { connect: createSocketConnection(appApi, host, handle) }
        : { webhook: createWebhook(signingSecret!, handle) }),
      ...createSender(api, host),

      async check(signal) {
        const { user } = await testToken(signal);
        await appApi?.("apps.connections.open", {}, signal);
        return user;
      },

      async complete(message, signal) {
        const skip = (error: unknown) =>
          void host.logger.warn({ error: errorMessage(error) }, "A look-up on Slack failed");
        const [name, root] = await Promise.all([
          nameOf(message.sender.id, signal).catch(skip),
          unseenRoot(message, signal).catch(skip),
        ]);
        return {
          ...message,
          sender: { ...message.sender, name },
          quote: message.quote ?? (root?.text && readText(root.text)),
          files: [...(message.files ?? []), ...filesOf(root?.files)],
        };
      },

      async download(reference, signal) {
        const file = reference as { id: string; url?: string };
        // In a channel that is shared with another company, an event has only the file's id.
        const url =
          file.url ?? (await api<{ file: SlackFile }>("files.info", { file: file.id }, signal)).file.url_private;
        if (!url || !isOnSlack(url)) throw new ChannelError("rejected", "The file is not kept by Slack.");
        const response = await host.fetch(url, { headers: { authorization: `Bearer ${botToken}` }, signal });
        if (response.ok) return new Uint8Array(await response.arrayBuffer());
        const message = `Slack answered a download with status ${response.status}.`;
        if (response.status >= 500 || response.status === 429) throw new Error(message);
        throw new ChannelError("rejected", `${message} The app needs the scope files:read.`);
      },

      async directChat(personId, signal) {
        const { channel } = await api<{ channel: { id: string } }>("conversations.open", { users: personId }, signal);
        return { id: channel.id, isGroup: false };
      },
    };
  },
});
