import {
  type Check,
  type Context,
  check,
  MAX_DELAY_MS,
  type ModelSpec,
  type Plugin,
  type PluginHost,
} from "../../kit.ts";
import { memorySources } from "./context-sources.ts";
import { forgetTool } from "./forget.ts";
import { createMemoryJobs } from "./jobs.ts";
import { deleteOrigins, takeBackFacts } from "./origins.ts";
import { sessionTools } from "./session-tools.ts";
import { memoryTools } from "./tools.ts";

export interface MemorySettings {
  /** Extracts and merges facts. By default the agent's. */
  model?: ModelSpec;
  /** How long a session is idle before its facts are extracted. Default 5 minutes. */
  extractAfterMs?: number;
  /** The least time between two merges into a room's `MEMORY.md`. Default 30 minutes. */
  consolidateEveryMs?: number;
  /** For `MEMORY.md` and the unmerged notes together. Default 4,000. */
  maxTokens?: number;
}

const delay = check.integer(0, MAX_DELAY_MS);

export const memorySettings: Check = check.object({
  model: check.model,
  extractAfterMs: delay,
  consolidateEveryMs: delay,
  maxTokens: check.integer(20),
});

/**
 * Facts go to daily notes, which are merged into `MEMORY.md`; both reach the model as reference material.
 *
 * @example
 * const plugins = [workspace({ workspace: "./desk" }), memory({ maxTokens: 2000 })];
 */
export function memory(settings: MemorySettings = {}): Plugin {
  check.settings("memory", settings, memorySettings);
  const { model, extractAfterMs = 5 * 60_000, consolidateEveryMs = 30 * 60_000, maxTokens = 4000 } = settings;
  let started: PluginHost;
  const host = () => started;
  const memoryJob = createMemoryJobs(host, { model, consolidateEveryMs, maxTokens });

  // The job is stored in the turn's own commit, so a crash cannot leave a message with no job to read it.
  function scheduleJob(ctx: Context, name: keyof typeof jobs, delayMs: number): void {
    ctx.schedule({ name, key: ctx.parent?.rootSessionId ?? ctx.sessionId, delayMs });
  }
  const jobs = {
    "belay:memory.idle": memoryJob(extractAfterMs),
    "belay:memory.compacted": memoryJob(0, { midTurn: true }),
  };

  return {
    name: "memory",
    start(given) {
      started = given;
      // Fail at start if the model is unusable, not later in every job.
      if (model) given.resolveModel(model);
    },
    tools: [
      ...memoryTools(host, (ctx) =>
        scheduleJob(ctx, "belay:memory.idle", Math.min(extractAfterMs, consolidateEveryMs)),
      ),
      forgetTool(host),
      ...sessionTools(host),
    ],
    contextSources: memorySources(host, maxTokens),
    middleware: [
      {
        onStateReady(_, ctx) {
          if (!ctx.parent) scheduleJob(ctx, "belay:memory.idle", extractAfterMs);
        },
      },
    ],
    // Extraction reads the transcript, which compaction does not shorten. So the turn does not have to wait for it.
    beforeCompaction(_, ctx) {
      if (!ctx.parent) scheduleJob(ctx, "belay:memory.compacted", 0);
    },
    jobs,
    async beforeRewind(session, range) {
      if (started.replay || !(await takeBackFacts(started, session, range))) return;
      const { userId, sessionId: key } = session;
      await started.schedule({ name: "belay:memory.idle", userId, key, delayMs: extractAfterMs });
    },
    async eraseSession(caller) {
      const { deleteProgress } = await import("./extract.ts");
      await deleteProgress(started, caller);
      await deleteOrigins(started, caller);
    },
  };
}
