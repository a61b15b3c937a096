import { LRUCache } from "lru-cache";
import { defineState } from "../core/state.ts";

/** The zone that the `clock` was given for this session; `null` for the process's. */
export const sessionTimeZone = defineState<string | null>("belay:timeZone", null);

// A formatter is slow to make.
const formatters = new LRUCache<string, Intl.DateTimeFormat>({ max: 64 });

function formatterFor(timeZone: string): Intl.DateTimeFormat {
  const formatter =
    formatters.get(timeZone) ??
    new Intl.DateTimeFormat("en-US", { timeZone, weekday: "long", year: "numeric", month: "2-digit", day: "2-digit" });
  formatters.set(timeZone, formatter);
  return formatter;
}

export function isTimeZone(name: unknown): boolean {
  try {
    return typeof name === "string" && Boolean(formatterFor(name));
  } catch {
    return false;
  }
}

interface Day {
  /** YYYY-MM-DD. */
  date: string;
  weekday: string;
  /** The zone as a person reads it: its name, or its offset such as `UTC+08:00`. */
  timeZone: string;
}

const WEEKDAYS = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];
const MINUTE_MS = 60_000;

/** It avoids `Intl`, whose first use takes about a tenth of an agent's start-up time. */
function todayInProcessZone(): Day {
  const now = new Date();
  const minutesAhead = -now.getTimezoneOffset();
  const hoursAndMinutes = new Date(Math.abs(minutesAhead) * MINUTE_MS).toISOString().slice(11, 16);
  const offset = minutesAhead ? `UTC${minutesAhead > 0 ? "+" : "-"}${hoursAndMinutes}` : "UTC";
  return {
    date: new Date(now.getTime() + minutesAhead * MINUTE_MS).toISOString().slice(0, 10),
    weekday: WEEKDAYS[now.getDay()]!,
    timeZone: process.env.TZ || offset,
  };
}

/**
 * Today in `timeZone`, by default the process's.
 *
 * @example
 * const { date, weekday } = today(sessionTimeZone.get(ctx));
 */
export function today(timeZone?: string | null): Day {
  if (!timeZone) return todayInProcessZone();
  const parts = formatterFor(timeZone).formatToParts(Date.now());
  const { year, month, day, weekday } = Object.fromEntries(parts.map(({ type, value }) => [type, value]));
  return { date: `${year}-${month}-${day}`, weekday: weekday!, timeZone };
}
