import { type Check, type Context, check, errorMessage, type Plugin, type PluginHost } from "../../kit.ts";
import { namedPaths } from "./named-paths.ts";

export interface CheckpointsSettings {
  /** How many of a session's turns that ran tools can be undone. Default 100. */
  turns?: number;
  /** A session's checkpoints are removed once it has run no tool for this long. Default 7. */
  days?: number;
  /** There are no checkpoints of a folder with more files and folders than this. Default 50,000. */
  maxFiles?: number;
  /** Nor of one whose files hold more than this. Default 500. */
  maxMb?: number;
}

export const checkpointsSettings: Check = check.object({
  turns: check.integer(1, 1000),
  days: check.custom("a number of days above 0", (value) => Number.isFinite(value) && (value as number) > 0),
  maxFiles: check.integer(1, 250_000),
  maxMb: check.integer(1),
});

const DAY_MS = 86_400_000;
const PRUNE_JOB = "belay:checkpoints.prune";

/** It only reads, but the turn waits in it for a background command, which may write. */
const WAITS_FOR_COMMAND = "process_output";

const rootOf = ({ userId, sessionId, parent }: Context) => ({ userId, sessionId: parent?.rootSessionId ?? sessionId });

/**
 * Records what each turn changes in the project, or else in the room, for `rewind({ files: true })` and `changes()`.
 *
 * @example
 * const plugins = [workspace({ workspace: "./desk", project: "." }), files(), checkpoints()];
 */
export function checkpoints(settings: CheckpointsSettings = {}): Plugin {
  check.settings("checkpoints", settings, checkpointsSettings);
  const { turns = 100, days = 7, maxFiles = 50_000, maxMb = 500 } = settings;
  const maxAgeMs = Math.ceil(days * DAY_MS);
  /** The calls that are in `onActing`, by their `ctx`. Once one is watched, this has what ends the watch. */
  const acting = new WeakMap<Context, (() => Promise<void>) | undefined>();
  /** The signal of each turn that has been noted. All the calls of a turn share it. */
  const noted = new WeakSet<AbortSignal>();
  let host: PluginHost;
  let loaded: ReturnType<typeof loadParts> | undefined;

  async function loadParts() {
    const [{ createRecorder }, { createHistory }] = await Promise.all([
      import("./recorder.ts"),
      import("./history.ts"),
    ]);
    const recorder = createRecorder(host, { turns, maxFiles, maxMb });
    return { recorder, history: createHistory(host, recorder) };
  }
  const parts = () => (loaded ??= loadParts());
  const prune = async (userId?: string) => (await import("./archive.ts")).pruneArchives(host, userId, maxAgeMs);

  async function noteTurn(ctx: Context): Promise<void> {
    if (noted.has(ctx.signal)) return;
    const { recorder } = await parts();
    const { isFirst } = await recorder.noteTurn(rootOf(ctx), { id: ctx.turnId, isChild: ctx.parent !== undefined });
    noted.add(ctx.signal);
    if (!isFirst) return;
    ctx.schedule({ name: PRUNE_JOB, key: "sessions", delayMs: maxAgeMs });
    // A short-lived process, such as belay chat, may never run the job.
    await prune(ctx.userId);
  }

  return {
    name: "checkpoints",
    start(started) {
      host = started;
    },
    middleware: [
      {
        async onActing(_, ctx, next) {
          if (host.replay) return next();
          await noteTurn(ctx);
          acting.set(ctx, undefined);
          try {
            return await next();
          } finally {
            const endWatch = acting.get(ctx);
            acting.delete(ctx);
            // The call has happened, so its result must reach the log whatever the store says here.
            await endWatch?.().catch((error) => {
              if (!ctx.signal.aborted) host.logger.warn(rootOf(ctx), `A checkpoint failed: ${errorMessage(error)}`);
            });
          }
        },
      },
    ],
    // This denies nothing. It is the one hook that sees the final call, and knows whether that only reads.
    async guard({ name, args, readOnly, external }, ctx) {
      const mayWrite = !external && (!readOnly || name === WAITS_FOR_COMMAND);
      if (!mayWrite || !acting.has(ctx) || acting.get(ctx)) return undefined;
      const call = { id: ctx.idempotencyKey, turnId: ctx.turnId, paths: namedPaths(name, args) };
      acting.set(ctx, await (await parts()).recorder.watch(rootOf(ctx), call));
      return undefined;
    },
    fileHistory: {
      changes: async (...args) => (await parts()).history.changes(...args),
      restore: async (...args) => (await parts()).history.restore(...args),
    },
    jobs: { [PRUNE_JOB]: ({ userId }) => prune(userId) },
    eraseSession: async (caller) => (await import("./archive.ts")).eraseArchive(host, caller),
  };
}
