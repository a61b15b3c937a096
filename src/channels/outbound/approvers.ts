// Asks each person in `users` who holds a request's role, in their own chat.
//
// It polls the store, because the outbox cannot carry this. The commit that makes a request adds its messages, and only
// for destinations that it knows. But it may be on a node that has no channels, in a session that belongs to no chat.
// And a channel or an approver that is added later must hear of the requests that already wait.

import { LRUCache } from "lru-cache";
import { holdsRole } from "../../core/auth.ts";
import type { ChannelPort, StopWork } from "../../core/channel-port.ts";
import { keyText, type SessionFilter, type SessionKey, type SessionRecord } from "../../core/store.ts";
import { pause } from "../../lib/abort.ts";
import type { Channel } from "../channel.ts";
import { addToChat, chatKeyOf, forwardedAskOf, readChat } from "../chats.ts";
import { agentFor, type Person, personOf, speakerName } from "../people.ts";
import { isChineseText } from "../wording.ts";

const POLL_EVERY_MS = 1000;
const PAGE = 100;
const MAX_SESSIONS = 100_000;

/** Doing this again changes nothing, because a chat's inbox drops an id that it knows. */
async function askAbout(channel: Channel, port: ChannelPort, people: Person[], key: SessionKey): Promise<void> {
  const { agent, sessionId } = key;
  const userId = key.userId || undefined;
  const { requests, tenant, chat } = await port.waits({ userId, sessionId });
  const isChineseChat = chat && (await readChat(port, chat.name, chat.chatKey)).isChinese;
  for (const { request, speaker } of requests) {
    const ask = forwardedAskOf(agent, { userId, sessionId, request });
    const askedBy = speaker ? speakerName(speaker) : (userId ?? sessionId);
    const isChinese = isChineseChat || isChineseText(JSON.stringify(request.args));
    for (const person of people) {
      if (person.userId === (speaker?.userId ?? userId) || !holdsRole(person, request.by ?? [], tenant)) continue;
      const theirPort = channel.ports.get(agentFor(channel.settings, person.id, person.id) ?? "") ?? port;
      const owner = { userId: person.userId, personId: person.id };
      const to = { channel: channel.name, chatKey: chatKeyOf(theirPort, channel.name, owner) };
      const from = { userId, sessionId, tenant };
      await addToChat(theirPort, to, ask.digest, { type: "forward", ask, owner, from, request, askedBy, isChinese });
    }
  }
}

/** The sessions that wait for a role, and whose last entry is not the one in `heads`. */
async function changedSessions({ store, agent }: ChannelPort, heads: LRUCache<string, number>, readsAll: boolean) {
  const changed: SessionRecord[] = [];
  let before: SessionFilter["before"];
  for (;;) {
    const filter = { agent: agent.name, parent: null, waiting: true, awaitsRole: true, before, limit: PAGE };
    const page = await store.list(filter);
    const news = page.filter(({ key, head }) => heads.get(keyText(key)) !== head);
    changed.push(...news);
    // The list has the latest changes first.
    if (page.length < PAGE || !(news.length || readsAll)) return changed;
    const { key, updatedAt } = page.at(-1)!;
    before = { ...key, updatedAt };
  }
}

/** It does nothing unless someone in `users` has a role. */
export function askApprovers(channel: Channel, port: ChannelPort): StopWork {
  const listed = Object.keys(channel.settings.users ?? {}).map((id) => personOf(channel, { id }));
  const people = channel.adapter.directChat ? listed.filter(({ roles }) => roles.length) : [];
  const heads = new LRUCache<string, number>({ maxSize: MAX_SESSIONS, sizeCalculation: () => 1 });
  const stopped = new AbortController();
  const { signal } = stopped;
  /** The session that failed may be behind a page of unchanged ones. */
  let hasFailed = false;

  function warn(error: unknown): void {
    hasFailed = true;
    if (!signal.aborted) channel.warnSeldom({}, `An approver could not be asked yet: ${channel.describe(error)}`);
  }

  async function askAboutChanges(): Promise<void> {
    const changed = await changedSessions(port, heads, hasFailed);
    hasFailed = false;
    // The oldest first, as people expect them.
    for (const { key, head } of changed.reverse()) {
      if (signal.aborted) return;
      await askAbout(channel, port, people, key).then(() => heads.set(keyText(key), head), warn);
    }
  }

  async function poll(): Promise<void> {
    while (people.length && !signal.aborted) {
      await askAboutChanges().catch(warn);
      await pause(POLL_EVERY_MS, signal).catch(() => {});
    }
  }

  const polling = poll();
  return async () => {
    stopped.abort();
    await polling;
  };
}
