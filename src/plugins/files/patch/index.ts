import { errorMessage, type Plugin, type PluginHost, type Subject, type Tool, type ToolContext } from "../../../kit.ts";
import { pathSubject, writeNeedsApproval } from "../places.ts";
import type { Committer } from "./commit.ts";

const JOB = "belay:files.patch";

const DESCRIPTION = `Add, change, move or delete several files in one patch, which lands whole or not at all:
*** Begin Patch
*** Add File: notes/new.txt
+each line of the new file
*** Update File: src/app.py
*** Move to: src/main.py
@@ def greet():
 a line that is kept
-a line to remove
+a line to add
*** Delete File: old.txt
*** End Patch
Move to is optional. Start each hunk with @@, and after it, if the lines occur twice, a line that is above them. Give about 3 kept lines around a change.`;

const parse = async (patch: string) => (await import("./parse.ts")).parsePatch(patch);

/** Each path that the patch writes, with the tool that would do the same to it. None if it will be refused as unreadable. */
async function writesOf(patch: string): Promise<{ path: string; tool: string; creating: boolean }[]> {
  const operations = await parse(patch).catch(() => []);
  return operations.flatMap((operation) => {
    const { kind, path } = operation;
    const moveTo = kind === "update" && operation.moveTo;
    const own = { path, tool: kind === "update" && !moveTo ? "edit_file" : "write_file", creating: kind === "add" };
    return moveTo ? [own, { path: moveTo, tool: "write_file", creating: true }] : [own];
  });
}

async function patchSubject(patch: string, ctx: ToolContext): Promise<Subject> {
  const sameAs: NonNullable<Subject["sameAs"]> = [];
  const aliases: string[] = [];
  for (const { path, tool, creating } of await writesOf(patch)) {
    const subject = await pathSubject(path, ctx, creating);
    sameAs.push({ tool, text: subject.texts[0]! });
    aliases.push(...(subject.aliases ?? []));
  }
  return { texts: sameAs.map(({ text }) => text), aliases, sameAs, paths: true };
}

async function plan(patch: string, ctx: ToolContext) {
  try {
    return await (await import("./plan.ts")).planPatch(await parse(patch), ctx);
  } catch (error) {
    throw new Error(`No file is changed. ${errorMessage(error)}`, { cause: error });
  }
}

/** The tool `apply_patch`, and the hooks of the plugin that it needs. */
export function createPatching(): { tool: Tool<{ patch: string }>; hooks: Omit<Plugin, "name"> } {
  let host: PluginHost;
  let loaded: Promise<Committer> | undefined;
  const committer = () => (loaded ??= import("./commit.ts").then((module) => module.createCommitter(host, JOB)));

  const tool: Tool<{ patch: string }> = {
    name: "apply_patch",
    description: DESCRIPTION,
    input: { type: "object", properties: { patch: { type: "string" } }, required: ["patch"] },
    strict: true,
    deferred: true,
    restrictedAs: ["write_file", "edit_file"],
    subject: ({ patch }, ctx) => patchSubject(patch, ctx),
    async approval({ patch }, ctx) {
      for (const { path, creating } of await writesOf(patch)) {
        if (await writeNeedsApproval(path, ctx, creating)) return true;
      }
      return false;
    },
    precheck: ({ patch }, ctx) => plan(patch, ctx),
    async reconcile(_, ctx) {
      const result = await (await committer()).reconcile(ctx);
      return result === undefined ? undefined : { result };
    },
    async run({ patch }, ctx) {
      const { settleSession, commit } = await committer();
      await settleSession(ctx);
      const planned = await plan(patch, ctx);
      ctx.signal.throwIfAborted();
      await commit(planned, ctx);
      return planned.summary;
    },
  };

  const hooks: Omit<Plugin, "name"> = {
    start(started) {
      host = started;
      loaded = undefined;
    },
    // A turn that was killed may never go on, so the next one takes back what it left of a patch.
    async prepare(ctx) {
      const lastReply = ctx.messages.findLast((message) => message.role === "assistant");
      if (!ctx.turnId || !lastReply?.toolCalls?.length) return undefined;
      await (await committer()).settleSession(ctx).catch((error) => {
        host.logger.warn({ sessionId: ctx.sessionId }, `A patch could not be taken back: ${errorMessage(error)}`);
      });
      return undefined;
    },
    jobs: { [JOB]: async (job) => (await committer()).settleAbandoned(job) },
    eraseSession: async (caller) => (await committer()).erase(caller),
  };
  return { tool, hooks };
}
