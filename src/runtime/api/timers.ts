import type { ScheduledTurn } from "../../core/agent.ts";
import type { Context } from "../../core/context.ts";
import { BelayError } from "../../core/errors.ts";
import type { TurnOrder } from "../../core/plugin.ts";
import type { SessionKey, Store } from "../../core/store.ts";
import { expecting, fields, text } from "../../lib/check.ts";
import { cronTicks, parseTime } from "../../lib/times.ts";
import { laterTurnSettings } from "../../session/control.ts";
import type { ItemOf } from "../../session/inbox.ts";
import { acceptInput } from "../../session/input.ts";
import { timersIn } from "../../session/timers.ts";
import { readInbox } from "../log/inbox.ts";
import { loadControl } from "../log/read.ts";
import { type EnqueueRequest, enqueue } from "./enqueue.ts";
import { type AgentScope, inSessionOrder, keyOf } from "./scope.ts";
import { assertValid } from "./validate.ts";

/** A session's timers are read whenever it has work, so their number and size are limited. */
const MAX_TIMERS = 1000;
const MAX_TIMER_CHARS = 8_000_000;

const checkOrder = fields(
  {
    turnId: expecting("1 to 64 letters, digits, _ or -", (id) => typeof id === "string" && /^[\w-]{1,64}$/.test(id)),
    repeat: fields({ cron: text, timeZone: text }, { required: ["cron"] }),
  },
  { required: ["turnId", "input", "at"], open: true },
);

async function readTimers(store: Store, key: SessionKey): Promise<ItemOf<"timer">[]> {
  return timersIn(await readInbox(store, key, { wholeTimers: true }));
}

function refuseOverLimits(timers: ItemOf<"timer">[]): void {
  const advice = "Cancel some with interrupt(turnId), or use another session.";
  if (timers.length > MAX_TIMERS) {
    throw new BelayError("invalid_input", `A session holds at most ${MAX_TIMERS} scheduled turns. ${advice}`);
  }
  if (JSON.stringify(timers).length > MAX_TIMER_CHARS) {
    const message = `A session's scheduled turns hold at most ${MAX_TIMER_CHARS} characters together. ${advice}`;
    throw new BelayError("invalid_input", message);
  }
}

/** Stores a scheduled turn, unless its id is known. Call it inside `inSessionOrder`. */
export async function addTimer(
  scope: AgentScope,
  key: SessionKey,
  timer: ItemOf<"timer">,
  options: Pick<EnqueueRequest, "untrusted" | "ifExists" | "saveFiles">,
): Promise<void> {
  const others = (await readTimers(scope.runtime.store, key)).filter(({ id }) => id !== timer.id);
  refuseOverLimits([...others, timer]);
  // A timer gets no claim, because a claim would stay in this process's memory until the timer fires.
  await enqueue(scope, { key, items: [timer], ...options });
}

export async function scheduledTurns(store: Store, key: SessionKey): Promise<ScheduledTurn[]> {
  return (await readTimers(store, key)).map(({ id, at, input, settings: { run }, repeat }) => ({
    turnId: id,
    at,
    input,
    ...(run && { run }),
    ...(repeat && { repeat }),
  }));
}

/** `PluginHost.scheduleTurn`. */
export async function scheduleTurn(scope: AgentScope, ctx: Context, order: TurnOrder): Promise<void> {
  assertValid(checkOrder, order, "order");
  const { turnId, repeat } = order;
  const at = parseTime(order.at);
  // A bad pattern or zone must fail here, and not when the timer fires.
  if (repeat) cronTicks(repeat.cron, repeat.timeZone)(at);
  const key = keyOf(scope, { userId: ctx.userId, sessionId: ctx.sessionId });
  const control = await loadControl(scope.runtime.store, key);
  if (control.turn?.id !== ctx.turnId || control.heritage) {
    throw new BelayError("conflict", "Only the current turn of a session that is not a child can schedule a turn.");
  }
  const { auth, ...inherited } = laterTurnSettings(control);
  // Roles and claims may have been taken away by the time it runs.
  const settings = { ...inherited, auth: auth && { roles: [], tenant: auth.tenant } };
  const input = acceptInput(order.input);
  const timer = { id: turnId, type: "timer", at, input, settings, repeat, orderedBy: ctx.turnId } as const;
  await inSessionOrder(scope, key, () => addTimer(scope, key, timer, { ifExists: true }));
}
