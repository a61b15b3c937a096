import { LRUCache } from "lru-cache";

/** In characters of JSON. */
const MAX_SIZE = 16_000_000;
const ENTRY_OVERHEAD = 500;

/** A cache that is bounded by the size of its values. A value that is larger than the bound is kept, alone. */
export function createJsonCache<V extends object>(): LRUCache<string, V> {
  const sizeCalculation = (value: V) => Math.min(MAX_SIZE, ENTRY_OVERHEAD + JSON.stringify(value).length);
  return new LRUCache<string, V>({ maxSize: MAX_SIZE, sizeCalculation });
}
