import type { ChannelPort, ChatReply, QueueWork, ReplyOwner } from "../../core/channel-port.ts";
import { hasCode } from "../../core/errors.ts";
import type { Commit } from "../../core/store.ts";
import { HttpError } from "../../http/errors.ts";
import type { Channel } from "../channel.ts";
import { type ChatItem, type ChatState, type MessageItem, readChat, sessionIdOf } from "../chats.ts";
import type { Drafts } from "../outbound/drafts.ts";
import { personOf } from "../people.ts";
import { isChineseText, wordingFor } from "../wording.ts";
import { handlePress } from "./answer.ts";
import { handleMessage } from "./handle-message.ts";
import { recordAsk, recordForward } from "./open-asks.ts";
import type { OpenChat } from "./open-chat.ts";

const PAGE_BYTES = 256 * 1024;
/** An item that fails this often, for a reason other than the store, is given up, and the chat is told. */
const MAX_FAILURES = 5;
const RETRY_MS = 1000;

class LeaseLost extends Error {}

const isStoreFailure = (error: unknown) =>
  (["store_unavailable", "store_error", "closed"] as const).some((code) => hasCode(error, code));

/** The state with what a message says of its chat. */
function withAddress(channel: Channel, state: ChatState, item: MessageItem): ChatState {
  const { chat, sender } = item.message;
  // A word such as "yes" or "OK" says little about the language.
  const isChinese = isChineseText(item.text) || (item.text.length < 8 && state.isChinese === true);
  return { ...state, owner: item.owner, chat, tenant: personOf(channel, sender).tenant, isChinese };
}

async function handleItem(chat: OpenChat, item: ChatItem): Promise<void> {
  try {
    if (item.type === "message") await handleMessage(chat, item);
    else if (item.type === "press") await handlePress(chat, item);
    else if (item.type === "forward") recordForward(chat, item);
    else recordAsk(chat, item.ask);
  } catch (error) {
    if (hasCode(error, "quota_exceeded")) chat.say(wordingFor(chat.state).overQuota);
    else if (hasCode(error, "invalid_input") || error instanceof HttpError)
      chat.say(wordingFor(chat.state).notTaken(error.message));
    else throw error;
  }
}

/** The work that empties a chat's inbox, in order. One commit removes an item, and stores what it changed and said. */
export function serveChat(channel: Channel, port: ChannelPort, drafts: Drafts): QueueWork {
  const { store } = port;
  return async (lease, signal) => {
    const chatKey = lease.key.sessionId;
    let saved = await readChat(port, channel.name, chatKey);

    async function save(state: ChatState, commit?: Commit): Promise<void> {
      const data = JSON.stringify(state);
      const arrivals = await store.commit(lease, { ...commit, checkpoint: { seq: 0, data } });
      if (arrivals === undefined) throw new LeaseLost();
      saved = JSON.parse(data);
    }

    function ownerOf(state: ChatState): ReplyOwner {
      return {
        userId: state.owner?.userId,
        tenant: state.tenant,
        sessionId: sessionIdOf(channel.name, chatKey, state),
      };
    }

    /** Returns `false` if the item must be tried again. */
    async function serveItem(itemId: string, item: ChatItem): Promise<boolean> {
      // The turn's answer may be sent before this item is removed, and needs the address.
      const addressed = item.type === "message" ? withAddress(channel, saved, item) : saved;
      if (JSON.stringify(addressed) !== JSON.stringify(saved)) await save(addressed);
      const front = saved.front?.itemId === itemId ? saved.front : { itemId };
      const replies: { reply: ChatReply; owner?: ReplyOwner }[] = [];
      const chat: OpenChat = {
        channel,
        port,
        drafts,
        chatKey,
        itemId,
        signal,
        state: structuredClone(saved),
        earlierPlan: front.plan,
        savePlan: (plan) => save({ ...saved, front: { ...front, plan } }),
        checkLease: () => save(saved),
        deliver: (delivery) => save(saved, { send: [delivery] }),
        reply: (reply, owner) => void replies.push({ reply, owner }),
        say: (text) => void replies.push({ reply: { chatKey, type: "text", text } }),
      };
      try {
        await handleItem(chat, item);
      } catch (error) {
        if (signal.aborted || error instanceof LeaseLost || isStoreFailure(error)) throw error;
        const failures = (front.failures ?? 0) + 1;
        channel.logger.error({ failures }, `A message could not be handled: ${channel.describe(error)}`);
        if (failures < MAX_FAILURES) {
          await save({ ...saved, front: { ...saved.front, itemId, failures } });
          return false;
        }
        chat.say(wordingFor(saved).failed);
      }
      const send = replies.map(({ reply, owner = ownerOf(chat.state) }) =>
        port.replyDelivery(channel.name, owner, reply),
      );
      await save({ ...chat.state, front: undefined }, { consume: [itemId], send });
      if (send.length) port.pollSoon();
      return true;
    }

    try {
      for (;;) {
        const items = await store.inbox(lease.key, { maxBytes: PAGE_BYTES });
        if (!items.length) return undefined;
        for (const { id, data } of items) {
          await channel.arrivals.giveWay();
          signal.throwIfAborted();
          if (!(await serveItem(id, JSON.parse(data)))) return RETRY_MS;
        }
      }
    } catch (error) {
      if (error instanceof LeaseLost || hasCode(error, "closed")) return RETRY_MS;
      throw error;
    }
  };
}
