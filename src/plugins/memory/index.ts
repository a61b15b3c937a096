import {
  type Check,
  type Context,
  check,
  MAX_DELAY_MS,
  type ModelSpec,
  type Plugin,
  type PluginHost,
} from "../../kit.ts";
import { forgetProgress } from "./extract.ts";
import { memorySources } from "./recall.ts";
import { sessionTools } from "./session-tools.ts";
import { memoryTools } from "./tools.ts";
import { createUpkeep } from "./upkeep.ts";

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

/** Facts go to daily notes, which are merged into `MEMORY.md`; both reach the model as reference material. */
export function memory(settings: MemorySettings = {}): Plugin {
  check.settings("memory", settings, memorySettings);
  const { model, extractAfterMs = 5 * 60_000, consolidateEveryMs = 30 * 60_000, maxTokens = 4000 } = settings;
  let started: PluginHost;
  const host = () => started;
  const upkeep = createUpkeep(host, { model, consolidateEveryMs, maxTokens });

  // An order rides the turn's own commit, so no crash comes between a message and the promise to read it.
  function order(ctx: Context, name: keyof typeof jobs, delayMs: number): void {
    ctx.schedule({ name, key: ctx.parent?.rootSessionId ?? ctx.sessionId, delayMs });
  }
  const jobs = { "belay:memory.idle": upkeep(extractAfterMs), "belay:memory.compacted": upkeep(0, { midTurn: true }) };

  return {
    name: "memory",
    start(given) {
      started = given;
      // A model that cannot be used stops the boot, rather than every job after it.
      if (model) given.resolveModel(model);
    },
    tools: [
      ...memoryTools((ctx) => order(ctx, "belay:memory.idle", Math.min(extractAfterMs, consolidateEveryMs))),
      ...sessionTools(host),
    ],
    contextSources: memorySources(host, maxTokens),
    middleware: [
      {
        onStateReady(_, ctx) {
          if (!ctx.parent) order(ctx, "belay:memory.idle", extractAfterMs);
        },
      },
    ],
    // Facts are read from the transcript, where compaction drops nothing, so they are taken at once and the turn need not wait.
    beforeCompaction(_, ctx) {
      if (!ctx.parent) order(ctx, "belay:memory.compacted", 0);
    },
    jobs,
    eraseSession: (caller) => forgetProgress(started, caller),
  };
}
