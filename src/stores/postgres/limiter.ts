export type Limiter = <T>(work: () => Promise<T>) => Promise<T>;

/**
 * Runs at most `concurrency` calls at once, in order. The others wait with no time limit. If a call fails with an error
 * for which `failsAll` is true, every waiting call fails with it at once, and not each after a time-out of its own.
 */
export function createLimiter(concurrency: number, failsAll: (error: unknown) => boolean): Limiter {
  const waiting = new Set<{ resolve(): void; reject(error: unknown): void }>();
  let free = concurrency;
  return async (work) => {
    if (free) free--;
    else await new Promise<void>((resolve, reject) => waiting.add({ resolve, reject }));
    try {
      return await work();
    } catch (error) {
      if (failsAll(error)) {
        for (const { reject } of waiting) reject(error);
        waiting.clear();
      }
      throw error;
    } finally {
      const [next] = waiting;
      if (next) {
        waiting.delete(next);
        next.resolve();
      } else {
        free++;
      }
    }
  };
}
