import type { Task } from "../core/context.ts";
import type { TurnStatus } from "../core/event.ts";
import type { Json } from "../core/json.ts";
import type { ToolCall } from "../core/message.ts";
import type { FinishReason } from "../core/model.ts";
import type { Answer, InputRequest } from "../core/permissions.ts";
import type { Summary } from "../core/store.ts";
import type { Effect } from "../core/tool.ts";
import { noUsage, type Usage } from "../core/usage.ts";
import type { Inheritance, Remembered, StopFact, Target, TurnSettings } from "./facts.ts";

/** A call of the current step that has no result yet. `name` and `args` are the real tool's. */
export interface OpenCall extends ToolCall {
  /** The name that the model used. */
  calledAs: string;
  unreadable?: string;
  /** Exactly what was approved or started, and so the only thing that this call may run. */
  bound?: Target;
  approved?: true;
  /** A person has said to run it although it may have happened. */
  mayRepeat?: true;
  started?: Effect;
  asks: number;
  waitsFor?: { request: InputRequest; subject?: string };
  /** An answer that stands in for running it. */
  settledBy?: { kind: InputRequest["kind"]; answer: Answer };
  awaits?: { taskId: string; since: number; waitMs?: number };
}

export interface TurnState {
  id: string;
  status: "running" | TurnStatus;
  direct: boolean;
  settings: TurnSettings;
  /** Replies of the model. */
  iters: number;
  usage: Usage;
  text: string;
  calls: OpenCall[];
  /** The model's last word called no tool, and nothing has been said since. */
  answered?: FinishReason;
  closing?: "max_iters" | "stuck";
  output?: { value: Json };
  wrongOutputs: number;
  /** Suspended or parked, and nothing that it waits for has come. */
  waiting: boolean;
  /** Running time before `since`. */
  ranMs: number;
  since: number;
  stops: number;
  stop?: StopFact;
}

export interface TaskState extends Task {
  /** The parent's turn that ordered it. */
  turnId?: string;
  usage: Usage;
  pending: InputRequest[];
  text: string;
  /** Ids of its requests that have been answered here. */
  answered?: string[];
  /** Its result needs no turn of its own. */
  told: boolean;
  relayed?: true;
}

/** All of a session but its messages: small, plain JSON, and so what a checkpoint holds. */
export interface Control {
  seq: number;
  title: string;
  usage: Usage;
  values: Record<string, Json>;
  remembered: Remembered[];
  /** Fingerprints of writes whose outcome is unknown. */
  doubts: string[];
  tasks: TaskState[];
  heritage?: Inheritance;
  /** Runs that began after a crash, since the last progress. */
  attempts: number;
  /** The entry that the model's context can be rebuilt from. */
  contextFrom: number;
  /** The current turn, or the last. */
  turn?: TurnState;
}

/** The session value that marks a session as reached by a remote user. */
export const UNTRUSTED = "untrusted";

export function emptyControl(): Control {
  return {
    seq: 0,
    title: "",
    usage: noUsage,
    values: {},
    remembered: [],
    doubts: [],
    tasks: [],
    attempts: 0,
    contextFrom: 1,
  };
}

export function activeTurn({ turn }: Control): TurnState | undefined {
  return turn?.status === "running" || turn?.status === "suspended" ? turn : undefined;
}

export function taskOf(control: Control, call: OpenCall): TaskState | undefined {
  return call.awaits && control.tasks.find((task) => task.id === call.awaits?.taskId);
}

/** What holds the current turn up. */
export function blockingRequests(control: Control): InputRequest[] {
  return (control.turn?.calls ?? []).flatMap((call) =>
    call.waitsFor ? [call.waitsFor.request] : (taskOf(control, call)?.pending ?? []),
  );
}

/** What holds the turn up, and what children in the background wait for. */
export function pendingRequests(control: Control): InputRequest[] {
  const own = (control.turn?.calls ?? []).flatMap((call) => call.waitsFor?.request ?? []);
  const all = [...own, ...control.tasks.flatMap((task) => task.pending)];
  return [...new Map(all.map((request) => [request.id, request])).values()];
}

/** When a call stops waiting for its child. Time that the child spends waiting for a person does not count. */
export function deadlineOf(control: Control, call: OpenCall): number {
  const waitMs = call.awaits?.waitMs;
  if (waitMs === undefined || (waitMs > 0 && taskOf(control, call)?.status === "suspended")) return Infinity;
  return call.awaits!.since + waitMs;
}

export function nextDeadline(control: Control): number {
  return Math.min(...(control.turn?.calls ?? []).map((call) => deadlineOf(control, call)));
}

export function summaryOf(control: Control): Summary {
  const turn = activeTurn(control);
  return {
    title: control.title,
    state: !turn ? "idle" : turn.status === "suspended" && turn.waiting ? "suspended" : "running",
    pending: pendingRequests(control).length,
    ...(control.heritage && { parent: control.heritage.lineage.sessionId }),
  };
}
