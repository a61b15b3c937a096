// Rewrites settings that have not been checked yet: whatever has the wrong shape is left for the checks to report.
import { isRecord } from "../../core/json.ts";

type Change = (value: unknown) => unknown;

export const each =
  (change: Change): Change =>
  (list) =>
    Array.isArray(list) ? list.map(change) : list;

export function changeValues(settings: unknown, change: (value: unknown, key: string) => unknown): unknown {
  if (!isRecord(settings)) return settings;
  return Object.fromEntries(Object.entries(settings).map(([key, value]) => [key, change(value, key)]));
}

export function changeFields(settings: unknown, changes: Record<string, Change>): unknown {
  return changeValues(settings, (value, key) => (Object.hasOwn(changes, key) ? changes[key]!(value) : value));
}
