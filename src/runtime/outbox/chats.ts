// What the runtime does for channels on every node, even on one that has loaded none.
import { type ChatReply, channelDestination, chatsAgent, type ReplyOwner } from "../../core/channel-port.ts";
import type { EventBody } from "../../core/event.ts";
import type { Json } from "../../core/json.ts";
import type { Delivery, SessionKey } from "../../core/store.ts";
import { digest } from "../../lib/digest.ts";
import { isBlank } from "../../lib/text.ts";
import { channelOf, speakerOf } from "../../session/channel.ts";
import type { Control } from "../../session/control.ts";
import type { Entry } from "../../session/facts.ts";
import type { Runtime } from "../runtime.ts";
import { createNewEvents } from "./new-events.ts";
import { listQueues, outboxDelivery } from "./queues.ts";

export const chatKeyPrefix = (userId: string): string => digest(userId, 16);

/** All sessions of a chat share one queue, so that their replies keep their order. */
export function replyDelivery(
  { name, services: { world } }: Runtime,
  channel: string,
  owner: ReplyOwner,
  reply: ChatReply,
): Delivery {
  const id = `msg_${world.unique()}${world.unique()}`;
  const message = { id, destination: channelDestination(channel), at: world.now(), ...owner, body: reply as Json };
  return outboxDelivery(name, message, reply.chatKey);
}

/** Like `createNotices`, but for what a session of a chat says there. */
export function createChatReplies(runtime: Runtime, key: SessionKey, control: Control): (entry: Entry) => Delivery[] {
  const { userId, sessionId } = key;
  let newEventsOf = control.channel && createNewEvents(control, sessionId);
  /** What the model wrote beside its latest tool calls. It is sent only if one of them makes a request. */
  let preface = "";

  function repliesTo(event: EventBody, { turnId, facts }: Entry, chatKey: string): ChatReply[] {
    const say = (text: string): ChatReply[] => (isBlank(text) ? [] : [{ chatKey, type: "text", text, turnId }]);
    switch (event.type) {
      case "input_required": {
        const { request } = event;
        const said = facts.some(({ type }) => type === "asked") ? say(preface) : [];
        preface = "";
        return [...said, { chatKey, type: "request", request, speaker: speakerOf(control, request.id) }];
      }
      case "file": {
        const { name, path, mediaType, size } = event;
        return [{ chatKey, type: "file", file: { name, path, mediaType, size } }];
      }
      case "agent_result": {
        const { status, text, output, stopReason = "stop" } = event.reply;
        if (status !== "completed") return [];
        const result = typeof output === "string" ? output : JSON.stringify(output);
        const answer = say(isBlank(text) && output != null ? result : text);
        // When a budget ends a turn, its text is only what the model wrote beside its last calls.
        const isCutShort = stopReason === "budget" || (stopReason !== "stop" && !answer.length);
        return isCutShort ? [...answer, { chatKey, type: "cutShort" }] : answer;
      }
      case "agent_end":
        return event.status === "failed" ? [{ chatKey, type: "failed", code: event.error?.code }] : [];
      default:
        return [];
    }
  }

  return (entry) => {
    const channel = channelOf(control, sessionId);
    // An imported log may name any chat, so the chat must be this user's.
    if (!channel?.chatKey.startsWith(chatKeyPrefix(userId))) return [];
    newEventsOf ??= createNewEvents(control, sessionId);
    for (const fact of entry.facts) {
      if (fact.type === "turn") preface = "";
      if (fact.type === "reply") preface = fact.message.content;
    }
    return newEventsOf(entry)
      .flatMap((event) => repliesTo(event, entry, channel.chatKey))
      .map((reply) => replyDelivery(runtime, channel.name, { userId, tenant: control.tenant, sessionId }, reply));
  };
}

/** Deletes a user's chats: their unread messages and their addresses. */
export async function eraseChats({ store, name }: Runtime, userId: string): Promise<void> {
  const prefix = chatKeyPrefix(userId);
  for await (const key of listQueues(store, chatsAgent(name))) {
    if (key.sessionId.startsWith(prefix)) await store.delete(key);
  }
}
