import {
  createKeyedQueue,
  type Job,
  type ModelSpec,
  modelLimits,
  type PluginHost,
  sessionTimeZone,
  today,
  type Workspace,
} from "../../kit.ts";
import { type Forgotten, readForgotten, removeLines } from "./forget.ts";
import type { MemoryModel } from "./memory-model.ts";
import { MEMORY_FILE, roomOf } from "./notes.ts";

/** How soon a job looks again at a session whose turn was still running. */
const RECHECK_MS = 500;

interface Settings {
  model: ModelSpec | undefined;
  consolidateEveryMs: number;
  maxTokens: number;
}

/** Thrown for a model's answer that may hold a text which was forgotten while the model worked. */
class OutdatedAnswer extends Error {}

type JobResult = { againInMs: number } | undefined;

/**
 * Returns a function that makes a job handler. The job's key is a session id. It extracts facts once that session has
 * been idle for `idleMs`, and then merges the notes. With `midTurn`, it extracts even while a turn runs, but the merge
 * still waits for the turn to end.
 */
export function createMemoryJobs(
  getHost: () => PluginHost,
  { model, consolidateEveryMs, maxTokens }: Settings,
): (idleMs: number, options?: { midTurn: boolean }) => (job: Job) => Promise<JobResult> {
  /** By room. Version checks already make parallel merges safe, but each would cost a model call. */
  const roomJobs = createKeyedQueue();

  function modelFor(
    { userId, key: sessionId, signal }: Job,
    workspace: Workspace,
    forgotten: Forgotten[],
  ): MemoryModel {
    const host = getHost();
    const room = roomOf(workspace);
    let zone: Promise<string | null> | undefined;
    async function readZone() {
      const { values } = await host.session({ userId, sessionId }).state();
      return (values[sessionTimeZone.name] as string | undefined) ?? null;
    }
    return {
      async today() {
        zone ??= readZone();
        return today(await zone);
      },
      reportCorrection: (kind, message) => host.reportCorrection({ kind, message, model }),
      room,
      forgotten,
      // The agent's own model is not known here; should its window be smaller, it says so and the pieces shrink.
      ...modelLimits(model ? host.resolveModel(model) : []),
      async generate(request) {
        const answer = await host.generate({ ...request, model, userId, sessionId, signal });
        if ((await readForgotten(room)).length > forgotten.length) throw new OutdatedAnswer();
        return answer;
      },
    };
  }

  /** Runs `work` so that it brings back nothing that is forgotten meanwhile, in this process or another. */
  async function withModel<T>(job: Job, workspace: Workspace, work: (model: MemoryModel) => Promise<T>): Promise<T> {
    const room = roomOf(workspace);
    for (;;) {
      const forgotten = await readForgotten(room);
      try {
        return await work(modelFor(job, workspace, forgotten));
      } catch (error) {
        if (!(error instanceof OutdatedAnswer)) throw error;
      } finally {
        const newlyForgotten = (await readForgotten(room)).slice(forgotten.length);
        if (newlyForgotten.length) await removeLines(room, newlyForgotten);
      }
    }
  }

  /** Merges the waiting notes if a merge is due. If it is too early, returns the milliseconds left. */
  async function mergeIfDue(job: Job, memoryModel: MemoryModel): Promise<number | undefined> {
    const { lastMergeIfWaiting, mergeNotes } = await import("./merge.ts");
    const last = await lastMergeIfWaiting(memoryModel.room);
    if (last === undefined) return undefined;
    const waitMs = Math.min(consolidateEveryMs, last + consolidateEveryMs - Date.now());
    if (waitMs > 0 && !job.forced) return waitMs;
    if (!(await mergeNotes(memoryModel, maxTokens))) {
      memoryModel.reportCorrection(
        "unusable_merge",
        `The model's merge of ${MEMORY_FILE} was blank, cut short or a refusal. Nothing is lost; the notes wait for the next merge. If this goes on, raise the model's maxOutputTokens, or set memory.model.`,
      );
    }
    return undefined;
  }

  return (idleMs, { midTurn } = { midTurn: false }) =>
    async (job) => {
      const host = getHost();
      const caller = { userId: job.userId, sessionId: job.key };
      const session = await host.store.get({ agent: host.name, userId: job.userId ?? "", sessionId: job.key });
      const runAgain = { againInMs: Math.max(RECHECK_MS, Math.min(idleMs, consolidateEveryMs)) };
      const isRunning = session?.state === "running";
      if (isRunning && !job.forced && !midTurn) return runAgain;

      const workspace = host.workspace(caller);
      async function extractAndMerge(memoryModel: MemoryModel): Promise<JobResult> {
        const { extractFacts } = await import("./extract.ts");
        job.signal.throwIfAborted();
        const untilIdle = session && !job.forced ? Math.min(idleMs, session.updatedAt + idleMs - Date.now()) : 0;
        if (session && untilIdle <= 0) await extractFacts(host, caller, session.createdAt, memoryModel);
        if (isRunning && !job.forced) return runAgain;
        const waits = [untilIdle, await mergeIfDue(job, memoryModel)].filter((ms): ms is number => (ms ?? 0) > 0);
        // A running turn will add messages and does not schedule the job again, so the job repeats itself.
        if (isRunning) return runAgain;
        return waits.length ? { againInMs: Math.ceil(Math.min(...waits)) } : undefined;
      }
      return roomJobs.run(workspace.id, () => withModel(job, workspace, extractAndMerge));
    };
}
