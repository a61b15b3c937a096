export interface Recent<V> {
  get(key: string): V | undefined;
  set(key: string, value: V): void;
  values(): Iterable<V>;
}

/** A map that forgets what was set longest ago once its values weigh more than `most`. The newest always stays. */
export function createRecent<V>(most: number, weigh: (value: V) => number = () => 1): Recent<V> {
  const entries = new Map<string, { value: V; weight: number }>();
  let total = 0;
  function forget(key: string): void {
    total -= entries.get(key)?.weight ?? 0;
    entries.delete(key);
  }
  return {
    get: (key) => entries.get(key)?.value,
    set(key, value) {
      forget(key);
      const weight = weigh(value);
      total += weight;
      entries.set(key, { value, weight });
      for (const oldest of entries.keys()) {
        if (total <= most || oldest === key) break;
        forget(oldest);
      }
    },
    values: () => Array.from(entries.values(), ({ value }) => value),
  };
}
