import { BelayError, check, clip, cronTicks, errorMessage, parseTime, type TurnOrder, today } from "../../kit.ts";

const DELAY = /^\+(\d{1,9}) ?([smhd])$/;
const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
/** How many of a cron's ticks are checked against `minIntervalMs`. */
const TICKS_CHECKED = 64;

export interface TimeRules {
  /** `null` is the process's. */
  timeZone: string | null;
  minIntervalMs: number;
  /** The order comes from a follow-up's turn. A chain of them repeats as a cron does, so it has the same limit. */
  isChained: boolean;
}

const refusal = (message: string) => new BelayError("invalid_input", message);

/** A time as the model reads it, such as `2030-01-31 09:00:00 (Asia/Shanghai)`. */
export function showTime(at: number, timeZone: string | null): string {
  // The `sv-SE` locale writes dates and times in ISO order.
  return `${new Date(at).toLocaleString("sv-SE", { timeZone: timeZone ?? undefined })} (${today(timeZone).timeZone})`;
}

function onceAt(given: string, { timeZone, minIntervalMs, isChained }: TimeRules): number {
  const now = Date.now();
  const [, amount, unit] = DELAY.exec(given.trim()) ?? [];
  const at = parseTime(unit ? now + Number(amount) * UNIT_MS[unit]! : given, timeZone);
  if (at < now) throw refusal(`The time ${given} has passed. It is now ${showTime(now, timeZone)}.`);
  if (isChained && at - now < minIntervalMs) {
    throw refusal(`A follow-up that another one orders must be at least ${minIntervalMs / 1000} s away.`);
  }
  return at;
}

function firstTick(cron: string, { timeZone, minIntervalMs }: TimeRules): number {
  const shown = `The cron ${JSON.stringify(clip(cron, 60))}`;
  let tickAfter: ReturnType<typeof cronTicks>;
  try {
    tickAfter = cronTicks(cron, timeZone);
  } catch (error) {
    throw refusal(`${shown} ${errorMessage(error)}`);
  }
  const first = tickAfter(Date.now());
  if (first === undefined) throw refusal(`${shown} names a time that never comes.`);
  for (let tick = first, count = 0; count < TICKS_CHECKED; count++) {
    const next = tickAfter(tick) ?? Infinity;
    if (next - tick < minIntervalMs) {
      throw refusal(`${shown} repeats too often. Its turns must be at least ${minIntervalMs / 1000} s apart.`);
    }
    if (next === Infinity) break;
    tick = next;
  }
  return first;
}

/** When a follow-up first runs, and how it repeats. Throws an error that tells the model what to change. */
export function whenOf(
  { at, cron }: { at?: string; cron?: string },
  rules: TimeRules,
): Pick<TurnOrder, "at" | "repeat"> {
  if (at && !cron) return { at: onceAt(at, rules) };
  if (at || !cron) throw refusal("Give either at, for one turn, or cron, for a turn that repeats.");
  // The process's zone is stored by name, since another process may compute the next tick.
  const timeZone = rules.timeZone ?? new Intl.DateTimeFormat().resolvedOptions().timeZone;
  const hasName = !check.timeZone(timeZone, []).length;
  return { at: firstTick(cron, rules), repeat: { cron, ...(hasName && { timeZone }) } };
}
