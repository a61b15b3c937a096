import type { Caller, Context } from "./context.ts";
import type { AgentEvent, BusEvent, Reply } from "./event.ts";
import type { Awaitable, Json } from "./json.ts";
import type { Logger } from "./logger.ts";
import type { Input, Message } from "./message.ts";
import type { ModelRequest, ModelSpec } from "./model.ts";
import type { Answer, InputRequest, Permissions } from "./permissions.ts";
import type { ContextSource, Middleware, Plugin } from "./plugin.ts";
import type { Infer, Schema } from "./schema.ts";
import type { SessionStateName, Store } from "./store.ts";
import type { ExternalTool, Tool } from "./tool.ts";
import type { Usage } from "./usage.ts";
import type { Workspace } from "./workspace.ts";

/** Per turn, subagents included. Tokens are input plus output; time spent waiting for a person does not count. */
export interface Budget {
  tokens?: number;
  costUsd?: number;
  ms?: number;
}

export interface RetrySettings {
  /** Per model, the first included. */
  attempts: number;
  baseDelayMs: number;
  idleTimeoutMs: number;
}

/** The options that `agent.with()` can replace. An object is merged over the agent's. */
export interface VariantOptions {
  model?: ModelSpec | ((ctx: Context) => Awaitable<ModelSpec>);
  instructions?: string;
  tools?: Tool[];
  middleware?: Middleware[];
  contextSources?: ContextSource[];
  locals?: (ctx: Context) => unknown;
  permissions?: Permissions;
  maxIters?: number;
  budget?: Budget;
  retry?: Partial<RetrySettings>;
}

export interface AgentOptions extends VariantOptions {
  model: NonNullable<VariantOptions["model"]>;
  name?: string;
  plugins?: Plugin[];
  /** `"memory"`, a SQLite path, a `postgres://` URL, or a `Store`, which stays yours to close. */
  store?: string | Store;
  leaseMs?: number;
  /** `false` runs no submitted turn; `"own"` runs only those submitted through this object, and their children. */
  worker?: boolean | "own";
  concurrency?: number;
  /** By default warnings and errors go to standard error. */
  logger?: Logger;
}

interface TurnOptions<S extends Schema | undefined> {
  output?: S;
  extra?: unknown;
  instructions?: string;
  tools?: ExternalTool[];
}

export interface SessionIds extends Caller {
  /** The caller is a remote user. From then on the session gets no shell on the host. */
  untrusted?: boolean;
}

export interface CallOptions<S extends Schema | undefined = Schema | undefined> extends SessionIds, TurnOptions<S> {
  signal?: AbortSignal;
  locals?: unknown;
  /** Continues a suspended turn. Any input with it is read as steering. */
  answers?: Record<string, Answer>;
}

export interface SubmitOptions extends TurnOptions<Schema | undefined> {
  requestId?: string;
}

export type OutputOf<S> = S extends Schema ? Infer<S> : undefined;

/** Whatever takes an agent takes any of these. */
export interface Agent {
  readonly name: string;
  call(input: Input, options?: CallOptions): Promise<Reply<unknown>>;
  /** A failed turn is reported in `agent_end`. Leaving the loop early interrupts the turn. */
  streamEvents(input: Input, options?: CallOptions): AsyncIterable<AgentEvent>;
  observe(input: Input, options?: SessionIds): Promise<void>;
  close(options?: { drainMs?: number }): Promise<void>;
}

export interface SessionStatus {
  state: SessionStateName;
  /** Turns that wait their turn. */
  queued: number;
  /** The whole session's, background work included. */
  usage: Usage;
  /** The last commit; 0 if there is none. */
  seq: number;
  /** The current turn, or the last. */
  turnId?: string;
}

export interface SessionSnapshot {
  state: SessionStateName;
  /** The transcript. */
  messages: Message[];
  values: Record<string, Json>;
  pending: InputRequest[];
  /** `events({ after: seq })` goes on from exactly here. */
  seq: number;
}

export interface PastRequest extends ModelRequest {
  model: string;
  /** A middleware changed it before the model saw it. */
  rewritten: boolean;
}

export interface Session {
  readonly userId: string | undefined;
  readonly sessionId: string;
  submit(input: Input, options?: SubmitOptions): Promise<{ turnId: string }>;
  /** Rejects if the turn failed, and with `not_found` if there is no such turn. */
  wait(turnId: string, options?: { signal?: AbortSignal }): Promise<Reply<unknown>>;
  /** As `wait`, but `undefined` while the turn is queued or running. */
  peek(turnId: string): Promise<Reply<unknown> | undefined>;
  steer(input: Input): Promise<void>;
  /** Stops the current turn, or the named one, which may still be queued. */
  interrupt(turnId?: string): Promise<void>;
  resume(): Promise<{ turnId: string }>;
  pending(): Promise<InputRequest[]>;
  respond(id: string, answer: Answer): Promise<void>;
  /** Past events, then live ones until `signal` or the session is deleted; with `follow: false`, past events alone. */
  events(options?: { after?: number; signal?: AbortSignal; follow?: boolean }): AsyncIterable<AgentEvent>;
  transcript(): Promise<Message[]>;
  /** The transcript and what is pending, as of one commit. */
  snapshot(): Promise<SessionSnapshot>;
  status(): Promise<SessionStatus>;
  state(): Promise<{ messages: Message[]; values: Record<string, Json> }>;
  /** The request that was answered in commit `seq`, the one that holds its `model_call_end`. */
  request(seq: number): Promise<PastRequest>;
  compact(): Promise<void>;
  setPlanMode(on: boolean): Promise<void>;
  export(): AsyncIterable<string>;
  fork(options: { sessionId?: string; atTurn?: string }): Promise<Session>;
  /** Its children's sessions go with it. */
  delete(): Promise<void>;
}

export interface SessionInfo {
  sessionId: string;
  /** The start of its first message. */
  title: string;
  state: SessionStateName;
  /** How many requests wait for an answer. */
  pending: number;
  /** Milliseconds since 1970. */
  createdAt: number;
  updatedAt: number;
}

export interface SessionQuery {
  userId?: string;
  /** Default 50, at most 1,000. */
  limit?: number;
  /** The last session of the page before, or a time. */
  before?: number | string | Pick<SessionInfo, "sessionId" | "updatedAt">;
  /** Only sessions that wait for an answer. */
  waiting?: boolean;
}

export interface SearchHit {
  sessionId: string;
  seq: number;
  at: number;
  role: Message["role"];
  /** The speaker, or for a result the tool. */
  name?: string;
  /** The words around the match. */
  text: string;
}

export interface Bill {
  total: number;
  items: { source: string; tokens: number }[];
  model: string;
  contextWindow: number;
}

/** What a plugin can ask of its agent, and a program of a `BelayAgent`. */
export interface Sessions {
  readonly name: string;
  session(ids?: SessionIds): Session;
  /** One user's sessions, newest first, without children's. */
  sessions(query?: SessionQuery): Promise<SessionInfo[]>;
  /** Messages of one user's sessions that hold the query's words, newest first. */
  search(query: string, options?: { userId?: string; limit?: number }): Promise<SearchHit[]>;
  subscribe(listener: (event: BusEvent) => void): () => void;
  /** Throws `invalid_config` unless a plugin supplies a workspace. */
  workspace(caller?: Caller): Workspace;
}

export interface BelayAgent extends Agent, Sessions, AsyncDisposable {
  /** The names of its plugins, the built-in capabilities among them. */
  readonly plugins: readonly string[];
  call<S extends Schema | undefined = undefined>(input: Input, options?: CallOptions<S>): Promise<Reply<OutputOf<S>>>;
  with(options: VariantOptions): BelayAgent;
  /** All or nothing. Without ids, the session keeps those it was exported with. */
  import(lines: string | Iterable<string> | AsyncIterable<string>, ids?: Caller): Promise<Session>;
  inspect(caller?: Caller): Promise<Bill>;
  /** Runs all outstanding background work now. */
  maintain(): Promise<void>;
  /** Deletes a user's sessions, files, memory and background work. */
  eraseUser(userId: string): Promise<void>;
  /** Whether it can take work: not closing, and its store answers. */
  ready(): Promise<boolean>;
}

export function isBelayAgent(agent: Agent): agent is BelayAgent {
  return "session" in agent && "sessions" in agent;
}
