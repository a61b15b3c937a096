import type { LeasedSession } from "./leased-session.ts";

interface ExclusiveTask {
  work(session: LeasedSession): Promise<void>;
  resolve(): void;
  reject(error: unknown): void;
}

/** Work that needs a session's lease and no running turn, such as compaction. Sessions are named by `keyText`. */
export interface ExclusiveTasks {
  add(id: string, work: ExclusiveTask["work"]): Promise<void>;
  has(id: string): boolean;
  run(session: LeasedSession): Promise<void>;
  /** Resolves the session's tasks without running them, because the session does not exist. */
  skip(id: string): void;
  /** Rejects the session's tasks or, with no id, those of every session. */
  fail(error: unknown, id?: string): void;
}

export function createExclusiveTasks(): ExclusiveTasks {
  const waiting = new Map<string, ExclusiveTask[]>();

  function take(id: string): ExclusiveTask[] {
    const taken = waiting.get(id) ?? [];
    waiting.delete(id);
    return taken;
  }

  return {
    add(id, work) {
      return new Promise((resolve, reject) => {
        waiting.set(id, [...take(id), { work, resolve, reject }]);
      });
    },
    has: (id) => waiting.has(id),
    async run(session) {
      for (const { work, resolve, reject } of take(session.id)) await work(session).then(resolve, reject);
    },
    skip(id) {
      for (const { resolve } of take(id)) resolve();
    },
    fail(error, id) {
      const ids = id === undefined ? [...waiting.keys()] : [id];
      for (const { reject } of ids.flatMap(take)) reject(error);
    },
  };
}
