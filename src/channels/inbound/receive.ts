import type { ChannelPort } from "../../core/channel-port.ts";
import { hasCode } from "../../core/errors.ts";
import type { InputRequest } from "../../core/permissions.ts";
import { createKeyedQueue } from "../../lib/keyed-queue.ts";
import { isBlank } from "../../lib/text.ts";
import { answerTo } from "../../protocols/answers.ts";
import { readButton } from "../buttons.ts";
import type { Channel } from "../channel.ts";
import { addToChat, chatKeyOf, type MessageItem, readChat, sessionIdOf } from "../chats.ts";
import type { ChannelMessage } from "../define.ts";
import { agentFor, groupUserId, isListedUser, maySpeak, personOf } from "../people.ts";

/** A Chinese keyboard may give the wide slash. */
const COMMAND = /^[/／](new|stop)$/i;
const WORD_AND_CODE = /^([^\s{]{1,10}?)\s*([\da-f]{8})?$/i;
const ANY_APPROVAL: InputRequest = { id: "", kind: "approval", tool: "", args: {} };

function decisionIn(text: string): MessageItem["decision"] {
  const [, word, code] = WORD_AND_CODE.exec(text) ?? [];
  return word && answerTo(ANY_APPROVAL, word) ? { word, code: code?.toLowerCase() } : undefined;
}

/** A kind may be plain JavaScript. With no id, every message after the first would be dropped as a repeat. */
function checkIds({ id, chat, sender }: ChannelMessage): void {
  if (id && [id, chat?.id, sender?.id].every((each) => typeof each === "string")) return;
  throw new Error("The adapter must give host.receive an id, a chat.id and a sender.id, each as text.");
}

/** What `onInput` makes of an item's texts. It runs before they are stored, so what it removes never is. */
async function guardItem(
  channel: Channel,
  port: ChannelPort,
  chatKey: string,
  item: MessageItem,
): Promise<MessageItem> {
  const { roles, tenant } = personOf(channel, item.message.sender);
  const sessionId = sessionIdOf(channel.name, chatKey, await readChat(port, channel.name, chatKey));
  const guard = (text: string) => port.guard!({ userId: item.owner.userId, sessionId, auth: { roles, tenant } }, text);
  const { chat } = item.message;
  const withTitle = (title: string | undefined) => ({
    ...item,
    message: { ...item.message, chat: { ...chat, title } },
  });
  try {
    const [text, quote] = [item.text && (await guard(item.text)), item.quote && (await guard(item.quote))];
    return { ...withTitle(chat.title && (await guard(chat.title))), text, quote };
  } catch (error) {
    if (!hasCode(error, "invalid_input")) throw error;
    return { ...withTitle(undefined), text: "", quote: undefined, refusal: error.message };
  }
}

/** Gives `ChannelHost.receive`: it decides whether a message is heard, and stores it in its chat's inbox. */
export function createReceiver(channel: Channel): (message: ChannelMessage) => Promise<void> {
  const { name, settings } = channel;
  /** By chat. A slow hook must not let a later message pass an earlier one. */
  const guarded = createKeyedQueue();

  async function receivePress({ id, sender }: ChannelMessage, value: string): Promise<void> {
    const button = readButton(value);
    if (!button) return;
    const { chatKey, code, choice } = button;
    for (const port of channel.ports.values()) {
      const to = { channel: name, chatKey, ifExists: true };
      if (await addToChat(port, to, id, { type: "press", sender, code, choice })) return;
    }
  }

  async function receiveMessage(given: ChannelMessage, mayOnlyAnswer: boolean): Promise<void> {
    const { text: givenText = "", quote, ...message } = given;
    const { id, chat, sender } = message;
    const text = givenText.trim();
    const hasQuote = !isBlank(quote ?? "");
    if (!text && !hasQuote && !message.files?.length && message.reference === undefined) return;
    const port = channel.ports.get(agentFor(settings, chat.id, sender.id) ?? "");
    if (!port) {
      const fields = { chatId: chat.id, personId: sender.id };
      return channel.warnSeldom(fields, `No agent rule matches ${sender.id} in the chat ${chat.id}.`);
    }
    const owner = chat.isGroup
      ? { userId: groupUserId(name, chat) }
      : { userId: personOf(channel, sender).userId, personId: sender.id };
    const command = COMMAND.exec(text)?.[1]?.toLowerCase() as MessageItem["command"];
    const item: MessageItem = {
      type: "message",
      at: Date.now(),
      owner,
      message,
      text: command ? "" : text,
      quote: hasQuote && !command ? quote : undefined,
      command,
      decision: decisionIn(text),
      ...(mayOnlyAnswer && { mayOnlyAnswer }),
    };
    const chatKey = chatKeyOf(port, name, owner, chat);
    const store = (final: MessageItem) => addToChat(port, { channel: name, chatKey }, `${chat.id} ${id}`, final);
    if (port.guard) await guarded.run(chatKey, async () => store(await guardItem(channel, port, chatKey, item)));
    else await store(item);
  }

  return async (message) => {
    checkIds(message);
    const { chat, sender, button, text = "" } = message;
    if (chat.isGroup && !message.isForBot && button === undefined) return;
    const isAllowed = maySpeak(settings, sender);
    // A manager who is in `users` is asked for approvals, even if they may not chat.
    const isAnswer = button !== undefined || decisionIn(text.trim()) !== undefined;
    if (isAllowed || (isAnswer && isListedUser(settings, sender.id))) {
      await channel.arrivals.join();
      return button === undefined ? receiveMessage(message, !isAllowed) : receivePress(message, button);
    }
    const advice = `To let ${sender.isBot ? "this bot" : "them"} speak, add "${sender.id}" to channels.${name}.allow.`;
    channel.warnSeldom({ personId: sender.id, chatId: chat.id }, `A message was ignored. ${advice}`);
  };
}
