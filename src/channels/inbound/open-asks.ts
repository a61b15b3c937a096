// The requests that a chat was shown, and which of them still wait for an answer.
import type { Speaker } from "../../core/channel-port.ts";
import type { InputRequest } from "../../core/permissions.ts";
import { type Ask, type ChatItem, type ForwardedAsk, forwardedAskOf } from "../chats.ts";
import type { Person } from "../people.ts";
import type { OpenChat } from "./open-chat.ts";

/** Of each kind. Older ones can be answered only in the console or through the API. */
const MAX_ASKS = 200;

export interface OpenAsk {
  ask: Ask;
  request: InputRequest;
  speaker?: Speaker;
  /** The chat's current turn waits for it. */
  blocks?: boolean;
}

export const idsOf = ({ userId, sessionId }: Ask) => ({ userId, sessionId, untrusted: true });
const sessionOf = ({ agent, userId, sessionId }: Ask) => JSON.stringify([agent, userId, sessionId]);

export function recordAsk({ state }: OpenChat, ask: Ask): void {
  // A session that was deleted and made again may use a request's id again.
  const others = state.asks.filter((each) => each.requestId !== ask.requestId || sessionOf(each) !== sessionOf(ask));
  state.asks = [...others, ask].slice(-MAX_ASKS);
}

export function recordForward(chat: OpenChat, item: Extract<ChatItem, { type: "forward" }>): void {
  const { state, chatKey } = chat;
  const { ask, from, request, askedBy } = item;
  state.forwarded = [...(state.forwarded ?? []), ask].slice(-MAX_ASKS);
  state.owner = item.owner;
  // A person who has written is answered in their own language.
  if (!state.chat) state.isChinese = item.isChinese;
  chat.reply({ chatKey, type: "approval", agent: ask.agent, request, code: ask.code, askedBy }, from);
}

/** Those of `asks` that are still open. The chat forgets the others. */
export async function openAsks({ channel, state }: OpenChat, asks: Ask[]): Promise<OpenAsk[]> {
  const open: OpenAsk[] = [];
  for (const session of new Set(asks.map(sessionOf))) {
    const own = asks.filter((ask) => sessionOf(ask) === session);
    const waits = await channel.ports.get(own[0]!.agent)?.waits(idsOf(own[0]!));
    for (const waiting of waits?.requests ?? []) {
      const ask = own.find(({ requestId }) => requestId === waiting.request.id);
      if (ask) open.push({ ask, ...waiting });
    }
  }
  state.asks = state.asks.filter((ask) => !asks.includes(ask) || open.some((each) => each.ask === ask));
  return open;
}

/** The same for forwarded asks, which are looked for among the requests that this person may approve. */
export async function openForwarded(
  { channel, state }: OpenChat,
  { roles, tenant }: Person,
  asks: ForwardedAsk[],
): Promise<OpenAsk[]> {
  const open: OpenAsk[] = [];
  const closed = new Set(asks);
  for (const agent of new Set(asks.map((ask) => ask.agent))) {
    for (const approval of (await channel.ports.get(agent)?.agent.approvals({ roles, tenant })) ?? []) {
      const { digest } = forwardedAskOf(agent, approval);
      const found = asks.find((ask) => ask.digest === digest);
      if (!found) continue;
      closed.delete(found);
      const { userId, sessionId, request } = approval;
      const { code, isStale } = found;
      open.push({
        ask: { code, agent, userId, sessionId, requestId: request.id, isForwarded: true, isStale },
        request,
      });
    }
  }
  state.forwarded = state.forwarded?.filter((ask) => !closed.has(ask));
  return open;
}
