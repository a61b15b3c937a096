export type Line = <T>(work: () => Promise<T>) => Promise<T>;

/**
 * Runs at most `size` works at once, in order. The rest wait as long as it takes, since a long line is no fault; but
 * when one fails with an error that `dooms` them, they all fail with it, and not each after a time-out of its own.
 */
export function createLine(size: number, dooms: (error: unknown) => boolean): Line {
  const waiting = new Set<{ resolve(): void; reject(error: unknown): void }>();
  let free = size;
  return async (work) => {
    if (free) free--;
    else await new Promise<void>((resolve, reject) => waiting.add({ resolve, reject }));
    try {
      return await work();
    } catch (error) {
      if (dooms(error)) {
        for (const { reject } of waiting) reject(error);
        waiting.clear();
      }
      throw error;
    } finally {
      const [next] = waiting;
      if (next && waiting.delete(next)) next.resolve();
      else free++;
    }
  };
}
