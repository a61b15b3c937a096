import type { Bill, PastRequest, SessionSnapshot, SessionStatus } from "../core/agent.ts";
import type { TurnRequest, UnfinishedTurn } from "../core/api.ts";
import type { AgentEvent, Reply } from "../core/event.ts";
import type { Input } from "../core/message.ts";
import type { Answer } from "../core/permissions.ts";
import { type EventOptions, followEvents } from "./events.ts";
import { segment, type Transport } from "./transport.ts";

/** The library's `Session`, over HTTP. */
export interface RemoteSession {
  readonly sessionId: string;
  /** It carries a `requestId`, made here unless you give one, so a retry never starts a second turn. */
  submit(input: Input, options?: TurnRequest & { signal?: AbortSignal }): Promise<{ turnId: string }>;
  /** Outlasts restarts of the server. Rejects if the turn failed. */
  wait(turnId: string, options?: { signal?: AbortSignal }): Promise<Reply<unknown>>;
  /** As `wait`, but `undefined` while the turn is queued or running. */
  peek(turnId: string): Promise<Reply<unknown> | undefined>;
  /** Reconnects by itself. Append deltas and honour `model_retry`, and nothing is lost or doubled. */
  events(options?: EventOptions): AsyncIterable<AgentEvent>;
  snapshot(): Promise<SessionSnapshot>;
  status(): Promise<SessionStatus>;
  /** A snapshot's `values` alone. */
  values(): Promise<SessionSnapshot["values"]>;
  steer(input: Input): Promise<void>;
  observe(input: Input): Promise<void>;
  interrupt(turnId?: string): Promise<void>;
  resume(): Promise<{ turnId: string }>;
  respond(id: string, answer: Answer): Promise<void>;
  fork(options?: { sessionId?: string; atTurn?: string }): Promise<RemoteSession>;
  compact(): Promise<void>;
  setPlanMode(on: boolean): Promise<void>;
  bill(): Promise<Bill>;
  /** The request that was answered in commit `seq`, the one that holds its `model_call_end`. */
  request(seq: number): Promise<PastRequest>;
  /** JSON lines, which `agent.import()` reads back. */
  export(): Promise<string>;
  delete(): Promise<void>;
}

/** Shorter than a proxy's usual patience with a silent response. */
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
  const post = <T>(action: string, json: object = {}, repeat?: "safe") =>
    transport.json<T>(`${path}/${action}`, { method: "POST", json, repeat });
  const act = async (action: string, json?: object, repeat?: "safe") => void (await post(action, json, repeat));
  type Turn = Reply<unknown> | UnfinishedTurn;

  return {
    sessionId,
    submit: (input, { signal, requestId = randomId(), ...options } = {}) =>
      transport.json(`${path}/turns`, {
        method: "POST",
        json: { input, requestId, ...options },
        repeat: "safe",
        signal,
      }),
    async wait(turnId, { signal } = {}) {
      const order = { query: { wait: true, timeoutMs: WAIT_MS }, repeat: "always", signal } as const;
      for (;;) {
        const turn = await transport.json<Turn>(`${path}/turns/${segment(turnId)}`, order);
        if (turn.status !== "running") return turn;
      }
    },
    async peek(turnId) {
      const turn = await transport.json<Turn>(`${path}/turns/${segment(turnId)}`);
      return turn.status === "running" ? undefined : turn;
    },
    events: (options = {}) => followEvents(transport, `${path}/events`, options, idleMs),
    snapshot: () => transport.json(path),
    status: () => transport.json(`${path}/status`),
    values: async () => (await transport.json<Pick<SessionSnapshot, "values">>(`${path}/values`)).values,
    steer: (input) => act("steer", { input }),
    observe: (input) => act("observe", { input }),
    interrupt: (turnId) => act("interrupt", { turnId }, turnId ? "safe" : undefined),
    resume: () => post("resume"),
    respond: (id, answer) => act("respond", { id, answer }),
    async fork(options) {
      return remoteSession(
        transport,
        agentPath,
        (await post<{ sessionId: string }>("fork", options)).sessionId,
        idleMs,
      );
    },
    compact: () => act("compact"),
    setPlanMode: (on) => act("plan-mode", { on }, "safe"),
    bill: () => transport.json(`${path}/bill`),
    request: (seq) => transport.json(`${path}/requests/${seq}`),
    export: () => transport.send(`${path}/export`, {}, (response) => response.text()),
    delete: async () => void (await transport.json(path, { method: "DELETE", repeat: "safe" })),
  };
}
