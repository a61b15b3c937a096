import { existsSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { withoutKeys } from "../../cli/config/model.ts";
import type { Model, ModelSpec } from "../../core/model.ts";
import type { Plugin, ReplayHost } from "../../core/plugin.ts";
import type { FileStore, Store } from "../../core/store.ts";
import type { Files } from "../../core/workspace.ts";
import type { TurnHost } from "../../engine/run.ts";
import { checkHarnessOptions, defaultWorkspace, type HarnessOptions, pluginsOf } from "../../harness.ts";
import { fields } from "../../lib/check.ts";
import { acceptOptions, parts, reactChecks } from "../../react.ts";
import { definitionOf } from "../../runtime/api/options.ts";
import { bootAgent } from "../../runtime/boot.ts";
import { realWorld, stderrLogger } from "../../runtime/world.ts";
import type { Tape } from "./log-cursor.ts";
import { recordedServers } from "./mcp-stand-in.ts";

export interface Circumstances {
  harness: boolean;
  /** The real store's, where rooms live with `filesystem: "store"`. They are only read. */
  files?: FileStore;
}

/** Today's agent, with nothing in it that reaches a model, a server, the store or the disk. */
export interface Stage {
  tape: Tape;
  host: TurnHost;
  notes: Set<string>;
  /** Plain model calls such as `ctx.generate`, whose replies are not in the log. */
  aside: { calls: number; fails: boolean };
  /** Whether the tool is an MCP server's, which is known by little more than its name. */
  isRemote(tool: string): boolean;
  close(): Promise<void>;
}

/** The reply to every plain model call. */
export const UNRECORDED = "(a reply that was not recorded)";

function readOnly<T extends Files>(files: T, sandboxed: boolean): T {
  return new Proxy(files, {
    get(target, name: string) {
      const value: unknown = Reflect.get(target, name);
      if (name === "write" || name === "append" || name === "remove") return async () => {};
      if (name === "exec") return () => Promise.reject(new Error("A replay runs no command."));
      if (name === "sandboxed") return sandboxed || value;
      if (name === "shared" || name === "own" || name === "project")
        return value && readOnly(value as Files, sandboxed);
      return typeof value === "function" ? value.bind(target) : value;
    },
  });
}

/** The sandbox is not started, but what needs approval depends on there being one. */
function harmless(plugin: Plugin, sandboxed: boolean, replay: ReplayHost): Plugin {
  const start: Plugin["start"] = (host) => plugin.start?.({ ...host, replay });
  const workspace: Plugin["workspace"] =
    plugin.workspace && ((caller) => readOnly(plugin.workspace!(caller), sandboxed));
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

function withRooms(store: Store, files: FileStore | undefined): Store {
  if (!files) return store;
  return {
    ...store,
    files: { ...store.files, get: (...args) => files.get(...args), list: (...args) => files.list(...args) },
  };
}

export async function openStage(tape: Tape, given: HarnessOptions, { harness, files }: Circumstances): Promise<Stage> {
  const options = withoutKeys(given) as HarnessOptions;
  await acceptOptions(harness ? checkHarnessOptions : fields(reactChecks, { required: ["model"] }), options);
  const { logger = stderrLogger(), workspace: folder = defaultWorkspace(options.name ?? "agent") } = options;
  const notes = new Set<string>();
  const aside = { calls: 0, fails: false };
  const servers = recordedServers(tape, notes);

  async function generate() {
    if (aside.fails) throw new Error("this call failed when it was recorded");
    aside.calls++;
    return { text: UNRECORDED };
  }
  const resolveModels = (spec: ModelSpec): Model[] =>
    parts
      .resolveModels((withoutKeys({ model: spec }) as { model: ModelSpec }).model)
      .map(({ id, contextWindow, maxOutputTokens }) => ({ id, contextWindow, maxOutputTokens, generate }));

  // A workspace is made when it is missing, and a replay makes nothing.
  const empty = harness && !existsSync(folder) ? await mkdtemp(join(tmpdir(), "belay-replay-")) : undefined;
  const tidy = async () => void (empty && (await rm(empty, { recursive: true, force: true })));
  const idle = { telemetry: false, sandbox: false, schedules: [] as never[], retention: false } as const;
  const own = options.plugins ?? [];
  const plugins = (harness ? pluginsOf({ ...options, ...idle, workspace: empty ?? folder }) : own).map((plugin) =>
    harmless(plugin, Boolean(options.sandbox), servers.replay),
  );
  // The real store's file stays hidden from tools, as it was in the recording.
  const file = typeof options.store === "string" ? options.store : options.store?.file;
  const store = { ...withRooms(await parts.openStore("memory", { logger }), files), file };
  const staged = { ...options, plugins, logger, store, worker: false };
  const agent = await bootAgent(staged, { ...parts, resolveModels }).catch(async (error) => {
    await tidy();
    throw error;
  });

  return {
    tape,
    notes,
    aside,
    isRemote: servers.isRemote,
    host: {
      userId: tape.header.userId || undefined,
      sessionId: tape.header.sessionId,
      journal: tape.journal,
      definition: definitionOf(staged),
      services: { world: realWorld(), logger, resolveModels, workspace: (caller) => agent.workspace(caller) },
      signal: new AbortController().signal,
      readInbox: async () => {},
      shouldHandOver: () => false,
      idle: async () => false,
    },
    close: () => agent.close({ drainMs: 0 }).finally(tidy),
  };
}
