// Several files cannot be written in one step. So their old bytes go to the store first, and a patch that was cut short
// is taken back. The record is not kept in the room, where the model could forge one to write without approval.
import { createHash } from "node:crypto";
import {
  type Caller,
  type Context,
  digest,
  type Environment,
  errorMessage,
  type Job,
  type PluginHost,
  type ToolContext,
} from "../../../kit.ts";
import type { Change, Plan } from "./plan.ts";

const RECHECK_MS = 5000;

interface PatchRecord {
  /** The session that chooses the room and the project: for a child, its root. */
  rootSessionId?: string;
  summary: string;
  /** Empty once the patch has landed. `before` is in base64, and `after` is a hash. `null` stands for no file. */
  files: { inProject: boolean; path: string; before: string | null; after: string | null }[];
}

const hashOf = (bytes: Uint8Array | undefined) => (bytes ? createHash("sha256").update(bytes).digest("hex") : null);

async function applyChange({ files, path, after, version, movedFrom }: Change): Promise<void> {
  if (after) return files.write(path, after, { ifVersion: version, modeFrom: movedFrom });
  if ((await files.stat(path))?.version !== version) throw new Error(`${path} has been changed by someone else.`);
  await files.remove(path);
}

export type Committer = ReturnType<typeof createCommitter>;

/** `jobName` is the plugin's job that calls `settleAbandoned`. */
export function createCommitter(host: PluginHost, jobName: string) {
  const { name: agent, store } = host;
  /** The records of the patches that this process is writing. An interrupted turn does not wait for them. */
  const writing = new Set<string>();
  const scopeOf = ({ userId = "" }: Caller) => ({ agent, userId, area: "belay:patches" });
  const sessionFolder = ({ sessionId = "" }: Caller) => `${digest(sessionId)}/`;
  const turnFolder = (ctx: Context) => `${sessionFolder(ctx)}${digest(ctx.turnId)}/`;
  const pathOf = (ctx: ToolContext) => turnFolder(ctx) + digest(ctx.idempotencyKey);
  const save = (caller: Caller, path: string, record: PatchRecord) =>
    store.files.put(scopeOf(caller), path, Buffer.from(JSON.stringify(record)));

  async function load(caller: Caller, path: string): Promise<PatchRecord | undefined> {
    const stored = await store.files.get(scopeOf(caller), path);
    return stored && JSON.parse(Buffer.from(stored.data).toString());
  }

  /** Returns the summary if the whole patch is in the files. Otherwise takes back what is there of it. */
  async function settle(ctx: Caller & Pick<Context, "workspace">, recordPath: string): Promise<string | undefined> {
    const record = await load(ctx, recordPath);
    if (!record) return undefined;
    const { summary, files: entries } = record;
    const written: { files: Environment; path: string; before: string | null; ifVersion: string | null }[] = [];
    for (const { inProject, path, before, after } of entries) {
      const files = inProject ? ctx.workspace.project : ctx.workspace;
      if (!files) throw new Error("The patch was for a project, and this session has none.");
      // A file that someone else has changed since is left alone.
      const info = await files.stat(path);
      const bytes = info?.kind === "file" ? await files.readBytes(path) : undefined;
      if (hashOf(bytes) === after) written.push({ files, path, before, ifVersion: info?.version ?? null });
    }
    if (written.length === entries.length) {
      if (entries.length) await save(ctx, recordPath, { summary, files: [] });
      return summary;
    }
    for (const { files, path, before, ifVersion } of written.toReversed()) {
      await (before === null ? files.remove(path) : files.write(path, Buffer.from(before, "base64"), { ifVersion }));
    }
    await store.files.remove(scopeOf(ctx), recordPath);
    return undefined;
  }

  /** Settles the session's records, and removes those of other turns, which nothing will ask about again. */
  async function settleSession(ctx: Context): Promise<void> {
    for (const { path } of await store.files.list(scopeOf(ctx), sessionFolder(ctx))) {
      if (writing.has(path)) continue;
      await settle(ctx, path);
      if (!path.startsWith(turnFolder(ctx))) await store.files.remove(scopeOf(ctx), path);
    }
  }

  return {
    settleSession,
    /** For a session that does not run again, such as one whose direct call was killed. */
    async settleAbandoned({ userId, key: sessionId }: Job): Promise<{ againInMs: number } | undefined> {
      const caller = { userId, sessionId };
      for (const { path } of await store.files.list(scopeOf(caller), sessionFolder(caller))) {
        const record = await load(caller, path);
        if (!record?.files.length) continue;
        const { state } = await host.session(caller).status();
        if (state === "running" || writing.has(path)) return { againInMs: RECHECK_MS };
        const workspace = host.workspace({ userId, sessionId: record.rootSessionId ?? sessionId });
        await settle({ ...caller, workspace }, path);
      }
      return undefined;
    },

    /** After a crash in this call: its result, or `undefined` if none of the patch is in the files. */
    reconcile: (ctx: ToolContext) => settle(ctx, pathOf(ctx)),

    async commit({ changes, summary }: Plan, ctx: ToolContext): Promise<void> {
      // Deletions come last: they are the least likely to fail, and taking one back loses the file's mode.
      const ordered = [...changes.filter(({ after }) => after), ...changes.filter(({ after }) => !after)];
      const entries = ordered.map(({ files, path, before, after }) => ({
        inProject: files !== ctx.workspace,
        path,
        before: before ? Buffer.from(before).toString("base64") : null,
        after: hashOf(after),
      }));
      const recordPath = pathOf(ctx);
      writing.add(recordPath);
      try {
        await save(ctx, recordPath, { summary, files: entries, rootSessionId: ctx.parent?.rootSessionId });
        await host.schedule({ name: jobName, userId: ctx.userId, key: ctx.sessionId, delayMs: RECHECK_MS });
        try {
          for (const change of ordered) await applyChange(change);
        } catch (error) {
          if (await settle(ctx, recordPath)) return;
          throw new Error(`${errorMessage(error)}\nThe patch was taken back, so no file is changed.`, { cause: error });
        }
        // The files are written, so this must not fail the call. A record that stays whole is settled later.
        await save(ctx, recordPath, { summary, files: [] }).catch(() => {});
      } finally {
        writing.delete(recordPath);
      }
    },

    async erase(caller: Caller): Promise<void> {
      for (const { path } of await store.files.list(scopeOf(caller), sessionFolder(caller))) {
        await store.files.remove(scopeOf(caller), path);
      }
    },
  };
}
