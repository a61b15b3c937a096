// The outbox has one queue for each destination and session, or chat. Like a job, a queue is stored as a session with no log,
// so it needs nothing new of a store: its messages are inbox items, and its lease lets one node send at a time.

import type { OutboxMessage } from "../../core/outbox.ts";
import type { Delivery, SessionKey, Store } from "../../core/store.ts";
import { listSessions } from "../log/pages.ts";

const PAGE = 1000;

/** The agent name under which an agent's queues are stored. No agent's own name may end in "/jobs". */
export const outboxAgent = (name: string): string => `${name}/outbox/jobs`;

/** A queue's destination stands in its key's `userId`, so that `Store.due` can skip a destination. */
export const destinationOf = (queue: SessionKey): string => queue.userId;

export const userOf = (queue: SessionKey): string => JSON.parse(queue.sessionId)[0];

/** The delivery that puts a message in the outbox. Add it to the `send` of the commit that causes the message. */
export function outboxDelivery(agent: string, message: OutboxMessage, queue = message.sessionId): Delivery {
  const { id, destination, userId = "" } = message;
  return {
    key: { agent: outboxAgent(agent), userId: destination, sessionId: JSON.stringify([userId, queue]) },
    items: [{ id, data: JSON.stringify(message) }],
    wakeInMs: 0,
  };
}

/** Every queue under this agent name, or only those that were made before a time. */
export async function* listQueues(store: Store, agent: string, madeBefore?: number): AsyncIterable<SessionKey> {
  const before = madeBefore === undefined ? undefined : { updatedAt: madeBefore };
  for await (const { key } of listSessions(store, { agent, before, limit: PAGE })) yield key;
}
