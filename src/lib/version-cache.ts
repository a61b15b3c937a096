import { LRUCache } from "lru-cache";

export type VersionCache<T> = (key: string, version: string, make: () => Promise<T>) => Promise<T>;

/**
 * Caches a result for each key until the key's version changes. It keeps the `capacity` keys that were used last.
 *
 * @example
 * const cached = createVersionCache<Rates>(100);
 * const rates = await cached(file.path, file.version, () => parseRates(file));
 */
export function createVersionCache<T>(capacity: number): VersionCache<T> {
  // With `max` the cache would allocate room for all of its entries at once.
  const entries = new LRUCache<string, { version: string; value: Promise<T> }>({
    maxSize: capacity,
    sizeCalculation: () => 1,
  });
  return (key, version, make) => {
    const cached = entries.get(key);
    if (cached?.version === version) return cached.value;
    const value = make();
    entries.set(key, { version, value });
    value.catch(() => {
      if (entries.peek(key)?.value === value) entries.delete(key);
    });
    return value;
  };
}
