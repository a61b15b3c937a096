import type {
  Bill,
  Feedback,
  FileChange,
  SessionSnapshot as FullSnapshot,
  PastRequest,
  RewindOptions,
  RewindResult,
  RunOptions,
  ScheduledTurn,
  SessionStatus,
} from "../core/agent.ts";
import type { TurnRequest, UnfinishedTurn } from "../core/api.ts";
import type { AgentEvent, Reply } from "../core/event.ts";
import type { InputWithFiles } from "../core/message.ts";
import type { Answer } from "../core/permissions.ts";
import type { Usage } from "../core/usage.ts";
import { type EventOptions, followEvents } from "./events.ts";
import { segment, type Transport } from "./transport.ts";

/** `snapshot()` always gives `turns` and `queued`. One that you make, such as a page's first state, may leave them out. */
export interface SessionSnapshot
  extends Omit<FullSnapshot, "turns" | "queued">,
    Partial<Pick<FullSnapshot, "turns" | "queued">> {}

/** The library's `Session`, over HTTP. */
export interface RemoteSession {
  readonly sessionId: string;
  /**
   * Queues a turn. It sends a `requestId`, generated unless you give one, so a retry never starts a second turn.
   *
   * @example
   * const { turnId } = await session.submit("Where is my order?");
   * const reply = await session.wait(turnId);
   */
  submit(input: InputWithFiles, options?: TurnRequest & { signal?: AbortSignal }): Promise<{ turnId: string }>;
  /**
   * Queues a turn that runs one tool and calls no model. It needs a trusted key, and is retried as safely as `submit`.
   *
   * @example
   * const { turnId } = await session.run("ship_order", { order: "A-17" });
   */
  run(name: string, args?: object, options?: RunOptions & { signal?: AbortSignal }): Promise<{ turnId: string }>;
  /**
   * Stores a signal for a workflow's `waitFor`. It needs a trusted key.
   *
   * @example
   * await session.signal("sailed", { vessel: "Aurora" });
   */
  signal(name: string, value?: unknown, options?: { requestId?: string }): Promise<void>;
  /**
   * The turns that wait for their time, soonest first. `interrupt(turnId)` cancels one.
   *
   * @example
   * const [next] = await session.scheduled();
   */
  scheduled(): Promise<ScheduledTurn[]>;
  /**
   * Waits until the turn stops, across restarts of the server. Rejects if the turn failed.
   *
   * @example
   * const reply = await session.wait(turnId);
   */
  wait(turnId: string, options?: { signal?: AbortSignal }): Promise<Reply<unknown>>;
  /**
   * As `wait`, but `undefined` while the turn is queued or running.
   *
   * @example
   * const reply = await session.peek(turnId);
   */
  peek(turnId: string): Promise<Reply<unknown> | undefined>;
  /**
   * The session's events, past and then live. It reconnects by itself. On `model_retry`, discard the text of the
   * current model call; then no text is lost or repeated.
   *
   * @example
   * for await (const event of session.events()) {
   *   if (event.type === "agent_result") console.log(event.reply.text);
   * }
   */
  events(options?: EventOptions): AsyncIterable<AgentEvent>;
  /**
   * With `last`, it holds only that many of the newest messages, and a long session costs no more than a short one.
   *
   * @example
   * const { messages, seq } = await session.snapshot({ last: 50 });
   */
  snapshot(options?: { last?: number }): Promise<FullSnapshot>;
  /**
   * The session's messages as the AI SDK's `useChat` holds them.
   *
   * @example
   * const messages = await session.uiMessages<UIMessage>({ last: 200 });
   */
  uiMessages<UiMessage = unknown>(options?: { last?: number }): Promise<UiMessage[]>;
  /**
   * The unfinished turn from its start, as the bytes of a UI message stream, or `undefined` if no turn runs.
   *
   * @example
   * const stream = await session.uiStream();
   */
  uiStream(options?: { signal?: AbortSignal }): Promise<ReadableStream<Uint8Array> | undefined>;
  /**
   * Whether the session is idle, running or suspended, and what it has used.
   *
   * @example
   * const { state, queued } = await session.status();
   */
  status(): Promise<SessionStatus>;
  /**
   * A snapshot's `values` alone.
   *
   * @example
   * const { todos } = await session.values();
   */
  values(): Promise<SessionSnapshot["values"]>;
  /**
   * It sends a `requestId`, generated unless you give one, so a retry is read once.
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
   * Takes a turn and the later ones out of the conversation, and lists their writes. For an edit, give the new input as
   * `nextInput`: if a guardrail or a quota would refuse it, nothing is rewound. It is not submitted.
   *
   * @example
   * const { writes } = await session.rewind({ beforeTurn: turnId });
   */
  rewind(options: RewindOptions & { nextInput?: InputWithFiles }): Promise<RewindResult>;
  /**
   * The files that the session has changed, or only that turn and the later ones. The agent needs `checkpoints`.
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
   * Rates a turn, in place of any earlier rating.
   *
   * @example
   * await session.feedback(turnId, { score: -1, comment: "It sails on Monday." });
   */
  feedback(turnId: string, feedback: Feedback): Promise<void>;
  /**
   * Adds input to the history, without running a turn.
   *
   * @example
   * await session.observe("The ship has left.");
   */
  observe(input: InputWithFiles): Promise<void>;
  /**
   * Stops the current turn, or the named one, which may still be queued or scheduled.
   *
   * @example
   * await session.interrupt();
   */
  interrupt(turnId?: string): Promise<void>;
  /**
   * Lets an interrupted or failed turn go on from where it stopped.
   *
   * @example
   * const { turnId } = await session.resume();
   */
  resume(): Promise<{ turnId: string }>;
  /**
   * Answers a pending request. The turn then continues in the background.
   *
   * @example
   * await session.respond(reply.pending[0].id, { decision: "approve" });
   */
  respond(id: string, answer: Answer): Promise<void>;
  /**
   * Copies the session into a new one: all of it, or up to the turn `atTurn`.
   *
   * @example
   * const branch = await session.fork({ atTurn: turnId });
   */
  fork(options?: { sessionId?: string; atTurn?: string }): Promise<RemoteSession>;
  /**
   * Replaces the older part of the context with a summary.
   *
   * @example
   * await session.compact();
   */
  compact(): Promise<void>;
  /**
   * Switches plan mode. The agent needs `planMode`.
   *
   * @example
   * await session.setPlanMode(true);
   */
  setPlanMode(on: boolean): Promise<void>;
  /**
   * The tokens of the next model request, by where they come from.
   *
   * @example
   * const { total, items } = await session.bill();
   */
  bill(): Promise<Bill>;
  /**
   * What the session and its children have spent, from the records that quotas read. A copy starts at zero.
   *
   * @example
   * const { costUsd } = await session.usage();
   */
  usage(): Promise<Usage>;
  /**
   * The request that was answered in commit `seq`, the one that holds its `model_call_end`.
   *
   * @example
   * const { system, messages } = await session.request(event.seq);
   */
  request(seq: number): Promise<PastRequest>;
  /**
   * JSON lines, which `agent.import()` reads back.
   *
   * @example
   * await writeFile("s1.jsonl", await session.export());
   */
  export(): Promise<string>;
  /**
   * Deletes the session and its children's sessions.
   *
   * @example
   * await session.delete();
   */
  delete(): Promise<void>;
}

/** The length of one long poll. It is shorter than a proxy's usual idle timeout. */
const WAIT_MS = 25_000;

/** `crypto.randomUUID` is missing from pages served over plain HTTP. */
export function randomId(): string {
  return Array.from(crypto.getRandomValues(new Uint8Array(12)), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

export function remoteSession(
  transport: Transport,
  agentPath: string,
  sessionId: string,
  idleMs: number,
): RemoteSession {
  const path = `${agentPath}/sessions/${segment(sessionId)}`;
  const uiPath = `${agentPath}/ui/${segment(sessionId)}`;
  const post = <T>(action: string, json: object = {}, repeat?: "safe") =>
    transport.json<T>(`${path}/${action}`, { method: "POST", json, repeat });
  async function postAction(action: string, json?: object, repeat?: "safe"): Promise<void> {
    await post(action, json, repeat);
  }
  function postTurn(action: string, body: object, options: TurnRequest & { signal?: AbortSignal } = {}) {
    const { signal, requestId = randomId(), ...rest } = options;
    const json = { ...body, requestId, ...rest };
    return transport.json<{ turnId: string }>(`${path}/${action}`, { method: "POST", json, repeat: "safe", signal });
  }
  type Turn = Reply<unknown> | UnfinishedTurn;

  return {
    sessionId,
    submit: (input, options) => postTurn("turns", { input }, options),
    run: (name, args, options) => postTurn("run", { name, args }, options),
    signal: async (name, value, { requestId = randomId() } = {}) =>
      postAction(`signals/${segment(name)}`, { value, requestId }, "safe"),
    scheduled: async () => (await transport.json<{ scheduled: ScheduledTurn[] }>(`${path}/scheduled`)).scheduled,
    async wait(turnId, { signal } = {}) {
      const request = { query: { wait: true, timeoutMs: WAIT_MS }, repeat: "always", signal } as const;
      for (;;) {
        const turn = await transport.json<Turn>(`${path}/turns/${segment(turnId)}`, request);
        if (turn.status !== "running") return turn;
      }
    },
    async peek(turnId) {
      const turn = await transport.json<Turn>(`${path}/turns/${segment(turnId)}`);
      return turn.status === "running" ? undefined : turn;
    },
    events: (options = {}) => followEvents(transport, `${path}/events`, options, idleMs),
    snapshot: ({ last } = {}) => transport.json(path, { query: { last } }),
    async uiMessages<UiMessage>({ last }: { last?: number } = {}) {
      return (await transport.json<{ messages: UiMessage[] }>(uiPath, { query: { last } })).messages;
    },
    uiStream: ({ signal } = {}) =>
      transport.send(`${uiPath}/stream`, { signal }, async ({ status, body }) => (status === 204 ? undefined : body!)),
    status: () => transport.json(`${path}/status`),
    values: async () => (await transport.json<Pick<SessionSnapshot, "values">>(`${path}/values`)).values,
    steer: (input, { requestId = randomId() } = {}) => postAction("steer", { input, requestId }, "safe"),
    async withdraw(id) {
      await transport.json(`${path}/queued/${segment(id)}`, { method: "DELETE" });
    },
    rewind: (options) => post("rewind", options),
    async changes({ sinceTurn } = {}) {
      return (await transport.json<{ changes: FileChange[] }>(`${path}/changes`, { query: { sinceTurn } })).changes;
    },
    async update(changes) {
      await transport.json(path, { method: "PATCH", json: changes, repeat: "safe" });
    },
    feedback: async (turnId, feedback) => postAction(`turns/${segment(turnId)}/feedback`, feedback, "safe"),
    observe: (input) => postAction("observe", { input }),
    interrupt: (turnId) => postAction("interrupt", { turnId }, turnId ? "safe" : undefined),
    resume: () => post("resume"),
    respond: (id, answer) => postAction("respond", { id, answer }),
    async fork(options) {
      const forked = await post<{ sessionId: string }>("fork", options);
      return remoteSession(transport, agentPath, forked.sessionId, idleMs);
    },
    compact: () => postAction("compact"),
    setPlanMode: (on) => postAction("plan-mode", { on }, "safe"),
    bill: () => transport.json(`${path}/bill`),
    usage: () => transport.json(`${path}/usage`),
    request: (seq) => transport.json(`${path}/requests/${seq}`),
    export: () => transport.send(`${path}/export`, {}, (response) => response.text()),
    async delete() {
      await transport.json(path, { method: "DELETE", repeat: "safe" });
    },
  };
}
