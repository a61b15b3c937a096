import type { RoleHolder } from "./auth.ts";
import type { Caller, Context } from "./context.ts";
import type { CredentialSettings, Credentials, SignInResult } from "./credentials.ts";
import type { EmbeddingSpec } from "./embedding.ts";
import type { AgentEvent, Reply } from "./event.ts";
import type { Awaitable } from "./json.ts";
import type { Logger } from "./logger.ts";
import type { Input, InputWithFiles } from "./message.ts";
import type { CorrectionCount, ModelSpec } from "./model.ts";
import type { NotifyTarget, UndeliveredMessage, UndeliveredQuery } from "./outbox.ts";
import type { Answer, PendingApproval, Permissions } from "./permissions.ts";
import type { ContextSource, Middleware, Plugin } from "./plugin.ts";
import type { Quotas } from "./quota.ts";
import type { Infer, Schema } from "./schema.ts";
import type { Session, SessionIds, Sessions, TurnOptions } from "./session.ts";
import type { UsageQuery, UsageRow } from "./spend.ts";
import type { Store } from "./store.ts";
import type { Tool } from "./tool.ts";

export type * from "./session.ts";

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
  /** Turns of one `userId` at once in this process. By default seven eighths of `concurrency`, rounded up. */
  concurrencyPerUser?: number;
  /** With an embedding model, the searches of knowledge, memory, sessions and tools also go by meaning. */
  embedding?: EmbeddingSpec;
  /** What each user and each tenant may spend in a day or a month, on all nodes together. */
  quota?: Quotas;
  /** Webhooks that are told when a turn waits or ends. */
  notify?: NotifyTarget[];
  /** Turns on an encrypted store of each user's secrets. */
  credentials?: CredentialSettings;
  /** By default warnings and errors go to standard error. */
  logger?: Logger;
}

export interface CallOptions<S extends Schema | undefined = Schema | undefined> extends SessionIds, TurnOptions<S> {
  signal?: AbortSignal;
  locals?: unknown;
  /** Continues a suspended turn. Any input with it is read as steering. */
  answers?: Record<string, Answer>;
}

export type OutputOf<S> = S extends Schema ? Infer<S> : undefined;

/** Anything that can take a turn: a Belay agent, a remote agent or a person. Hubs, servers and `asTool` accept any. */
export interface Agent {
  readonly name: string;
  /**
   * Runs one turn in this process, and gives its reply.
   *
   * @example
   * const reply = await agent.call("Hello", { userId: "ana" });
   */
  call(input: Input, options?: CallOptions): Promise<Reply<unknown>>;
  /**
   * Runs one turn, and gives its events as they happen. A failure is reported in `agent_end`. Leaving the loop early
   * interrupts the turn.
   *
   * @example
   * for await (const event of agent.streamEvents("Hello")) console.log(event.type);
   */
  streamEvents(input: Input, options?: CallOptions): AsyncIterable<AgentEvent>;
  /**
   * Adds input to a session's history, without running a turn.
   *
   * @example
   * await agent.observe("The ship has left.", { sessionId: "s1" });
   */
  observe(input: Input, options?: SessionIds): Promise<void>;
  /**
   * Stops taking work, gives running turns up to `drainMs`, then stops the plugins and closes the store.
   *
   * @example
   * await agent.close({ drainMs: 5000 });
   */
  close(options?: { drainMs?: number }): Promise<void>;
}

export interface Bill {
  total: number;
  items: { source: string; tokens: number }[];
  model: string;
  contextWindow: number;
}

export interface BelayAgent extends Agent, Sessions, AsyncDisposable {
  /** The names of its plugins, the built-in capabilities among them. */
  readonly plugins: readonly string[];
  /** Whether it has the option `credentials`. */
  readonly keepsCredentials?: boolean;
  /**
   * Runs one turn in this process, and gives its reply. With an `output` schema, `reply.output` has that type.
   *
   * @example
   * const { output } = await agent.call("Where is MV Aurora?", { output: z.object({ port: z.string() }) });
   */
  call<S extends Schema | undefined = undefined>(
    input: InputWithFiles,
    options?: CallOptions<S>,
  ): Promise<Reply<OutputOf<S>>>;
  /**
   * Runs one turn, and gives its events as they happen. Leaving the loop early interrupts the turn.
   *
   * @example
   * for await (const event of agent.streamEvents("Hello")) console.log(event.type);
   */
  streamEvents(input: InputWithFiles, options?: CallOptions): AsyncIterable<AgentEvent>;
  /**
   * Adds input to a session's history, without running a turn.
   *
   * @example
   * await agent.observe("The ship has left.", { sessionId: "s1" });
   */
  observe(input: InputWithFiles, options?: SessionIds): Promise<void>;
  /**
   * The same agent, with the same sessions and store, and some options replaced.
   *
   * @example
   * await agent.with({ maxIters: 5 }).call("Be quick.");
   */
  with(options: VariantOptions): BelayAgent;
  /**
   * Makes a session from the lines of an export, whole or not at all. Without `ids`, it keeps the exported ones.
   *
   * @example
   * const copy = await agent.import(session.export(), { sessionId: "copy" });
   */
  import(lines: string | Iterable<string> | AsyncIterable<string>, ids?: Caller): Promise<Session>;
  /**
   * The bill of the caller's next request: its tokens, by where they come from. No model is called.
   *
   * @example
   * const { total, items } = await agent.inspect({ userId: "ana" });
   */
  inspect(caller?: Caller & Pick<SessionIds, "auth">): Promise<Bill>;
  /**
   * The requests, of every user, whose `by` these roles meet. With a `tenant`, only that tenant's. The sessions that
   * changed last come first. With `session`, only that one's.
   *
   * @example
   * for (const { userId, sessionId, request } of await agent.approvals({ roles: ["manager"] })) show(request);
   */
  approvals(holder: RoleHolder, session?: Caller & { sessionId: string }): Promise<PendingApproval[]>;
  /**
   * Runs every stored job now, whether or not it is due, deletes the records that are past their retention, and
   * encrypts every credential under the first key.
   *
   * @example
   * await agent.maintain();
   */
  maintain(): Promise<void>;
  /**
   * Deletes a user's sessions, files, memory, credentials, jobs and unsent notices, and takes their id off the usage.
   *
   * @example
   * await agent.eraseUser("ana");
   */
  eraseUser(userId: string): Promise<void>;
  /**
   * A user's secrets. Its methods fail with `invalid_config` unless the option `credentials` is set.
   *
   * @example
   * await agent.credentials({ userId: "ana" }).set("crm", token);
   */
  credentials(caller?: { userId?: string }): Credentials;
  /**
   * Does what `GET /v1/oauth/callback` does, for a program that has its own server. It gives `undefined` if the `state`
   * is not this agent's, and fails with `not_found` if it has been used or has lapsed.
   *
   * @example
   * const result = await agent.finishSignIn?.(new URL(request.url).searchParams);
   */
  finishSignIn?(query: URLSearchParams): Promise<SignInResult | undefined>;
  /**
   * Adds up the model calls of all nodes, those of children, summaries and memory included.
   *
   * @example
   * const rows = await agent.usage({ from: "2026-09-01", by: ["tenant", "day"] });
   */
  usage(query?: UsageQuery): Promise<UsageRow[]>;
  /**
   * The notices that could not be sent and were given up, the newest first.
   *
   * @example
   * for (const { destination, error } of await agent.undelivered()) console.log(destination, error);
   */
  undelivered(query?: UndeliveredQuery): Promise<UndeliveredMessage[]>;
  /**
   * Whether the agent can take work: it is not closing, and its store answers and is not full.
   *
   * @example
   * const status = (await agent.ready()) ? 200 : 503;
   */
  ready(): Promise<boolean>;
  /**
   * How often each model has been corrected since this agent was created, by kind.
   *
   * @example
   * console.table(agent.corrections?.());
   */
  corrections?(): CorrectionCount[];
  /**
   * Does what a `POST` to a `flow.callbackPath` does, for a program that has its own server. `token` is the last part of
   * that path. It fails with `not_found` if the token is wrong or its call has ended, and
   * otherwise calls `readValue` for the signal's value.
   *
   * @example
   * await agent.callback?.(request.params.token, () => request.json());
   */
  callback?(token: string, readValue: () => unknown): Promise<void>;
}

export function isBelayAgent(agent: Agent): agent is BelayAgent {
  return "session" in agent && "sessions" in agent;
}
