import { LRUCache } from "lru-cache";
import type { ChannelPort, ChatReply } from "../../core/channel-port.ts";
import { hasCode } from "../../core/errors.ts";
import type { SharedFile } from "../../core/event.ts";
import type { OutboxMessage, Sender, SendOutcome } from "../../core/outbox.ts";
import { digest } from "../../lib/digest.ts";
import { buttonsFor } from "../buttons.ts";
import { callPlatform, FILE_TIMEOUT_MS } from "../call-platform.ts";
import type { Channel } from "../channel.ts";
import { addToChat, readChat } from "../chats.ts";
import { type ChannelButton, type ChannelChat, ChannelError } from "../define.ts";
import { formatMessages } from "../text/index.ts";
import { type Wording, wordingFor } from "../wording.ts";
import type { Drafts } from "./drafts.ts";
import type { Pacer } from "./pacer.ts";
import { replyText } from "./reply-text.ts";

const MAX_FILE_BYTES = 50 * 1024 * 1024;
const FIRST_RETRY_MS = 500;
/** A person is waiting, so the pauses stay this short until the message is minutes old. */
const SHORT_RETRY_MS = 4000;
const LONGEST_RETRY_MS = 5 * 60_000;
const REFUSED_RETRY_MS = 60_000;
const CACHED_CHARACTERS = 8_000_000;

const askCodeOf = (message: OutboxMessage): string => digest(message.id, 8);

function buttonsOf(message: OutboxMessage, chat: ChannelChat, words: Wording): ChannelButton[] {
  const reply = message.body as ChatReply;
  const { chatKey } = reply;
  if (reply.type === "approval")
    return buttonsFor(reply.request, { chatKey, code: reply.code, canApprove: true }, words);
  if (reply.type !== "request") return [];
  const canApprove = chat.isGroup || !reply.request.by;
  return buttonsFor(reply.request, { chatKey, code: askCodeOf(message), canApprove }, words);
}

/** Gives the outbox's sender for one agent's replies on a channel. Each step is one message of the platform. */
export function createSender(channel: Channel, port: ChannelPort, pacer: Pacer, drafts: Drafts): Sender {
  const { name, adapter, logger } = channel;
  /** So that a long answer is split once, and not for each step. */
  const pieces = new LRUCache<string, string[]>({
    maxSize: CACHED_CHARACTERS,
    sizeCalculation: (texts) => texts.reduce((sum, { length }) => sum + length, 1),
  });

  function outcomeOf(error: unknown, { at }: OutboxMessage, attempts: number): SendOutcome {
    const why = channel.describe(error);
    const { code, retryAfterMs } = error instanceof ChannelError ? error : ({} as Partial<ChannelError>);
    if (code === "rejected") return { next: "give up", error: why };
    if (code === "unauthorized") {
      if (!attempts) logger.error({}, `The platform refuses the credentials of channels.${name}: ${why}`);
      return { next: "retry", error: why, afterMs: REFUSED_RETRY_MS };
    }
    const longestMs = Math.min(Math.max(SHORT_RETRY_MS, (Date.now() - at) / 20), LONGEST_RETRY_MS);
    return { next: "retry", error: why, afterMs: retryAfterMs || Math.min(FIRST_RETRY_MS * 2 ** attempts, longestMs) };
  }

  /** Returns `false` if the file cannot be sent, now or later. */
  async function sendFile(message: OutboxMessage, chat: ChannelChat, file: SharedFile, signal: AbortSignal) {
    if (!adapter.sendFile) return false;
    try {
      const room = port.agent.workspace({ userId: message.userId, sessionId: message.sessionId });
      const data = await room.readBytes(file.path, { offset: 0, length: MAX_FILE_BYTES + 1 });
      if (data.length > MAX_FILE_BYTES) throw new ChannelError("rejected", "it has more than 50 MB");
      const sent = { id: digest(`${message.id} file`, 32), name: file.name, mediaType: file.mediaType, data };
      await callPlatform(signal, (limited) => adapter.sendFile!(chat, { ...sent, signal: limited }), FILE_TIMEOUT_MS);
      return true;
    } catch (error) {
      const codes = ["not_found", "forbidden", "invalid_input", "invalid_config"] as const;
      const isRejected = error instanceof ChannelError && error.code === "rejected";
      if (!isRejected && !codes.some((code) => hasCode(error, code))) throw error;
      logger.warn({}, `A file could not be sent: ${channel.describe(error)}`);
      return false;
    }
  }

  /** Tells a chat's inbox of a request that it is about to be shown, so that only a later message can answer it. */
  async function addAsk(message: OutboxMessage, { chatKey, request }: Extract<ChatReply, { type: "request" }>) {
    const { id, userId, sessionId } = message;
    const ask = { code: askCodeOf(message), agent: port.agent.name, userId, sessionId, requestId: request.id };
    await addToChat(port, { channel: name, chatKey, ifExists: true }, id, { type: "ask", ask });
  }

  /** An approver who could not be reached for a while is not shown what has been decided since. */
  async function isStillOpen({ userId, sessionId }: OutboxMessage, reply: Extract<ChatReply, { type: "approval" }>) {
    const waits = await channel.ports.get(reply.agent)?.waits({ userId, sessionId });
    return waits?.requests.some(({ request }) => request.id === reply.request.id);
  }

  async function sendStep(message: OutboxMessage, step: number, signal: AbortSignal): Promise<SendOutcome | undefined> {
    const reply = message.body as ChatReply;
    const state = await readChat(port, name, reply.chatKey);
    // The chat has been erased, or an imported log named a chat that never was.
    if (!state.owner || (reply.type !== "approval" && state.owner.userId !== message.userId)) return undefined;
    if (reply.type === "approval" && !(await isStillOpen(message, reply))) return undefined;
    const chat =
      state.chat ?? (await callPlatform(signal, (limited) => adapter.directChat!(state.owner!.personId!, limited)));
    const waitMs = await pacer.take(chat.id, signal);
    if (waitMs) return { next: "wait", ms: waitMs };
    if (reply.type === "file" && (await sendFile(message, chat, reply.file, signal))) return undefined;
    if (reply.type === "request" && step === 0) await addAsk(message, reply);

    const words = wordingFor(state);
    const texts = pieces.get(message.id) ?? formatMessages(replyText(reply, words, chat.isGroup), adapter.format);
    const text = texts[step];
    if (text === undefined) return undefined;
    const isLast = step === texts.length - 1;
    if (isLast) pieces.delete(message.id);
    else pieces.set(message.id, texts);

    const draftedTurnId = reply.type === "text" && step === 0 ? reply.turnId : undefined;
    if (!draftedTurnId || !(await drafts.finish(draftedTurnId, text, signal))) {
      const buttons = adapter.hasButtons && isLast ? buttonsOf(message, chat, words) : [];
      const sent = { id: digest(`${message.id} ${step}`, 32), text, ...(buttons.length > 0 && { buttons }) };
      await callPlatform(signal, (limited) => adapter.send(chat, { ...sent, signal: limited }));
      drafts.overtake(reply.chatKey);
    }
    return isLast ? undefined : { next: "step" };
  }

  return (message, signal, { step, attempts }) =>
    sendStep(message, step, signal).catch((error) => outcomeOf(error, message, attempts));
}
