import type { Json } from "./json.ts";

// Belay's own values, jobs and context sources have names that start with "belay:", so a user's never clash with them.

export const BELAY_PREFIX = "belay:";
export const USER_PREFIX = "user:";

export const withoutBelayPrefix = (name: string): string =>
  name.startsWith(BELAY_PREFIX) ? name.slice(BELAY_PREFIX.length) : name;

/**
 * Format 1 stored these values of Belay's with no prefix, where a user's value of the same name also went. Such an entry
 * is read by both sides until they have their own, and is never written. This list does not grow.
 */
const SHARED_VALUES = ["untrusted", "planMode", "plan", "todos", "trace", "compaction.postponed"];

/** For each name that can stand for several stored values: their keys, in the order in which they are tried. */
const VALUE_KEYS = new Map<string, string[]>(
  SHARED_VALUES.flatMap((name): [string, string[]][] => [
    [name, [USER_PREFIX + name, BELAY_PREFIX + name, name]],
    [USER_PREFIX + name, [USER_PREFIX + name, name]],
    [BELAY_PREFIX + name, [BELAY_PREFIX + name, name]],
  ]),
);

/** The key under which the value `name` is written. */
export const valueKey = (name: string): string => VALUE_KEYS.get(name)?.[0] ?? name;

/** The value `name`. `lookUp` gives what is stored under one key. */
export function readValue(name: string, lookUp: (key: string) => Json | undefined): Json | undefined {
  for (const key of VALUE_KEYS.get(name) ?? [name]) {
    const value = lookUp(key);
    if (value !== undefined) return value;
  }
  return undefined;
}

/** Stored values as callers see them. Belay's `todos` is shown as `todos`, unless the user has a value of that name. */
export function publicValues(stored: Record<string, Json>): Record<string, Json> {
  const shown = { ...stored };
  for (const name of SHARED_VALUES) {
    const key = VALUE_KEYS.get(name)!.find((each) => Object.hasOwn(stored, each));
    if (key === undefined) continue;
    delete shown[key];
    shown[name] = stored[key]!;
  }
  return shown;
}
