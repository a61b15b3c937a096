import { setMaxListeners } from "node:events";
import { check, errorMessage, hasCode, type Plugin, type PluginHost } from "../../kit.ts";
import { fire, nameOf } from "./fire.ts";
import { type Schedule, schedulesSettings, ticksOf } from "./settings.ts";

export { type Schedule, schedulesSettings };

/** Timers stand still while a machine sleeps and ignore changes of its clock, so a long wait is made of short ones. */
const LONGEST_NAP_MS = 30_000;
const RETRY_MS = 2000;

async function until(time: number, signal: AbortSignal): Promise<void> {
  while (!signal.aborted && Date.now() < time) {
    await new Promise<void>((resolve) => {
      const wake = () => {
        clearTimeout(timer);
        signal.removeEventListener("abort", wake);
        resolve();
      };
      const timer = setTimeout(wake, Math.min(time - Date.now(), LONGEST_NAP_MS)).unref();
      signal.addEventListener("abort", wake);
    });
  }
}

async function keep(host: PluginHost, schedule: Schedule, signal: AbortSignal): Promise<void> {
  const tickAfter = ticksOf(schedule);

  /** A tick outlasts a store that is away, until the next one is due. */
  async function attempt(tick: number): Promise<void> {
    try {
      await fire(host, schedule, tick);
    } catch (error) {
      if (hasCode(error, "closed")) return;
      if (hasCode(error, "store_unavailable") && Date.now() + RETRY_MS < (tickAfter(tick) ?? Infinity)) {
        await until(Date.now() + RETRY_MS, signal);
        return signal.aborted ? undefined : attempt(tick);
      }
      const fields = { agent: host.name, schedule: nameOf(schedule), error: errorMessage(error) };
      host.logger.error(fields, "A schedule could not start its turn.");
    }
  }

  // Each tick is counted from the present, so those that passed while the process was down or busy are not made up.
  for (let tick = tickAfter(Date.now()); tick !== undefined; tick = tickAfter(Math.max(tick, Date.now()))) {
    await until(tick, signal);
    if (signal.aborted) return;
    await attempt(tick);
  }
}

/** Starts turns by the clock, once per tick however many processes share the store. */
export function schedules(list: Schedule[]): Plugin {
  check.settings("schedules", list, schedulesSettings);
  let stop = async () => {};

  return {
    name: "schedules",
    start(host) {
      if (!host.worker) return;
      const stopping = new AbortController();
      setMaxListeners(0, stopping.signal);
      const kept = list.map((schedule) => keep(host, schedule, stopping.signal));
      stop = async () => {
        stopping.abort();
        await Promise.all(kept);
      };
    },
    stop: () => stop(),
  };
}
