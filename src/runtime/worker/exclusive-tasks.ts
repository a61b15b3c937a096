import type { Hold } from "./leased-session.ts";

interface Errand {
  work(hold: Hold): Promise<void>;
  resolve(): void;
  reject(error: unknown): void;
}

/** Work that needs a session's lease and no running turn, such as compaction. Sessions are named by `keyText`. */
export interface Errands {
  add(id: string, work: Errand["work"]): Promise<void>;
  has(id: string): boolean;
  run(hold: Hold): Promise<void>;
  /** The session does not exist, so there is nothing to do. */
  skip(id: string): void;
  /** With no id, every session's. */
  fail(error: unknown, id?: string): void;
}

export function createErrands(): Errands {
  const waiting = new Map<string, Errand[]>();

  function take(id: string): Errand[] {
    const taken = waiting.get(id) ?? [];
    waiting.delete(id);
    return taken;
  }

  return {
    add: (id, work) => new Promise((resolve, reject) => waiting.set(id, [...take(id), { work, resolve, reject }])),
    has: (id) => waiting.has(id),
    async run(hold) {
      for (const { work, resolve, reject } of take(hold.id)) await work(hold).then(resolve, reject);
    },
    skip(id) {
      for (const { resolve } of take(id)) resolve();
    },
    fail(error, id) {
      for (const { reject } of (id === undefined ? [...waiting.keys()] : [id]).flatMap(take)) reject(error);
    },
  };
}
