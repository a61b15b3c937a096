import { userKey } from "./session.ts";

interface User {
  agent: string;
  userId: string;
}

export interface ByteCounts {
  of(user: User): { queuedBytes: number; storedBytes: number };
  add(user: User, change: { queued?: number; stored?: number }): void;
}

export function createByteCounts(): ByteCounts {
  const counts = new Map<string, { queuedBytes: number; storedBytes: number }>();
  const of = (user: User) => ({ queuedBytes: 0, storedBytes: 0, ...counts.get(userKey(user.agent, user.userId)) });
  return {
    of,
    add(user, { queued = 0, stored = 0 }) {
      const count = of(user);
      count.queuedBytes += queued;
      count.storedBytes += stored;
      const key = userKey(user.agent, user.userId);
      if (count.queuedBytes || count.storedBytes) counts.set(key, count);
      else counts.delete(key);
    },
  };
}
