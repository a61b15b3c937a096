import type { SessionIds } from "../../core/agent.ts";
import type { ContextPart } from "../../core/channel-port.ts";
import { type MessageItem, type Plan, sessionIdOf } from "../chats.ts";
import { type Person, personOf, speakerName } from "../people.ts";
import { wordingFor } from "../wording.ts";
import { answerInWords } from "./answer.ts";
import type { OpenChat } from "./open-chat.ts";
import { readContext, withQuote } from "./turn-input.ts";

/** After this many messages of bots with none of a person between them, a chat ignores bots until they pause. */
const MAX_BOT_MESSAGES = 5;
const BOT_PAUSE_MS = 10 * 60_000;

function isBotLoop({ state }: OpenChat, { at, message }: MessageItem): boolean {
  const earlier = state.bots && at - state.bots.at < BOT_PAUSE_MS ? state.bots.count : 0;
  state.bots = message.sender.isBot ? { count: earlier + 1, at } : undefined;
  return (state.bots?.count ?? 0) > MAX_BOT_MESSAGES;
}

/** `/new` lets a running turn finish, but stops one that waits for an answer, which would now never come. */
async function runCommand(chat: OpenChat, ids: SessionIds, command: "new" | "stop"): Promise<void> {
  const { port, state } = chat;
  let plan: Plan | undefined = chat.earlierPlan;
  if (!plan) {
    const { turnId, requests } = await port.waits(ids);
    plan = { stopTurnId: command === "stop" || requests.some(({ blocks }) => blocks) ? turnId : undefined };
    await chat.savePlan(plan);
  }
  if (plan.stopTurnId) await port.agent.session(ids).interrupt(plan.stopTurnId);
  const words = wordingFor(state);
  if (command === "stop") return chat.say(plan.stopTurnId ? words.stopped : words.nothingToStop);
  state.generation++;
  state.toldTitle = undefined;
  chat.say(words.startedAfresh);
}

async function startTurn(chat: OpenChat, ids: SessionIds, person: Person, item: MessageItem): Promise<void> {
  const { channel, port, chatKey, state } = chat;
  const { context, message } = await readContext(chat, item.message);
  const text = withQuote(item.text, item.quote);
  if (!text && !context.length) return;
  const { id: chatId, isGroup, threadId, title } = item.message.chat;
  // A session that was deleted starts again under the same id.
  const isGone = async () =>
    !(await port.store.get({ agent: port.agent.name, userId: ids.userId!, sessionId: ids.sessionId! }));
  // A compaction may have taken the title out of the context.
  const contextFrom = title ? (await port.waits(ids)).contextFrom : state.toldContextFrom;
  const wasTold = title === state.toldTitle && contextFrom === state.toldContextFrom;
  if (title && (!wasTold || (await isGone()))) context.push({ type: "place", text: title });
  const speaker = { id: person.id, userId: person.userId, name: message.sender.name };
  const place = { name: channel.name, isGroup, chatId, threadId, speaker, details: item.message.details };
  const turn = {
    requestId: chat.itemId,
    channel: { name: channel.name, chatKey, isGroup, sessionId: ids.sessionId!, speaker },
    extra: { channel: place },
    speakerName: isGroup ? speakerName(speaker) : undefined,
    context,
    text,
    checkLease: chat.checkLease,
    commit: chat.deliver,
  };
  const sizeOf = (part: ContextPart) => (part.type === "file" ? part.bytes.length : Buffer.byteLength(part.text));
  const bytes = context.reduce((sum, part) => sum + sizeOf(part), Buffer.byteLength(text));
  const { turnId } = await channel.withinStoredBytes(item.owner.userId, bytes, () => port.submit(ids, turn));
  state.toldTitle = title ?? state.toldTitle;
  state.toldContextFrom = contextFrom;
  for (const ask of [...state.asks, ...(state.forwarded ?? [])]) ask.isStale = true;
  chat.drafts.follow({ port, chatKey, chat: item.message.chat, ids, turnId });
  await tellIfHeldUp(chat, ids);
}

/** A turn that waits for an answer holds up the later ones, and the person may not know. */
async function tellIfHeldUp(chat: OpenChat, ids: SessionIds): Promise<void> {
  const { port, state } = chat;
  const asked = new Set(state.asks.flatMap((ask) => (ask.sessionId === ids.sessionId ? ask.requestId : [])));
  if (!asked.size) return;
  const { requests } = await port.waits(ids);
  const isHeldUp = requests.some(({ request, blocks }) => blocks && asked.has(request.id));
  if (isHeldUp) chat.say(wordingFor(state).queuedBehindRequest);
}

/** A message is a command, an answer to a request that the chat was shown, or else the input of a turn. */
export async function handleMessage(chat: OpenChat, item: MessageItem): Promise<void> {
  const { channel, chatKey, state } = chat;
  if (isBotLoop(chat, item)) {
    const why = `Bots have written ${MAX_BOT_MESSAGES} times in a row, so a message of ${item.message.sender.id} is ignored.`;
    return channel.warnSeldom({ chatId: item.message.chat.id }, why);
  }
  const person = personOf(channel, item.message.sender);
  const ids: SessionIds = {
    userId: item.owner.userId,
    sessionId: sessionIdOf(channel.name, chatKey, state),
    auth: { roles: person.roles, tenant: person.tenant },
    untrusted: true,
    ...(channel.definitionLocked && { definitionLocked: true }),
  };
  if (item.command) return runCommand(chat, ids, item.command);
  if (await answerInWords(chat, person, item)) return;
  if (item.mayOnlyAnswer) return chat.say(wordingFor(state).notOpen);
  if (item.refusal) return chat.say(wordingFor(state).notTaken(item.refusal));
  await startTurn(chat, ids, person, item);
}
