import { existsSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { withoutKeys } from "../../cli/config/model.ts";
import type { Model, ModelSpec } from "../../core/model.ts";
import type { Plugin, ReplayHost } from "../../core/plugin.ts";
import type { FileStore, Store } from "../../core/store.ts";
import type { Files, Workspace } from "../../core/workspace.ts";
import type { TurnHost } from "../../engine/run.ts";
import { describeSandbox } from "../../environments/index.ts";
import { checkHarnessOptions, defaultWorkspace, type HarnessOptions, pluginsOf } from "../../harness.ts";
import { fields } from "../../lib/check.ts";
import { acceptOptions, parts, reactChecks } from "../../react.ts";
import { definitionOf } from "../../runtime/api/options.ts";
import { bootAgent } from "../../runtime/boot.ts";
import { createCorrectionLog } from "../../runtime/corrections.ts";
import { realWorld, stderrLogger } from "../../runtime/world.ts";
import type { LogCursor } from "./log-cursor.ts";
import { createMcpStandIn, type McpStandIn } from "./mcp-stand-in.ts";

export interface ReplaySettings {
  harness: boolean;
  /** The real store's files, where rooms live with `filesystem: "store"`. They are only read. */
  files?: FileStore;
}

/** Today's agent, changed so that it calls no model, starts no server, and writes to no store or workspace. */
export interface ReplayAgent {
  cursor: LogCursor;
  host: TurnHost;
  notes: Set<string>;
  /** The names of the plugins that are Belay's own. */
  builtIn: ReadonlySet<string>;
  /**
   * Counts side calls: model calls such as `ctx.generate`, whose replies are not in the log. With `fails`, they throw.
   */
  sideCalls: { calls: number; fails: boolean };
  mcp: McpStandIn;
  close(): Promise<void>;
}

/** The reply to every side call. */
export const UNRECORDED = "(a reply that was not recorded)";

function readOnly<T extends Files>(files: T, sandbox: Workspace["sandbox"]): T {
  return new Proxy(files, {
    get(target, name: string) {
      const value: unknown = Reflect.get(target, name);
      if (name === "write" || name === "append" || name === "remove") return async () => {};
      if (name === "exec") return () => Promise.reject(new Error("A replay runs no command."));
      if (name === "sandboxed") return Boolean(sandbox) || value;
      if (name === "sandbox") return sandbox ?? value;
      if (name === "shared" || name === "own" || name === "project") return value && readOnly(value as Files, sandbox);
      return typeof value === "function" ? value.bind(target) : value;
    },
  });
}

/**
 * Removes a plugin's jobs, and makes its workspace read-only. No sandbox is started, but it is still reported,
 * since approvals depend on it.
 */
function withoutSideEffects(plugin: Plugin, sandbox: Workspace["sandbox"], replay: ReplayHost): Plugin {
  const start: Plugin["start"] = (host) => plugin.start?.({ ...host, replay });
  const workspace: Plugin["workspace"] = plugin.workspace && ((caller) => readOnly(plugin.workspace!(caller), sandbox));
  const replaced: Partial<Plugin> = { start, workspace, jobs: undefined };
  // Methods keep the plugin as their `this`, since it may be an instance of a class with private fields.
  return new Proxy({} as Plugin, {
    get(_, field: keyof Plugin) {
      if (Object.hasOwn(replaced, field)) return replaced[field];
      const value = plugin[field];
      return typeof value === "function" ? value.bind(plugin) : value;
    },
  });
}

function withStoredFiles(store: Store, files: FileStore | undefined): Store {
  if (!files) return store;
  return {
    ...store,
    files: { ...store.files, get: (...args) => files.get(...args), list: (...args) => files.list(...args) },
  };
}

export async function openReplayAgent(
  cursor: LogCursor,
  given: HarnessOptions,
  { harness, files }: ReplaySettings,
): Promise<ReplayAgent> {
  const options = withoutKeys(given) as HarnessOptions;
  await acceptOptions(harness ? checkHarnessOptions : fields(reactChecks, { required: ["model"] }), options);
  const { logger = stderrLogger(), workspace: folder = defaultWorkspace(options.name ?? "agent") } = options;
  const notes = new Set<string>();
  const sideCalls = { calls: 0, fails: false };
  const mcp = createMcpStandIn(cursor, notes);

  async function generate() {
    if (sideCalls.fails) throw new Error("this call failed when it was recorded");
    sideCalls.calls++;
    return { text: UNRECORDED };
  }
  const resolveModels = (spec: ModelSpec): Model[] =>
    parts
      .resolveModels((withoutKeys({ model: spec }) as { model: ModelSpec }).model)
      .map(({ id, contextWindow, maxOutputTokens, compactAtTokens }) => ({
        id,
        contextWindow,
        maxOutputTokens,
        compactAtTokens,
        generate,
      }));

  // An agent creates its workspace if it is missing. A replay must not, so it uses a temporary folder.
  const temporaryFolder = harness && !existsSync(folder) ? await mkdtemp(join(tmpdir(), "belay-replay-")) : undefined;
  async function removeTemporaryFolder() {
    if (temporaryFolder) await rm(temporaryFolder, { recursive: true, force: true });
  }
  const switchedOff = { telemetry: false, sandbox: false, schedules: [] as never[], retention: false } as const;
  const own = options.plugins ?? [];
  const plugins = (harness ? pluginsOf({ ...options, ...switchedOff, workspace: temporaryFolder ?? folder }) : own).map(
    (plugin) => withoutSideEffects(plugin, describeSandbox(options.sandbox), mcp.replay),
  );
  // The real store's file stays hidden from tools, as it was in the recording.
  const file = typeof options.store === "string" ? options.store : options.store?.file;
  const store = { ...withStoredFiles(await parts.openStore("memory", { logger }), files), file };
  const replayOptions = { ...options, plugins, logger, store, worker: false };
  const booted = await bootAgent(replayOptions, { ...parts, resolveModels }).catch(async (error) => {
    await removeTemporaryFolder();
    throw error;
  });

  return {
    cursor,
    notes,
    builtIn: new Set(plugins.map(({ name }) => name).filter((name) => !own.some((plugin) => plugin.name === name))),
    sideCalls,
    mcp,
    host: {
      agentName: cursor.header.agent,
      userId: cursor.header.userId || undefined,
      sessionId: cursor.header.sessionId,
      journal: cursor.journal,
      definition: definitionOf(replayOptions),
      services: {
        world: realWorld(),
        logger,
        resolveModels,
        workspace: (caller) => booted.workspace(caller),
        // The replay's own store is empty.
        credentials: ({ userId }) => booted.credentials({ userId }),
        callbackPath: () => Promise.reject(new Error("A replay runs no workflow's code.")),
        ...createCorrectionLog(logger),
      },
      signal: new AbortController().signal,
      readInbox: async () => {},
      watchInbox: () => () => {},
      shouldHandOver: () => false,
      idle: async () => false,
    },
    close: () => booted.close({ drainMs: 0 }).finally(removeTemporaryFolder),
  };
}
