import { holdsRole } from "../../core/auth.ts";
import type { ChannelPort, ChatReply } from "../../core/channel-port.ts";
import type { OutboxMessage } from "../../core/outbox.ts";
import { digest } from "../../lib/digest.ts";
import type { Channel } from "../channel.ts";
import { type Ask, addToChat, type ChatState, chatKeyOf } from "../chats.ts";
import { agentFor, personOf, speakerName } from "../people.ts";

export const askCodeOf = (message: OutboxMessage): string => digest(message.id, 8);

/**
 * Tells a chat's inbox of a request that it is about to be shown, so that only a later message can answer it. Each
 * other person in `users` who holds its role is asked in their own chat. Doing this again changes nothing.
 */
export async function addAsks(
  channel: Channel,
  port: ChannelPort,
  message: OutboxMessage,
  { chatKey, request, speaker }: Extract<ChatReply, { type: "request" }>,
  { isChinese }: ChatState,
): Promise<void> {
  const { name, settings } = channel;
  const { id, userId = "", sessionId, tenant } = message;
  const ask: Ask = { code: askCodeOf(message), agent: port.agent.name, userId, sessionId, requestId: request.id };
  await addToChat(port, { channel: name, chatKey, ifExists: true }, id, { type: "ask", ask });
  if (!request.by || !channel.adapter.directChat) return;

  const askedBy = speaker ? speakerName(speaker) : userId;
  for (const personId of Object.keys(settings.users ?? {})) {
    const person = personOf(channel, { id: personId });
    if (person.userId === (speaker?.userId ?? userId) || !holdsRole(person, request.by, tenant)) continue;
    const theirPort = channel.ports.get(agentFor(settings, personId, personId) ?? "") ?? port;
    const owner = { userId: person.userId, personId };
    const to = { channel: name, chatKey: chatKeyOf(theirPort, name, owner) };
    const forward = { owner, request, askedBy, isChinese };
    await addToChat(theirPort, to, id, { type: "ask", ask: { ...ask, isForwarded: true }, forward });
  }
}
