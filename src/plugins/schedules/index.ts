import { setMaxListeners } from "node:events";
import { check, cronTicks, errorMessage, hasCode, type Plugin, type PluginHost } from "../../kit.ts";
import { fire, scheduleName } from "./fire.ts";
import { type Schedule, schedulesSettings } from "./settings.ts";

export { type Schedule, schedulesSettings };

/** Timers pause while a machine sleeps, and ignore changes of its clock. So a long wait is split into short ones. */
const MAX_SLEEP_MS = 30_000;
const RETRY_MS = 2000;

async function sleepUntil(time: number, signal: AbortSignal): Promise<void> {
  while (!signal.aborted && Date.now() < time) {
    await new Promise<void>((resolve) => {
      const wake = () => {
        clearTimeout(timer);
        signal.removeEventListener("abort", wake);
        resolve();
      };
      const timer = setTimeout(wake, Math.min(time - Date.now(), MAX_SLEEP_MS)).unref();
      signal.addEventListener("abort", wake);
    });
  }
}

async function runSchedule(host: PluginHost, schedule: Schedule, signal: AbortSignal): Promise<void> {
  const tickAfter = cronTicks(schedule.cron, schedule.timezone);

  /** If the store is unavailable, tries again until the next tick is due. */
  async function fireWithRetry(tick: number): Promise<void> {
    try {
      await fire(host, schedule, tick);
    } catch (error) {
      if (hasCode(error, "closed")) return;
      if (hasCode(error, "store_unavailable") && Date.now() + RETRY_MS < (tickAfter(tick) ?? Infinity)) {
        await sleepUntil(Date.now() + RETRY_MS, signal);
        return signal.aborted ? undefined : fireWithRetry(tick);
      }
      const fields = { agent: host.name, schedule: scheduleName(schedule), error: errorMessage(error) };
      host.logger.error(fields, "A schedule could not start its turn.");
    }
  }

  // The next tick is computed from the present time, so ticks missed while the process was down or busy are skipped.
  for (let tick = tickAfter(Date.now()); tick !== undefined; tick = tickAfter(Math.max(tick, Date.now()))) {
    await sleepUntil(tick, signal);
    if (signal.aborted) return;
    await fireWithRetry(tick);
  }
}

/**
 * Starts turns by the clock, once per tick however many processes share the store.
 *
 * @example
 * const plugins = [schedules([{ cron: "0 9 * * *", input: "Report the arrivals." }])];
 */
export function schedules(list: Schedule[]): Plugin {
  check.settings("schedules", list, schedulesSettings);
  let stop = async () => {};

  return {
    name: "schedules",
    start(host) {
      if (!host.worker) return;
      const stopping = new AbortController();
      setMaxListeners(0, stopping.signal);
      const running = list.map((schedule) => runSchedule(host, schedule, stopping.signal));
      stop = async () => {
        stopping.abort();
        await Promise.all(running);
      };
    },
    stop: () => stop(),
  };
}
