import { BelayError, canonicalJson, digest, hasCode, type PluginHost } from "../../kit.ts";
import type { Schedule } from "./settings.ts";

/** The last tick that any process dealt with, and the last turn that the schedule started. */
interface LastRun {
  tick: number;
  sessionId: string;
  turnId: string;
}

const hashOf = (value: unknown) => digest(canonicalJson(value), 12);

/** The schedule's name, or one made from its content. Every process computes the same name. */
export const scheduleName = (schedule: Schedule): string => schedule.name ?? `schedule-${hashOf(schedule)}`;

async function isUnfinished(host: PluginHost, userId: string | undefined, last: LastRun): Promise<boolean> {
  try {
    const reply = await host.session({ userId, sessionId: last.sessionId }).peek(last.turnId);
    return reply === undefined || reply.status === "suspended";
  } catch (error) {
    if (!(error instanceof BelayError) || error.code === "store_unavailable" || error.code === "closed") throw error;
    // It failed, or its session was deleted.
    return false;
  }
}

/** Starts the turn of one tick, unless another process has, or the turn of the tick before is unfinished. */
export async function fire(host: PluginHost, schedule: Schedule, tick: number): Promise<void> {
  const { userId, input, extra } = schedule;
  const name = scheduleName(schedule);
  const scope = { agent: host.name, userId: userId ?? "", area: "schedules" };
  const path = `${hashOf(name)}.json`;
  const stored = await host.store.files.get(scope, path);
  const last: LastRun | undefined = stored && JSON.parse(new TextDecoder().decode(stored.data));
  if (last && last.tick >= tick) return;

  const time = new Date(tick).toISOString().replace(".000", "");
  let next: LastRun;
  if (last && (await isUnfinished(host, userId, last))) {
    const fields = { agent: host.name, schedule: name, tick: time, sessionId: last.sessionId, turnId: last.turnId };
    host.logger.warn(fields, "A tick was skipped, because the schedule's last turn is still running or waiting.");
    next = { ...last, tick };
  } else {
    // Processes that get here together send the same ids, and so start one turn.
    const requestId = `${name}-${time}`;
    const sessionId = schedule.sessionId ?? requestId;
    const { turnId } = await host.session({ userId, sessionId }).submit(input, { requestId, extra });
    next = { tick, sessionId, turnId };
  }
  const data = new TextEncoder().encode(JSON.stringify(next));
  // Only a skip is written with a version check. A started turn must be recorded even if another process just recorded
  // a skip.
  const wasSkipped = next.turnId === last?.turnId && next.sessionId === last.sessionId;
  const ifVersion = wasSkipped ? stored?.version : undefined;
  await host.store.files.put(scope, path, data, { ifVersion }).catch((error) => {
    if (!hasCode(error, "conflict")) throw error;
  });
}
