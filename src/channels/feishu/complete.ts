import { LRUCache } from "lru-cache";
import type { ChannelAdapter } from "../define.ts";
import type { FeishuApi } from "./api.ts";
import type { Reference } from "./events.ts";
import { readContent } from "./read-content.ts";

interface FetchedMessage {
  msg_type: string;
  deleted?: boolean;
  body: { content: string };
  mentions?: { key: string; name: string }[];
}

/** An event has only the ids of its sender and of the message that it quotes. This looks them up. */
export function createCompleter(api: FeishuApi): NonNullable<ChannelAdapter["complete"]> {
  const names = new LRUCache<string, string>({ max: 10_000, ttl: 3_600_000 });

  async function nameOf(openId: string, signal: AbortSignal): Promise<string | undefined> {
    if (!names.has(openId)) {
      const path = `/contact/v3/users/${encodeURIComponent(openId)}?user_id_type=open_id`;
      // The permission to read names is optional. Without it, a speaker is named by their id.
      const found = await api.call<{ user?: { name?: string } }>("GET", path, undefined, signal).catch(() => undefined);
      names.set(openId, found?.user?.name ?? "");
    }
    return names.get(openId) || undefined;
  }

  async function readQuoted(id: string, signal: AbortSignal) {
    // Without this parameter, the content of a card is a request to upgrade the app.
    const path = `/im/v1/messages/${encodeURIComponent(id)}?card_msg_content_type=user_card_content`;
    const [quoted] = (await api.call<{ items: FetchedMessage[] }>("GET", path, undefined, signal)).items;
    if (!quoted || quoted.deleted) return undefined;
    const mentions = new Map(quoted.mentions?.map(({ key, name }) => [key, `@${name}`]));
    return readContent({ id, type: quoted.msg_type, content: quoted.body.content, mentions });
  }

  return async (message, signal) => {
    const { chat, sender, files = [] } = message;
    const { quotedId } = (message.reference ?? {}) as Reference;
    const [name, quoted] = await Promise.all([
      chat.isGroup ? nameOf(sender.id, signal) : undefined,
      quotedId ? readQuoted(quotedId, signal) : undefined,
    ]);
    return {
      ...message,
      sender: { ...sender, name },
      quote: quoted?.text || undefined,
      files: [...(quoted?.files ?? []), ...files],
    };
  };
}
