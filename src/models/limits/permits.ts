interface Pool {
  limit: number;
  taken: number;
  /** In order of arrival. */
  waiters: Set<() => void>;
}

/** Semaphores by key. Each lives only while one of its permits is taken. */
export function createPermits() {
  const pools = new Map<string, Pool>();

  function admitWaiters(pool: Pool): void {
    for (const admit of pool.waiters) {
      if (pool.taken >= pool.limit) return;
      pool.waiters.delete(admit);
      pool.taken++;
      admit();
    }
  }

  return {
    /**
     * Waits for a permit, and resolves to the function that gives it back. A caller with no `limit` keeps to that of the
     * others, and needs no permit if there are none.
     */
    async take(key: string, limit: number | undefined, signal: AbortSignal): Promise<(() => void) | undefined> {
      signal.throwIfAborted();
      const pool = pools.get(key) ?? (limit === undefined ? undefined : { limit, taken: 0, waiters: new Set() });
      if (!pool) return undefined;
      pool.limit = limit ?? pool.limit;
      pools.set(key, pool);
      await new Promise<void>((resolve, reject) => {
        const admit = () => {
          signal.removeEventListener("abort", leave);
          resolve();
        };
        const leave = () => {
          pool.waiters.delete(admit);
          reject(signal.reason);
        };
        signal.addEventListener("abort", leave, { once: true });
        pool.waiters.add(admit);
        admitWaiters(pool);
      });
      return () => {
        pool.taken--;
        admitWaiters(pool);
        if (pool.taken === 0) pools.delete(key);
      };
    },
  };
}
