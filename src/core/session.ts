import type { Actor, AuthOption } from "./auth.ts";
import type { Caller } from "./context.ts";
import type { AgentEvent, BusEvent, InputOrigin, Reply, StepEvent, TurnStatus } from "./event.ts";
import type { Json } from "./json.ts";
import type { Input, InputWithFiles, Message, ToolCall } from "./message.ts";
import type { ModelRequest } from "./model.ts";
import type { Answer, InputRequest } from "./permissions.ts";
import type { Schema } from "./schema.ts";
import type { SessionStateName } from "./store.ts";
import type { ExternalTool } from "./tool.ts";
import type { Usage } from "./usage.ts";
import type { Workspace } from "./workspace.ts";

export interface TurnOptions<S extends Schema | undefined> {
  output?: S;
  extra?: unknown;
  instructions?: string;
  tools?: ExternalTool[];
}

export interface SessionIds extends Caller {
  /** The caller is a remote user. From then on the session gets no shell on the host. */
  untrusted?: boolean;
  /** The caller's roles, tenant and claims, which become `ctx.auth`. */
  auth?: AuthOption;
  /** The caller's turns may not write the files that define the agent, even with an approval. */
  definitionLocked?: boolean;
}

export interface SubmitOptions extends TurnOptions<Schema | undefined> {
  requestId?: string;
  /** Your own id for the input. A snapshot gives it back with the turn. */
  messageId?: string;
  /** Replaces the `auth` that was given to `session()`. */
  auth?: AuthOption;
  /** The turn starts at this time, and holds up nothing until then: a `Date`, ISO text, or milliseconds since 1970. */
  at?: Date | string | number;
}

export type RunOptions = Pick<SubmitOptions, "requestId" | "at" | "extra" | "auth">;

/** When a scheduled turn is scheduled again. The zone is by default the process's. */
export interface Repeat {
  cron: string;
  timeZone?: string;
}

export interface ScheduledTurn {
  turnId: string;
  /** Milliseconds since 1970. */
  at: number;
  input: Input;
  /** The call, if `run` scheduled it. */
  run?: Pick<ToolCall, "name" | "args">;
  repeat?: Repeat;
}

export interface SessionStatus {
  state: SessionStateName;
  /** How many turns wait to start. */
  queued: number;
  /** The whole session's usage, including background work. */
  usage: Usage;
  /** The last commit; 0 if there is none. */
  seq: number;
  /** The current turn, or the last. */
  turnId?: string;
  /** Set while a person has the conversation. */
  handedOff?: true;
  /** The `started` events of the workflow steps that have not ended. Absent if there is none. */
  steps?: StepEvent[];
}

export interface Feedback {
  score: 1 | -1;
  comment?: string;
}

export interface TurnInfo {
  turnId: string;
  /** When it started, in milliseconds since 1970. */
  at: number;
  status: "running" | TurnStatus;
  /** The index of its first message in the snapshot's `messages`. */
  from: number;
  messageId?: string;
  /** Set if no caller sent its input. */
  origin?: InputOrigin;
  feedback?: Feedback;
}

/** Steering, or a submitted turn's input, that the agent has not read. */
export interface QueuedInput {
  id: string;
  input: Message[];
  /** Absent for steering. */
  turnId?: string;
  messageId?: string;
  /** Set if no caller sent it. */
  origin?: InputOrigin;
}

export interface RewindOptions {
  beforeTurn: string;
  /** Also restores the files that those turns changed. It needs `checkpoints`. */
  files?: boolean;
  /** Changes nothing, and only gives the result. */
  dryRun?: boolean;
}

export interface RewindResult {
  /** The calls of the rewound turns and their children that changed something. They are not undone. */
  writes: { tool: string; args: ToolCall["args"] }[];
  /** With `files`, those that were left as they are, mostly because someone else has changed them. */
  conflicts: string[];
}

export interface FileChange {
  path: string;
  status: "added" | "modified" | "deleted";
  /** The old text and the new, each `""` where there is no file. Both are absent for a binary or large file. */
  before?: string;
  after?: string;
}

export interface SessionSnapshot {
  state: SessionStateName;
  /** The transcript. */
  messages: Message[];
  /** The turns that begin in `messages`. */
  turns: TurnInfo[];
  queued: QueuedInput[];
  values: Record<string, Json>;
  pending: InputRequest[];
  /** `events({ after: seq })` goes on from exactly here. */
  seq: number;
  /** Set while a person has the conversation. */
  handedOff?: true;
}

export interface PastRequest extends ModelRequest {
  model: string;
  /** A middleware changed it before the model saw it. */
  rewritten: boolean;
}

export interface Session {
  readonly userId: string | undefined;
  readonly sessionId: string;
  /**
   * Stores the input and returns at once. Any worker then runs the turn, even after a crash.
   *
   * @example
   * const { turnId } = await session.submit("Book the berth.", { requestId: "order-17" });
   */
  submit(input: InputWithFiles, options?: SubmitOptions): Promise<{ turnId: string }>;
  /**
   * Submits a turn that runs one tool and calls no model. The reply's `output` is the tool's value, and the turn fails
   * if the tool does.
   *
   * @example
   * const { turnId } = await session.run("ship_order", { order: "A-17" });
   */
  run(name: string, args?: object, options?: RunOptions): Promise<{ turnId: string }>;
  /**
   * The turns that wait for their time, soonest first. `interrupt(turnId)` cancels one.
   *
   * @example
   * const [next] = await session.scheduled();
   */
  scheduled(): Promise<ScheduledTurn[]>;
  /**
   * Waits until a turn ends or is suspended. Rejects if it failed, and with `not_found` if there is no such turn.
   *
   * @example
   * const reply = await session.wait(turnId);
   */
  wait(turnId: string, options?: { signal?: AbortSignal }): Promise<Reply<unknown>>;
  /**
   * Like `wait`, but gives `undefined` at once while the turn is queued or running.
   *
   * @example
   * const reply = await session.peek(turnId);
   */
  peek(turnId: string): Promise<Reply<unknown> | undefined>;
  /**
   * Gives the running turn more input before its next model call. If the session is idle, it starts a turn. A repeated
   * `requestId` is stored once.
   *
   * @example
   * await session.steer("Use the north berth.");
   */
  steer(input: InputWithFiles, options?: { requestId?: string }): Promise<void>;
  /**
   * Takes back input that a snapshot lists in `queued`. Rejects with `not_found` once the agent has read it.
   *
   * @example
   * await session.withdraw(snapshot.queued[0].id);
   */
  withdraw(id: string): Promise<void>;
  /**
   * Takes a turn and the later ones out of the conversation. To edit or regenerate, rewind and then submit. Rejects with
   * `conflict` while a turn is running or queued.
   *
   * @example
   * const { writes } = await session.rewind({ beforeTurn: turnId });
   */
  rewind(options: RewindOptions): Promise<RewindResult>;
  /**
   * The files that the session has changed, or only that turn and the later ones. It needs `checkpoints`.
   *
   * @example
   * const changes = await session.changes({ sinceTurn: turnId });
   */
  changes(options?: { sinceTurn?: string }): Promise<FileChange[]>;
  /**
   * Changes the session's title.
   *
   * @example
   * await session.update({ title: "March sailings" });
   */
  update(changes: { title: string }): Promise<void>;
  /**
   * Rates a turn, in place of any earlier rating. The model never sees it.
   *
   * @example
   * await session.feedback(turnId, { score: -1, comment: "It sails on Monday." });
   */
  feedback(turnId: string, feedback: Feedback): Promise<void>;
  /**
   * Stores a signal, which ends one `flow.waitFor` of that name, now or later. A repeated `requestId` is stored once.
   *
   * @example
   * await session.signal("sailed", { vessel: "Aurora" });
   */
  signal(name: string, value?: unknown, options?: { requestId?: string }): Promise<void>;
  /**
   * Stops the current turn, or the named one, which may still be queued or scheduled.
   *
   * @example
   * await session.interrupt();
   */
  interrupt(turnId?: string): Promise<void>;
  /**
   * Lets an interrupted or failed turn go on from where it stopped. With `worker: "own"`, it also takes up an answer
   * that another process has stored.
   *
   * @example
   * const { turnId } = await session.resume();
   */
  resume(): Promise<{ turnId: string }>;
  /**
   * The requests that wait for an answer, such as approvals.
   *
   * @example
   * const [request] = await session.pending();
   */
  pending(): Promise<InputRequest[]>;
  /**
   * Answers a pending request. The turn goes on when it has every answer that it needs. `by` is who answers: by default
   * the session's user. Rejects with `forbidden` if that person may not give this answer.
   *
   * @example
   * await session.respond(request.id, { decision: "approve" });
   */
  respond(id: string, answer: Answer, options?: { by?: Actor }): Promise<void>;
  /**
   * Past events, then live ones until `signal` is aborted or the session is deleted. With `follow: false`, only past
   * events.
   *
   * @example
   * for await (const event of session.events({ after: seq })) console.log(event.type);
   */
  events(options?: { after?: number; signal?: AbortSignal; follow?: boolean }): AsyncIterable<AgentEvent>;
  /**
   * Every message of the session, including those that compaction took out of the context.
   *
   * @example
   * const messages = await session.transcript();
   */
  transcript(): Promise<Message[]>;
  /**
   * The transcript as a stream, for a session that may not fit in memory. `upTo` is the `seq` of the last commit to
   * read. With `images: false`, an image that was sent as data is not loaded, and its `url` is empty. With
   * `origins: true`, input that no caller sent has its `origin`.
   *
   * @example
   * for await (const message of session.messages({ images: false })) console.log(message.role);
   */
  messages(options?: {
    upTo?: number;
    images?: boolean;
    origins?: boolean;
  }): AsyncIterable<Message & { origin?: InputOrigin }>;
  /**
   * The transcript, values and pending requests, all as of one commit. With `last`, only that many of the newest
   * messages, at a cost that does not grow with the session. With `messages: false`, `messages` is empty and
   * `turns` is as it would be otherwise.
   *
   * @example
   * const { messages, seq } = await session.snapshot();
   */
  snapshot(options?: { last?: number; messages?: boolean }): Promise<SessionSnapshot>;
  /**
   * Whether the session is idle, running or suspended, and what it has used.
   *
   * @example
   * const { state, usage } = await session.status();
   */
  status(): Promise<SessionStatus>;
  /**
   * The context that the model sees next, and the session's values.
   *
   * @example
   * const { values } = await session.state();
   */
  state(): Promise<{ messages: Message[]; values: Record<string, Json> }>;
  /**
   * The model request that was answered in commit `seq`, which is the commit of its `model_call_end`.
   *
   * @example
   * const { system, messages } = await session.request(event.seq);
   */
  request(seq: number): Promise<PastRequest>;
  /**
   * Replaces the older part of the context with a summary now.
   *
   * @example
   * await session.compact();
   */
  compact(): Promise<void>;
  /**
   * Switches plan mode, in which only tools that read may run. The agent needs the `planMode` plugin.
   *
   * @example
   * await session.setPlanMode(true);
   */
  setPlanMode(on: boolean): Promise<void>;
  /**
   * Gives the conversation to a person, or back to the agent. While a person has it, a new turn stores its input and
   * completes with no text and no model call.
   *
   * @example
   * await session.setHandoff(true);
   */
  setHandoff(on: boolean): Promise<void>;
  /**
   * Adds a person's answer, as a turn that calls no model. It follows the turns that are running, suspended or queued.
   *
   * @example
   * await session.say("I have sent your refund.");
   */
  say(text: string): Promise<void>;
  /**
   * The session's log as lines of JSON, for `agent.import` or a replay.
   *
   * @example
   * for await (const line of session.export()) lines.push(line);
   */
  export(): AsyncIterable<string>;
  /**
   * Copies the session into a new one: all of it, or up to the turn `atTurn`.
   *
   * @example
   * const branch = await session.fork({ atTurn: turnId });
   */
  fork(options: { sessionId?: string; atTurn?: string }): Promise<Session>;
  /**
   * Deletes the session and its children's sessions.
   *
   * @example
   * await session.delete();
   */
  delete(): Promise<void>;
}

export interface SessionInfo {
  sessionId: string;
  /** What `update` set, or else the start of its first message. */
  title: string;
  state: SessionStateName;
  /** How many requests wait for an answer. */
  pending: number;
  /** Set if the last turn failed. `state` is then `idle`. */
  failed?: true;
  /** Set while a person has the conversation. */
  handedOff?: true;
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
  /** Only sessions that wait for an answer, or are handed off. */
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

/** The ways to reach an agent's sessions. Both `BelayAgent` and `PluginHost` have them. */
export interface Sessions {
  readonly name: string;
  /**
   * A handle on one session. Nothing is read or stored until it is used.
   *
   * @example
   * const session = agent.session({ userId: "ana", sessionId: "s1" });
   */
  session(ids?: SessionIds): Session;
  /**
   * One user's sessions, newest first. Children's sessions are left out.
   *
   * @example
   * const waiting = await agent.sessions({ userId: "ana", waiting: true });
   */
  sessions(query?: SessionQuery): Promise<SessionInfo[]>;
  /**
   * Messages of one user's sessions that hold all the query's words, newest first. With `order: "relevance"`, those
   * that match best, and at most `perSession` from each session.
   *
   * @example
   * const hits = await agent.search("berth", { userId: "ana" });
   */
  search(
    query: string,
    options?: { userId?: string; limit?: number; order?: "newest" | "relevance"; perSession?: number },
  ): Promise<SearchHit[]>;
  /**
   * Calls `listener` with the events of every user's turns. Returns a function that unsubscribes.
   *
   * @example
   * const unsubscribe = agent.subscribe((event) => console.log(event.userId, event.type));
   */
  subscribe(listener: (event: BusEvent) => void): () => void;
  /**
   * The caller's room. Throws `invalid_config` unless a plugin supplies a workspace.
   *
   * @example
   * await agent.workspace({ userId: "ana" }).write("notes.md", "Ships from Ningbo.");
   */
  workspace(caller?: Caller): Workspace;
}
