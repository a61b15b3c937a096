export interface KeyedQueue {
  /** Runs `task` once the earlier tasks of `key` have ended, even if they failed. With none, it starts at once. */
  run<T>(key: string, task: () => Promise<T>): Promise<T>;
  /** Waits for the tasks that have been queued so far. It never rejects. */
  settled(): Promise<void>;
}

/**
 * Runs tasks one at a time for each key, in this process. A task must not queue another under its own key.
 *
 * @example
 * const edits = createKeyedQueue();
 * await edits.run(ctx.sessionId, () => updateLedger(ctx));
 */
export function createKeyedQueue(): KeyedQueue {
  /** For each key that has tasks, resolves when its last one ends. */
  const tails = new Map<string, Promise<void>>();

  return {
    run(key, task) {
      const previous = tails.get(key);
      // `async`, so that a task that throws at once rejects too.
      const start = async () => task();
      const result = previous ? previous.then(start) : start();
      const removeIfLast = () => {
        if (tails.get(key) === tail) tails.delete(key);
      };
      const tail: Promise<void> = result.then(removeIfLast, removeIfLast);
      tails.set(key, tail);
      return result;
    },
    async settled() {
      await Promise.all(tails.values());
    },
  };
}
