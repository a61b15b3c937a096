import { setTimeout as sleep } from "node:timers/promises";
import type { LRUCache } from "lru-cache";
import type { BelayAgent, Session } from "../../core/agent.ts";
import { BelayError, type ErrorCode } from "../../core/errors.ts";
import { noUsage } from "../../core/usage.ts";
import { fromErrorInfo } from "../../http/errors.ts";
import { id } from "../../lib/check.ts";
import { createTurnBuffer, type TurnBuffer } from "../turn-buffer.ts";
import { isStop, type TurnEvent, type TurnStop } from "../turn-events.ts";
import type { Turn, TurnRunner } from "../turn-runner.ts";
import type { TurnCommand } from "../turn-source.ts";
import { seqBeforeTurn } from "../turn-start.ts";
import { idsOf, replyOf, type TaskRecord, taskIdOf } from "./task.ts";

export interface Running {
  record: TaskRecord;
  events: AsyncIterable<TurnEvent>;
}

/** One caller's tasks. */
export interface Tasks {
  /** Starts a task, or continues `task`. */
  run(command: TurnCommand, task?: TaskRecord): Promise<Running>;
  get(taskId: string): Promise<TaskRecord | undefined>;
  /** The events of a task that has not stopped. */
  watch(task: TaskRecord): Promise<AsyncIterable<TurnEvent>>;
  cancel(task: TaskRecord): Promise<TaskRecord>;
  list(sessionId: string | undefined): AsyncIterable<TaskRecord>;
}

/** Without a context, a list covers this many of the most recent sessions. */
const LISTED_SESSIONS = 50;
const CANCEL_WAIT_MS = 10_000;
const SERVER_ERROR_CODES: ErrorCode[] = ["closed", "store_error", "store_unavailable"];

const recordOf = (command: TurnCommand, turnId: string, task?: TaskRecord): TaskRecord => ({
  sessionId: command.sessionId,
  turnId: task?.turnId ?? turnId,
  input: task?.input ?? command.input,
  at: Date.now(),
});

function cancelled(task: TaskRecord): TaskRecord {
  const { sessionId, turnId } = task;
  const reply = { status: "interrupted" as const, text: "", usage: noUsage, pending: [], sessionId, turnId };
  return { ...task, stop: { type: "reply", reply, usage: noUsage }, at: Date.now() };
}

/** A session's tasks, oldest first. Only the last turn can be resumed, so one record at a time is held. */
async function* recordsIn(session: Session, after = 0): AsyncGenerator<TaskRecord> {
  let record: TaskRecord | undefined;
  for await (const event of session.events({ after, follow: false })) {
    const { turnId } = event;
    if (event.type === "agent_start") {
      const isResumed = record?.turnId === turnId;
      if (record && !isResumed) yield record;
      const input = isResumed ? record!.input : (event.input ?? []);
      record = { sessionId: session.sessionId, turnId, input, at: record?.at ?? 0 };
    }
    if (!record) continue;
    record.at = event.at ?? record.at;
    if (record.turnId !== turnId) continue;
    if (event.type === "agent_result") record.stop = { type: "reply", reply: event.reply, usage: event.reply.usage };
    if (event.type === "agent_end" && event.error) record.stop = { type: "failure", error: fromErrorInfo(event.error) };
  }
  if (record) yield record;
}

async function findRecord(session: Session, turnId: string): Promise<TaskRecord | undefined> {
  for await (const record of recordsIn(session, await seqBeforeTurn(session, turnId))) {
    if (record.turnId === turnId) return record;
  }
  return undefined;
}

/** A Belay agent's tasks are its turns, read from the log, so they outlive this process and any node serves them. */
export function loggedTasks(agent: BelayAgent, runner: TurnRunner): Tasks {
  const sessionOf = (sessionId: string): Session => runner.session(sessionId)!;

  /** How the turn stopped. Unlike the log, this also sees queued turns, and answers that no worker has read yet. */
  async function peek({ sessionId, turnId }: Pick<TaskRecord, "sessionId" | "turnId">): Promise<TurnStop | undefined> {
    try {
      const reply = await sessionOf(sessionId).peek(turnId);
      return reply && { type: "reply", reply, usage: reply.usage };
    } catch (error) {
      if (!(error instanceof BelayError) || SERVER_ERROR_CODES.includes(error.code)) throw error;
      return { type: "failure", error: fromErrorInfo(error) };
    }
  }

  return {
    async run(command, task) {
      const turn = await runner.start(command);
      return { record: recordOf(command, turn.turnId, task), events: turn.events };
    },
    async get(taskId) {
      const ids = idsOf(taskId);
      if (!ids || id(ids.sessionId, []).length) return undefined;
      const stop = await peek(ids);
      const logged = await findRecord(sessionOf(ids.sessionId), ids.turnId);
      if (!logged && stop?.type === "failure" && stop.error.code === "not_found") return undefined;
      return { input: [], at: Date.now(), ...ids, ...logged, stop };
    },
    watch: async ({ sessionId, turnId }) => (await runner.start({ sessionId, input: [], watch: { turnId } })).events,
    async cancel(task) {
      const session = sessionOf(task.sessionId);
      await session.interrupt(task.turnId);
      // A queued turn is recorded as interrupted only when its time comes, but it will never run.
      if ((await session.status()).turnId !== task.turnId && !(await peek(task))) return cancelled(task);
      // The turn's worker may be on another node, or down. After the time limit, return the task as it is.
      let waited = 0;
      for (let pause = 5; ; pause = Math.min(pause * 2, 250)) {
        const now = { ...task, stop: await peek(task), at: Date.now() };
        if ((now.stop && replyOf(now)?.status !== "suspended") || waited > CANCEL_WAIT_MS) return now;
        await sleep(pause);
        waited += pause;
      }
    },
    async *list(only) {
      const sessions = only
        ? [{ sessionId: only }]
        : await agent.sessions({ userId: runner.userId, limit: LISTED_SESSIONS });
      for (const { sessionId } of sessions) yield* recordsIn(sessionOf(sessionId));
    },
  };
}

export interface OwnedTask {
  userId: string | undefined;
  record: TaskRecord;
}

export interface TaskMemory {
  stopped: LRUCache<string, OwnedTask>;
  running: Map<string, OwnedTask & { turn: Turn; watchers: Set<TurnBuffer> }>;
}

/** The tasks of an agent that is not Belay's are kept in memory. The oldest are dropped. */
export function inMemoryTasks({ stopped, running }: TaskMemory, runner: TurnRunner): Tasks {
  const { userId } = runner;
  const keyOf = (taskId: string): string => JSON.stringify([userId ?? null, taskId]);
  const keyFor = (record: TaskRecord): string => keyOf(taskIdOf(record));
  const get = (key: string): TaskRecord | undefined => (running.get(key) ?? stopped.peek(key))?.record;

  async function watch(task: TaskRecord): Promise<TurnBuffer> {
    const buffer = createTurnBuffer();
    const stop = get(keyFor(task))?.stop;
    if (stop) buffer.push(stop);
    else running.get(keyFor(task))?.watchers.add(buffer);
    return buffer;
  }

  return {
    async run(command, task) {
      const watchers = new Set<TurnBuffer>();
      const broadcast = (event: TurnEvent): void => {
        for (const watcher of watchers) watcher.push(event);
      };
      const started: Promise<Running> = runner
        .start(command, {
          onEvent: broadcast,
          async onStop(stop) {
            const { record } = await started;
            running.delete(keyFor(record));
            stopped.set(keyFor(record), { userId, record: { ...record, stop, at: Date.now() } });
            broadcast(stop);
          },
        })
        .then((turn) => {
          const record = recordOf(command, turn.turnId, task);
          running.set(keyFor(record), { userId, record, turn, watchers });
          return { record, events: turn.events };
        });
      return started;
    },
    get: async (taskId) => get(keyOf(taskId)),
    watch,
    async cancel(task) {
      const key = keyFor(task);
      const turn = running.get(key)?.turn;
      if (turn) {
        const events = await watch(task);
        turn.interrupt();
        for await (const event of events) if (isStop(event)) break;
      } else {
        stopped.set(key, { userId, record: cancelled(task) });
      }
      return get(key) ?? task;
    },
    async *list(sessionId) {
      const own = [...[...stopped.values()].reverse(), ...running.values()].filter((entry) => entry.userId === userId);
      const latest = new Map(own.map(({ record }) => [taskIdOf(record), record]));
      yield* [...latest.values()].filter((record) => !sessionId || record.sessionId === sessionId);
    },
  };
}
