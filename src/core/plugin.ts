import type { Auth } from "./auth.ts";
import type { Caller, Context, Delegation, GenerateRequest, JobOrder, ToolContext } from "./context.ts";
import type { Reply } from "./event.ts";
import type { FileHistory, TurnRange } from "./file-history.ts";
import type { Indexes } from "./indexes.ts";
import type { Awaitable, Json, JsonSchema } from "./json.ts";
import type { Logger } from "./logger.ts";
import type { AssistantMessage, Content, Input, InputMessage, Message, ToolCall } from "./message.ts";
import type { Model, ModelRequest, ModelSpec, ToolSpec } from "./model.ts";
import type { Repeat, Sessions } from "./session.ts";
import type { Store } from "./store.ts";
import type { Tool, ToolResult } from "./tool.ts";
import type { Workspace } from "./workspace.ts";

/** A hook calls `next` or answers by itself. `next()` with no value passes on the one it was given. */
type Around<In, Out, Ctx = Context> = (value: In, ctx: Ctx, next: (value?: In) => Promise<Out>) => Awaitable<Out>;

export interface ReasoningStep {
  /** 1 for the turn's first model call. */
  iter: number;
  /** The context. Passing other messages on changes this request alone, and not the history. */
  messages: Message[];
}

/** Who sent a message, and to which session. */
export interface InputCaller {
  userId: string | undefined;
  sessionId: string;
  auth: Auth;
}

export interface Middleware {
  /** Every message that a caller sends, before anything is stored. Return it, changed or not, or throw to refuse it. */
  onInput?(message: InputMessage & { content: Content }, caller: InputCaller): Awaitable<InputMessage>;
  /** Every assistant message, before anyone sees it, so replies do not stream. A throw fails the turn. */
  onOutput?(message: AssistantMessage, ctx: Context): Awaitable<AssistantMessage>;
  /** Every result of a tool or a workflow's step, before `onActing` and eviction. A throw withholds it. */
  onToolResult?(result: ToolResult, ctx: ToolContext): Awaitable<ToolResult>;
  /** How long each of the three hooks above may take before it counts as a refusal. Default 10,000. */
  guardrailTimeoutMs?: number;
  /** Around a turn, with the input as the caller gave it; and again, with `[]`, each time that turn goes on. */
  onAgent?: Around<Input, Reply<unknown>>;
  /** Says that `onAgent` never changes or refuses input, so that of a turn which is stopped early can skip it. */
  passesInput?: boolean;
  onReasoning?: Around<ReasoningStep, Message>;
  onModelCall?: Around<ModelRequest, Message>;
  /** If the call has to wait for a person or a child, `next` throws, and the hook runs again with the outcome. */
  onActing?: Around<ToolCall, ToolResult, ToolContext>;
  onSystemPrompt?(prompt: string, ctx: Context): Awaitable<string>;
  onStateReady?(state: { messages: Message[]; values: Record<string, Json> }, ctx: Context): Awaitable<void>;
}

/** Reference material: shown to the model as a user-role message when its text is new or has changed. */
export interface ContextSource {
  name: string;
  load(ctx: Context, part?: string): Awaitable<string | null | undefined>;
  /** Names pieces that are each loaded, cut and sent on their own, so that a new one does not send the others again. */
  parts?(ctx: Context): string[];
  every?: "turn" | "step";
  /** Default 4,000. */
  maxTokens?: number;
}

/** What a plugin adds to one turn, or changes in it. */
export interface Contribution {
  /** Follow the instructions in the system prompt, in the order of the plugins. `source` names the line of the bill. */
  sections?: {
    source: string;
    text: string;
    /** A tool without which the section is left out. */
    requires?: string;
  }[];
  /** Keep a tool's `input` the same object from turn to turn, and its schema is prepared only once. */
  tools?: Tool[];
  /** A tool exists only if every plugin's filter keeps it. */
  filterTools?(name: string): boolean;
  /** These three replace the agent's. */
  instructions?: string;
  model?: ModelSpec;
  maxIters?: number;
}

export interface Toolset {
  /** Every tool that exists in this turn, each with its plugin's name, or `"tools"` for the agent's own. */
  tools: { tool: Tool; source: string }[];
  /** Whether the filters would keep a tool of this name. */
  allows(name: string): boolean;
  describe(tool: Tool): Promise<ToolSpec>;
}

/** The moment before a model call. */
export interface Step {
  /** `"overflow"`: the provider has just refused this context as too long. `"asked"`: `session.compact()`. */
  readonly reason: "step" | "overflow" | "asked";
  /** Frozen, and the same objects from step to step. Those with `reference` are reference material. */
  readonly messages: readonly Message[];
  /** The user's messages of the current turn, steering included, among `messages`. */
  readonly task: readonly Message[];
  /** The next request's size, corrected by the provider's last report. */
  readonly tokens: number;
  /** The share of `tokens` that is the system prompt and tools. */
  readonly fixedTokens: number;
  readonly contextWindow: number;
  readonly maxOutputTokens: number | undefined;
  /** The model's own `compactAtTokens`. */
  readonly compactAtTokens?: number;
  /** Appends reference material under the plugin's name. */
  note(text: string): void;
  /**
   * Starts a new epoch whose context is `messages`. A summary should be a user message with a `reference`. Context
   * sources are dropped from the list and put back at their latest, and each plugin's `afterCompaction` is added.
   */
  compact(messages: Message[]): Promise<void>;
  /** Makes the next model call the last one, with no tools. The turn then ends as `stuck`. */
  giveUp(): void;
}

export interface Job {
  userId: string | undefined;
  key: string;
  /** Aborted when the agent closes or another process has taken the job over. */
  signal: AbortSignal;
  /** `agent.maintain()` asked: ignore throttles. */
  forced: boolean;
}

/** A later turn that a plugin orders. */
export interface TurnOrder {
  /** 1 to 64 letters, digits, `_` or `-`. An order whose id the session has seen is ignored. */
  turnId: string;
  input: Input;
  /** Milliseconds since 1970. */
  at: number;
  /** Each later turn's id is `turnId`, a dot, and its time. Cancelling the next one ends them all. */
  repeat?: Repeat;
}

/** What a plugin uses in a replay, in place of the servers that it would reach. */
export interface ReplayHost {
  /** The recorded tools whose names start with one of `prefixes`. Their calls get the recorded results. */
  recordedTools(prefixes: string[]): Tool[];
  /** Adds a line to the replay's report. */
  note(text: string): void;
}

/** What a plugin gets in `start`. */
export interface PluginHost extends Sessions {
  /** Set when the agent only replays a recording. The plugin must then start no process and reach no server. */
  readonly replay?: ReplayHost;
  readonly logger: Logger;
  /** For data that belongs to no single session. `store.files` keeps documents, with a version check. */
  readonly store: Store;
  /** Ranked search of the plugin's own documents, of a list, and of sessions. */
  readonly indexes: Indexes;
  /** Whether this process runs turns and jobs that other processes submitted. */
  readonly worker: boolean;
  /** Throws `invalid_config` if `spec` names no usable model. */
  resolveModel(spec: ModelSpec): Model[];
  /** A model call with no tools. Its tokens count toward the session, if that exists. */
  generate(request: GenerateRequest & Caller & { signal?: AbortSignal }): Promise<string>;
  /**
   * Logs and counts a mistake of a model that the plugin put right or refused. `kind` is one of a few fixed names, and
   * `message` must not quote the conversation. `model` is by default the agent's.
   */
  reportCorrection(correction: { kind: string; message: string; model?: ModelSpec }): void;
  /** Stores a job now. In a turn, use `ctx.schedule`. */
  schedule(order: JobOrder & { userId?: string }): Promise<void>;
  /** Stores a scheduled turn of the session of `ctx`. It will have the `extra` and permissions of the turn of `ctx`. */
  scheduleTurn(ctx: Context, order: TurnOrder): Promise<void>;
  /** Runs every plugin's `eraseSession`, for a plugin that removes a session from the store itself. */
  eraseSession(caller: Caller & { sessionId: string }): Promise<void>;
}

/** What a workflow asks for with `flow.agent`. */
export interface ChildRequest {
  task: string;
  id?: string;
  output?: JsonSchema;
}

/**
 * Adds tools, hooks, context sources or jobs to an agent. See `docs/plugins.md`.
 *
 * @example
 * const curfew: Plugin = { name: "curfew", guard: (call) => (call.readOnly ? undefined : "it is night") };
 * await createHarnessAgent({ model, plugins: [curfew] });
 */
export interface Plugin {
  name: string;
  tools?: Tool[];
  middleware?: Middleware[];
  contextSources?: ContextSource[];
  /** Plugins start in order and stop in reverse. */
  start?(host: PluginHost): Awaitable<void>;
  stop?(): Awaitable<void>;
  /** Each time a turn starts or goes on, and for `inspect`. A throw fails the turn. */
  prepare?(ctx: Context): Awaitable<Contribution | undefined>;
  /** After the filters: tools to add, and names to leave out of the request. A hidden tool can still be called. */
  arrangeTools?(toolset: Toolset, ctx: Context): Awaitable<{ add?: Tool[]; hide?: string[] } | undefined>;
  /** A reason to deny the call. It holds in every mode, whatever the rules allow. */
  guard?(call: ToolCall & { readOnly: boolean; external: boolean }, ctx: ToolContext): Awaitable<string | undefined>;
  /**
   * Starts the child of a `flow.agent`, with `ctx.children.start`. For an agent that runs elsewhere, it returns a function
   * that gives the answer, and that is run as a write. The first plugin that has this hook is used.
   */
  startChild?(request: ChildRequest, ctx: ToolContext): Awaitable<Delegation | (() => Promise<unknown>)>;
  beforeStep?(step: Step, ctx: Context): Awaitable<void>;
  /** Before `dropped` leaves the context. A throw is logged, and compaction goes on. */
  beforeCompaction?(dropped: readonly Message[], ctx: Context): Awaitable<void>;
  /** What the model must still know after compaction. */
  afterCompaction?(ctx: Context): Awaitable<string | undefined>;
  /** Names of session values that children take from their parent, and follow when they change. */
  inherits?: string[];
  /**
   * Durable background work, run by one process at a time and at least once. A job that throws is tried again later;
   * one that returns `againInMs` is due again then.
   */
  jobs?: Record<string, (job: Job) => Promise<{ againInMs: number } | undefined>>;
  /** Runs first in `agent.maintain()`, so the jobs that it stores run in the same call. */
  maintain?(): Awaitable<void>;
  /** Supplies `ctx.workspace`. For a child, `sessionId` is its root's. It must do no I/O until it is used. */
  workspace?(caller: Caller): Workspace;
  /** Says that the plugin's `read_file` reads `uploads/`, so the model is shown only the start of an attached file. */
  readsUploads?: boolean;
  /** Supplies `session.changes()` and `rewind({ files: true })`. The first plugin that has it is used. */
  fileHistory?: FileHistory;
  /**
   * Takes back what the plugin has kept of turns that are about to be rewound. A throw fails the rewind. The session's
   * lease is held meanwhile, so this may read the session, but must not wait for a change to it. With `files`, their
   * files are restored next.
   */
  beforeRewind?(session: Caller & { sessionId: string }, range: TurnRange & { files: boolean }): Awaitable<void>;
  /** Removes what the plugin keeps of a user outside the store. */
  eraseUser?(userId: string): Awaitable<void>;
  /** Removes what the plugin keeps of a deleted session. */
  eraseSession?(caller: Caller & { sessionId: string }): Awaitable<void>;
}
