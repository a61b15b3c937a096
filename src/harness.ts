import type { AgentOptions, BelayAgent } from "./core/agent.ts";
import type { Plugin } from "./core/plugin.ts";
import { type WorkspaceSettings, workspace, workspaceChecks } from "./environments/index.ts";
import { type Check, fields, switchable } from "./lib/check.ts";
import { checkServersHaveCredentials } from "./lib/check-connections.ts";
import { hideFromGit } from "./lib/hide-from-git.ts";
import { askUser } from "./plugins/ask-user/index.ts";
import { type CheckpointsSettings, checkpoints, checkpointsSettings } from "./plugins/checkpoints/index.ts";
import { type ClockSettings, clock, clockSettings } from "./plugins/clock/index.ts";
import { type CodeModeSettings, codeMode, codeModeSettings } from "./plugins/code-mode/index.ts";
import { type CompactionSettings, compaction, compactionSettings } from "./plugins/compaction/index.ts";
import { type DeferredSettings, deferred, deferredSettings } from "./plugins/deferred/index.ts";
import { type EvictionSettings, eviction, evictionSettings } from "./plugins/eviction/index.ts";
import { type FilesSettings, files, filesSettings, readOnlyFiles } from "./plugins/files/index.ts";
import { type FollowUpsSettings, followUps, followUpsSettings } from "./plugins/follow-ups/index.ts";
import { instructions } from "./plugins/instructions/index.ts";
import { explainReferences } from "./plugins/instructions/references.ts";
import { knowledge } from "./plugins/knowledge/index.ts";
import { type McpSettings, mcp, mcpSettings } from "./plugins/mcp/index.ts";
import { type MemorySettings, memory, memorySettings } from "./plugins/memory/index.ts";
import { type OpenApiSettings, openApi, openApiSettings } from "./plugins/open-api/index.ts";
import { planMode } from "./plugins/plan-mode/index.ts";
import { type RedactSettings, redactPlugin, redactSettings } from "./plugins/redact/index.ts";
import { type ReflectionSettings, reflection, reflectionSettings } from "./plugins/reflection/index.ts";
import { type RetentionSettings, retention, retentionSettings } from "./plugins/retention/index.ts";
import { type Schedule, schedules, schedulesSettings } from "./plugins/schedules/index.ts";
import { type ShellSettings, shell, shellSettings } from "./plugins/shell/index.ts";
import { type SkillsSettings, skills, skillsSettings } from "./plugins/skills/index.ts";
import { type SubagentsSettings, subagents, subagentsSettings } from "./plugins/subagents/index.ts";
import { type TeamsSettings, teams, teamsSettings } from "./plugins/teams/index.ts";
import { type TelemetrySettings, telemetry, telemetrySettings } from "./plugins/telemetry/index.ts";
import { todos } from "./plugins/todos/index.ts";
import { toolFilter } from "./plugins/tool-filter/index.ts";
import { type WebSettings, web, webSettings } from "./plugins/web/index.ts";
import { acceptOptions, parts, reactChecks } from "./react.ts";
import { bootAgent } from "./runtime/boot.ts";

/** `false` removes a capability, and `true` turns it on with its default settings. */
export interface Capabilities {
  telemetry?: boolean | TelemetrySettings;
  clock?: boolean | ClockSettings;
  knowledge?: boolean;
  files?: boolean | FilesSettings;
  shell?: boolean | ShellSettings;
  web?: boolean | WebSettings;
  skills?: boolean | SkillsSettings;
  mcp?: boolean | McpSettings;
  /** Off by default. */
  openApi?: boolean | OpenApiSettings;
  memory?: boolean | MemorySettings;
  todos?: boolean;
  subagents?: boolean | SubagentsSettings;
  /** Off by default, as are the next three. */
  planMode?: boolean;
  teams?: boolean | TeamsSettings;
  askUser?: boolean;
  followUps?: boolean | FollowUpsSettings;
  /** Off by default. */
  codeMode?: boolean | CodeModeSettings;
  /** Off by default. */
  checkpoints?: boolean | CheckpointsSettings;
  reflection?: boolean | ReflectionSettings;
  eviction?: boolean | EvictionSettings;
  compaction?: boolean | CompactionSettings;
  deferred?: boolean | DeferredSettings;
  /** Off by default. */
  redact?: boolean | RedactSettings;
}

export interface HarnessOptions extends AgentOptions, Capabilities, Partial<WorkspaceSettings> {
  schedules?: Schedule[];
  retention?: RetentionSettings | false;
}

interface Capability {
  // biome-ignore lint/suspicious/noExplicitAny: each takes its own settings, which its check has passed
  create(settings: any): Plugin;
  check: Check;
  off?: true;
}

const noSettings = fields({});

/** Their order here is the order of their tools, their sections of the prompt, and their hooks. */
const CAPABILITIES: Record<keyof Capabilities, Capability> = {
  telemetry: { create: telemetry, check: telemetrySettings },
  clock: { create: clock, check: clockSettings },
  knowledge: { create: knowledge, check: noSettings },
  files: { create: files, check: filesSettings },
  shell: { create: shell, check: shellSettings },
  web: { create: web, check: webSettings },
  skills: { create: skills, check: skillsSettings },
  mcp: { create: mcp, check: mcpSettings },
  openApi: { create: openApi, check: openApiSettings, off: true },
  memory: { create: memory, check: memorySettings },
  todos: { create: todos, check: noSettings },
  subagents: { create: subagents, check: subagentsSettings },
  planMode: { create: planMode, check: noSettings, off: true },
  teams: { create: teams, check: teamsSettings, off: true },
  askUser: { create: askUser, check: noSettings, off: true },
  followUps: { create: followUps, check: followUpsSettings, off: true },
  codeMode: { create: codeMode, check: codeModeSettings, off: true },
  checkpoints: { create: checkpoints, check: checkpointsSettings, off: true },
  reflection: { create: reflection, check: reflectionSettings },
  eviction: { create: eviction, check: evictionSettings },
  compaction: { create: compaction, check: compactionSettings },
  deferred: { create: deferred, check: deferredSettings },
  redact: { create: redactPlugin, check: redactSettings, off: true },
};

const capabilities = Object.entries(CAPABILITIES) as [keyof Capabilities, Capability][];

/** The capabilities that these options leave on. */
export function activeCapabilities(options: Capabilities): (keyof Capabilities)[] {
  return capabilities.flatMap(([name, { off }]) => ((options[name] ?? !off) ? [name] : []));
}

const checkEachOption = fields(
  {
    ...reactChecks,
    ...workspaceChecks,
    ...Object.fromEntries(capabilities.map(([name, { check }]) => [name, switchable(check)])),
    schedules: schedulesSettings,
    retention: (value, path) => (value === false ? [] : retentionSettings(value, path)),
  },
  { required: ["model"] },
);

export const checkHarnessOptions: Check = (value, path) => [
  ...checkEachOption(value, path),
  ...checkServersHaveCredentials(value, path),
];

/** A harness's plugins, in order: the workspace, the user's own, then the built-ins. */
export function pluginsOf(options: HarnessOptions & Pick<WorkspaceSettings, "workspace">): Plugin[] {
  const { isolation, project, filesystem, sandbox, plugins: own = [] } = options;
  const active = activeCapabilities(options);
  const hasReferences =
    project !== undefined ||
    active.some((name) => ["clock", "memory", "compaction", "followUps"].includes(name)) ||
    [options, ...own].some(({ contextSources }) => contextSources?.length);
  const hasOwnWorkspace = own.some((plugin) => plugin.workspace);
  const builtIn = [
    instructions({ listKnowledge: !active.includes("knowledge"), folders: project !== undefined || hasOwnWorkspace }),
    ...(hasReferences ? [explainReferences()] : []),
    toolFilter(),
    // An evicted result must stay readable.
    ...(!active.includes("files") && active.includes("eviction") ? [readOnlyFiles()] : []),
    ...active.map((name) => CAPABILITIES[name].create(typeof options[name] === "object" ? options[name] : {})),
    ...(options.retention ? [retention(options.retention)] : []),
    ...(options.schedules?.length ? [schedules(options.schedules)] : []),
  ];
  // A user's plugin takes the place of the built-in of its name, and one that supplies a workspace replaces ours.
  const rooms = hasOwnWorkspace
    ? []
    : [workspace({ workspace: options.workspace, isolation, project, filesystem, sandbox })];
  return [...rooms, ...own, ...builtIn.filter(({ name }) => !own.some((plugin) => plugin.name === name))];
}

/** The default workspace folder. Characters of `name` that are unsafe in a folder's name are escaped. */
export function defaultWorkspace(name: string): string {
  return `.belay/workspaces/${name.toWellFormed().replace(/^\.|[^\p{L}\p{N}_. -]/gu, (mark) => `%${Buffer.from(mark).toString("hex")}`)}`;
}

/**
 * Creates an agent with the built-in capabilities, a workspace and a SQLite store. Rejects with `invalid_config`,
 * which lists every wrong option.
 *
 * @example
 * const agent = await createHarnessAgent({ model: "deepseek:deepseek-flash", instructions: "Be brief." });
 * const reply = await agent.call("Hello", { userId: "ana" });
 */
export function createHarnessAgent(options: HarnessOptions): Promise<BelayAgent> {
  return bootHarness(options, (plugins) => plugins);
}

/** As `createHarnessAgent`, for a front end that wraps the built-in plugins, or adds its own after them. */
export async function bootHarness(
  options: HarnessOptions,
  adaptPlugins: (plugins: Plugin[]) => Plugin[],
): Promise<BelayAgent> {
  await acceptOptions(checkHarnessOptions, options);
  const { name = "agent", store = ".belay/belay.db", workspace: folder = defaultWorkspace(name) } = options;
  const filled = { ...options, store, workspace: folder };
  for (const path of [store, folder]) if (typeof path === "string") hideFromGit(path);
  return bootAgent({ ...filled, plugins: adaptPlugins(pluginsOf(filled)) }, parts);
}
