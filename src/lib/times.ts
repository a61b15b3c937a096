import { createRequire } from "node:module";
import type { Cron } from "croner";
import { BelayError, messageOf } from "../core/errors.ts";
import { clip } from "./text.ts";

/** Loads `croner` on first use. It uses `require` because options are checked synchronously. */
const croner = (): { Cron: typeof Cron } => createRequire(import.meta.url)("croner");

const ISO_TIME = /^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d)(:\d\d)?(\.\d+)? ?(Z|[+-]\d\d(?::?\d\d)?)?$/i;
/** 1973. A smaller number is nearly always seconds or a delay, and would pass for a time long ago. */
const MIN_TIME_MS = 1e11;
const MAX_TIME_MS = Date.UTC(3000, 0, 1);

function timeError(given: unknown, problem: string): BelayError {
  const shown = typeof given === "string" ? JSON.stringify(clip(given, 60)) : clip(String(given), 60);
  return new BelayError("invalid_input", `The time ${shown} ${problem}.`);
}

function parseIsoTime(given: string, timeZone: string | null | undefined): number {
  const [, day, minute, second = ":00", fraction = "", offset] = ISO_TIME.exec(given.trim()) ?? [];
  if (!day) throw timeError(given, "must be an ISO date and time, such as 2030-01-31T09:00:00+08:00");
  const local = `${day}T${minute}${second}`;
  // `Date` reads 30 February as a day in March.
  if (!new Date(`${local}Z`).toJSON()?.startsWith(local)) throw timeError(given, "is not in the calendar");
  if (offset) return Date.parse(local + fraction + (offset.length === 3 ? `${offset}:00` : offset.toUpperCase()));
  if (timeZone === undefined) throw timeError(given, "has no time zone. End it with Z, or an offset such as +08:00");
  return new (croner().Cron)(local, { timezone: timeZone ?? undefined }).getOnce()!.getTime();
}

/**
 * Milliseconds since 1970, from a `Date`, ISO text or such a number. Text with no offset is read in `timeZone`, where
 * `null` is the process's, and is refused without one. Throws `invalid_input`, which names the cause.
 *
 * @example
 * const at = parseTime("2030-01-31T09:00", "Asia/Shanghai");
 */
export function parseTime(given: unknown, timeZone?: string | null): number {
  if (typeof given === "number" && given !== 0 && given < MIN_TIME_MS) {
    throw timeError(given, "must be milliseconds since 1970, not seconds or a delay");
  }
  const time = typeof given === "string" ? parseIsoTime(given, timeZone) : given;
  const ms = time instanceof Date ? time.getTime() : time;
  if (typeof ms !== "number" || Number.isNaN(ms)) {
    throw timeError(given, "must be a valid Date, ISO text, or milliseconds since 1970");
  }
  if (ms >= MAX_TIME_MS) throw timeError(given, "must be before the year 3000");
  return Math.ceil(ms);
}

/**
 * Returns a function that gives a cron pattern's first tick after a time, if there is one. The zone is by default the
 * process's. Throws `invalid_input`, whose message is a phrase that can follow the pattern's name.
 *
 * @example
 * const next = cronTicks("0 9 * * 1-5", "Asia/Shanghai")(Date.now());
 */
export function cronTicks(cron: string, timeZone?: string | null): (after: number) => number | undefined {
  try {
    const pattern = new (croner().Cron)(cron, { timezone: timeZone ?? undefined, sloppyRanges: true });
    return (after) => pattern.nextRun(new Date(after))?.getTime();
  } catch (cause) {
    const why = messageOf(cause).replace(/^Cron\w*: /, "");
    throw new BelayError("invalid_input", `must be a cron pattern such as "0 9 * * 1-5": ${why}`, { cause });
  }
}
