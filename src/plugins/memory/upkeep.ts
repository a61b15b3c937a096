import { type Job, type ModelSpec, modelLimits, type PluginHost, type Workspace } from "../../kit.ts";
import { extract } from "./extract.ts";
import { lastMergeIfWaiting, merge } from "./merge.ts";
import { MEMORY_FILE, roomOf } from "./notes.ts";
import type { Scribe } from "./scribe.ts";

/** How soon a job looks again at a session whose turn was still running. */
const RECHECK_MS = 500;

interface Settings {
  model: ModelSpec | undefined;
  consolidateEveryMs: number;
  maxTokens: number;
}

type Outcome = { againInMs: number } | undefined;

/**
 * Makes the job, keyed by session, that extracts facts once it has been idle for `idleMs` and then merges notes. With
 * `midTurn` it extracts beside a running turn; the merge still waits for the reply.
 */
export function createUpkeep(
  hostOf: () => PluginHost,
  { model, consolidateEveryMs, maxTokens }: Settings,
): (idleMs: number, options?: { midTurn: boolean }) => (job: Job) => Promise<Outcome> {
  const queues = new Map<string, Promise<unknown>>();

  /** Version checks keep a room whole across processes; within one, taking turns saves paying for a merge twice. */
  function inTurn<T>(roomId: string, work: () => Promise<T>): Promise<T> {
    const result = (queues.get(roomId) ?? Promise.resolve()).then(work, work);
    const forget = () => queues.get(roomId) === result && queues.delete(roomId);
    queues.set(roomId, result);
    result.then(forget, forget);
    return result;
  }

  function scribeFor({ userId, key: sessionId, signal }: Job, workspace: Workspace): Scribe {
    const host = hostOf();
    return {
      room: roomOf(workspace),
      // The agent's own model is not known here; should its window be smaller, it says so and the pieces shrink.
      ...modelLimits(model ? host.resolveModel(model) : []),
      ask: (request) => host.generate({ ...request, model, userId, sessionId, signal }),
    };
  }

  /** How long until the waiting notes may be merged, if any still wait. */
  async function mergeIfDue(job: Job, scribe: Scribe): Promise<number | undefined> {
    const last = await lastMergeIfWaiting(scribe.room);
    if (last === undefined) return undefined;
    const waitMs = Math.min(consolidateEveryMs, last + consolidateEveryMs - Date.now());
    if (waitMs > 0 && !job.forced) return waitMs;
    if (!(await merge(scribe, maxTokens))) {
      hostOf().logger.warn(
        { userId: job.userId },
        `The model's merge of ${MEMORY_FILE} was blank, cut short or a refusal. Nothing is lost; the notes wait for the next merge.`,
      );
    }
    return undefined;
  }

  return (idleMs, { midTurn } = { midTurn: false }) =>
    async (job) => {
      const host = hostOf();
      const caller = { userId: job.userId, sessionId: job.key };
      const session = await host.store.get({ agent: host.name, userId: job.userId ?? "", sessionId: job.key });
      const again = { againInMs: Math.max(RECHECK_MS, Math.min(idleMs, consolidateEveryMs)) };
      const isRunning = session?.state === "running";
      if (isRunning && !job.forced && !midTurn) return again;

      const workspace = host.workspace(caller);
      const scribe = scribeFor(job, workspace);
      return inTurn(workspace.id, async () => {
        job.signal.throwIfAborted();
        const untilIdle = session && !job.forced ? Math.min(idleMs, session.updatedAt + idleMs - Date.now()) : 0;
        if (session && untilIdle <= 0) await extract(host, caller, session.createdAt, scribe);
        if (isRunning && !job.forced) return again;
        const waits = [untilIdle, await mergeIfDue(job, scribe)].filter((ms): ms is number => (ms ?? 0) > 0);
        // A turn that is still running will say more, and has already placed its one order.
        if (isRunning) return again;
        return waits.length ? { againInMs: Math.ceil(Math.min(...waits)) } : undefined;
      });
    };
}
