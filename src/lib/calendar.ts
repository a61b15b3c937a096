import { LRUCache } from "lru-cache";
import { defineState } from "../core/state.ts";

/** The zone that the `clock` was given for this session; `null` for the process's. */
export const sessionTimeZone = defineState<string | null>("belay:timeZone", null);

// A formatter is slow to make.
const formatters = new LRUCache<string, Intl.DateTimeFormat>({ max: 64 });

function formatterFor(timeZone: string | undefined): Intl.DateTimeFormat {
  const key = timeZone ?? `TZ=${process.env.TZ}`;
  const formatter =
    formatters.get(key) ??
    new Intl.DateTimeFormat("en-US", { timeZone, weekday: "long", year: "numeric", month: "2-digit", day: "2-digit" });
  formatters.set(key, formatter);
  return formatter;
}

export function isTimeZone(name: unknown): boolean {
  try {
    return typeof name === "string" && Boolean(formatterFor(name));
  } catch {
    return false;
  }
}

/** Today in `timeZone`, by default the process's. `date` is YYYY-MM-DD. */
export function today(timeZone?: string | null): { date: string; weekday: string; timeZone: string } {
  const formatter = formatterFor(timeZone ?? undefined);
  const parts = Object.fromEntries(formatter.formatToParts(Date.now()).map(({ type, value }) => [type, value]));
  return {
    date: `${parts.year}-${parts.month}-${parts.day}`,
    weekday: parts.weekday!,
    // A `TZ` that is not an IANA name leaves the process's zone without a name.
    timeZone: timeZone ?? formatter.resolvedOptions().timeZone ?? "local time",
  };
}
