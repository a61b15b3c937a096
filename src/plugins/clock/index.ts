import {
  type Awaitable,
  type Check,
  type Context,
  check,
  errorMessage,
  type Logger,
  type Plugin,
  sessionTimeZone,
  today,
} from "../../kit.ts";

export interface ClockSettings {
  /** An IANA name such as `Asia/Shanghai`, or a function that gives each caller's. By default the process's. */
  timeZone?: string | ((ctx: Context) => Awaitable<string | null | undefined>);
}

export const clockSettings: Check = check.object({
  timeZone: (value, path) => (typeof value === "function" ? [] : check.timeZone(value, path)),
});

/**
 * Tells the model the date, the weekday and the time zone. It is sent again only when one of them changes.
 *
 * @example
 * const plugins = [clock({ timeZone: (ctx) => ctx.extra.timeZone })];
 */
export function clock(settings: ClockSettings = {}): Plugin {
  check.settings("clock", settings, clockSettings);
  const { timeZone } = settings;
  let logger: Logger;

  async function zoneFor(ctx: Context): Promise<string | null> {
    if (typeof timeZone !== "function") return timeZone ?? null;
    try {
      const zone = (await timeZone(ctx)) ?? null;
      const [problem] = zone === null ? [] : check.timeZone(zone, []);
      if (problem) throw new Error(`its result ${problem.message}`);
      return zone;
    } catch (error) {
      logger.warn(
        { sessionId: ctx.sessionId },
        `clock.timeZone failed, so the process's is used: ${errorMessage(error)}`,
      );
      return null;
    }
  }

  function load(ctx: Context): string | undefined {
    // A turn with nothing to answer is refused, and the date alone must not count as something to answer.
    if (ctx.turnId && !ctx.messages.length) return undefined;
    const day = today(sessionTimeZone.get(ctx));
    return `Today is ${day.weekday}, ${day.date} (${day.timeZone}).`;
  }

  return {
    name: "clock",
    start(host) {
      logger = host.logger;
    },
    // Tools and background jobs read the zone from the session, even in a turn that asks no model.
    async prepare(ctx) {
      const zone = await zoneFor(ctx);
      if (sessionTimeZone.get(ctx) !== zone) sessionTimeZone.set(ctx, zone);
      return undefined;
    },
    contextSources: [{ name: "belay:clock", load }],
  };
}
