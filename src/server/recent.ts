/** Makes `key` the newest entry, and drops the oldest if there are more than `most`. Gives what was dropped. */
export function keepRecent<K, V>(map: Map<K, V>, key: K, value: V, most: number): V | undefined {
  map.delete(key);
  map.set(key, value);
  if (map.size <= most) return undefined;
  const [oldest, dropped] = map.entries().next().value!;
  map.delete(oldest);
  return dropped;
}
