export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };

export type JsonSchema = Record<string, unknown>;

export type Awaitable<T> = T | Promise<T>;

/**
 * Whether `value` is an object, and not a list or `null`.
 *
 * @example
 * if (isRecord(body)) console.log(body.id);
 */
export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/**
 * What `value` would be after a trip through the store. Throws on a cycle or a BigInt.
 *
 * @example
 * toJson({ at: new Date(0) }); // { at: "1970-01-01T00:00:00.000Z" }
 */
export function toJson(value: unknown): Json {
  return JSON.parse(JSON.stringify(value) ?? "null");
}

/** For a value that is JSON already. Several times faster than `structuredClone` on a tool's arguments. */
export const copyJson = <T>(value: T): T => toJson(value) as T;

/**
 * The same text for equal values, whatever the order of their keys.
 *
 * @example
 * canonicalJson({ b: 1, a: 2 }); // '{"a":2,"b":1}'
 */
export function canonicalJson(value: unknown): string {
  const sorted = (_: string, inner: unknown) =>
    isRecord(inner) ? Object.fromEntries(Object.entries(inner).sort(([a], [b]) => (a < b ? -1 : 1))) : inner;
  return JSON.stringify(value, sorted) ?? "null";
}
