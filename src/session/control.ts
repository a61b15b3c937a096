import type { Feedback } from "../core/agent.ts";
import type { Actor } from "../core/auth.ts";
import type { Speaker, TurnChannel } from "../core/channel-port.ts";
import type { Task } from "../core/context.ts";
import type { ErrorInfo } from "../core/errors.ts";
import type { SharedFile, Source, StepKind, TurnStatus } from "../core/event.ts";
import type { Json } from "../core/json.ts";
import type { ToolCall } from "../core/message.ts";
import type { FinishReason } from "../core/model.ts";
import { readValue } from "../core/names.ts";
import type { Answer, InputRequest } from "../core/permissions.ts";
import type { Summary } from "../core/store.ts";
import type { Effect } from "../core/tool.ts";
import { noUsage, type Usage } from "../core/usage.ts";
import type { Inheritance, MidCall, Remembered, StopFact, Target, TurnIdentity, TurnSettings } from "./facts.ts";

// Checkpoints store these types as JSON, so their field names never change.

/** What a workflow call keeps in the control state. Its steps' outcomes are not here: see `StepOutcomes`. */
export interface WorkflowState {
  /** The entry that opened its first step. */
  from: number;
  /** The writes that have happened, in a list of bounded length. Only the outermost workflow has any. */
  writes: { label: string; count: number }[];
  /** The writes whose outcome stays unknown. Any of them ends the workflow. */
  unknown: string[];
  /** The calls whose arguments an approver changed, as they ran. Only the outermost workflow has any. */
  changed?: string[];
  callbacks?: { name: string; secret: string }[];
}

/** A tool call of the current step, or a step of a workflow, that has no result yet. `name` and `args` are those after any redirect or coercion. */
export interface OpenCall extends ToolCall {
  /** The name that the model used. */
  calledAs: string;
  /** Why the arguments could not be parsed. */
  unreadable?: string;
  /** It repeats an earlier write of the same reply, and is not run. */
  isRepeat?: true;
  /** The exact tool and arguments that were approved or started. The call may run nothing else. */
  bound?: Target;
  approved?: true;
  /** Who gave the latest approval. */
  approver?: Actor;
  /** The approver replaced the arguments, and `bound` has theirs. */
  argsChanged?: true;
  /** The `by` of the call's requests. */
  approverRoles?: string[];
  /** A person chose to run this uncertain write again. */
  mayRepeat?: true;
  /** Set once the start of the call is logged. Reads log no start. */
  started?: Effect;
  /** How many requests the call has made. */
  asks: number;
  /** The unanswered request. `subject` is what an approval with `remember` would allow. */
  waitsFor?: { request: InputRequest; subject?: string };
  /** Set if the latest request is a question that the running tool asked. Its answer goes back to the tool. */
  midCall?: MidCall & { answer?: Answer };
  /** A denial or a supplied result. It becomes the call's result, and the tool does not run. */
  settledBy?: { kind: InputRequest["kind"]; answer: Answer; byUser?: boolean };
  /** The child that the call waits for. After `waitMs` the child goes on in the background. */
  awaits?: { taskId: string; since: number; waitMs?: number };
  /** When the call's wait ends by itself. The session wakes then, even if its turn is suspended. */
  until?: number;
  /** Set for a step of a workflow. `callId` is the outermost workflow's call, and `seq` the entry that opened the step. */
  step?: { kind: StepKind; callId: string; parentId: string; seq: number };
  /** Set for a workflow, once it has opened a step. */
  workflow?: WorkflowState;
}

export interface TurnState {
  id: string;
  status: "running" | TurnStatus;
  /** The turn is a direct call. */
  direct: boolean;
  settings: TurnSettings;
  /** How many times the model has replied. */
  iters: number;
  usage: Usage;
  /** The text of the latest reply. */
  text: string;
  calls: OpenCall[];
  /** What its tools have cited. */
  sources?: Source[];
  /** The files that the turn has handed to the user. */
  files?: SharedFile[];
  /** Set if the latest reply called no tool, and no message has been added since. */
  answered?: FinishReason;
  /** Why the next model call is the last, and may use no tool. */
  closing?: "max_iters" | "stuck";
  /** The accepted `final_answer`, or the value of the call of `session.run`. */
  output?: { value: Json };
  /** Why the call of `session.run` failed. */
  runError?: ErrorInfo;
  /** How many `final_answer` calls did not fit the schema. */
  wrongOutputs: number;
  /** What was wrong with the last of them. */
  outputProblems?: string;
  /** The turn is suspended or parked, and nothing that it waits for has arrived. */
  waiting: boolean;
  /** Running time before `since`. */
  ranMs: number;
  /** When the turn started or last resumed. */
  since: number;
  /** Since when its workflows have only slept or waited for signals. That is not running time. */
  asleepSince?: number;
  /** How many times the turn has stopped. It can resume after any stop but `completed`. */
  stops: number;
  stop?: StopFact;
}

export interface TaskState extends Task {
  /** The parent's turn that started it. */
  turnId?: string;
  /** The speaker of that turn, in a chat. */
  speaker?: Speaker;
  usage: Usage;
  pending: InputRequest[];
  text: string;
  output?: Json;
  files?: SharedFile[];
  /** Ids of the child's requests that were answered in this session. */
  answered?: string[];
  /** The model has the result, or does not want it, so no turn is started to deliver it. */
  told: boolean;
  /** A deeper descendant's task, listed only so that its requests can be answered here. */
  relayed?: true;
  /** Its turn was rewound. It is listed only so that its last report starts no turn. */
  rewound?: true;
}

/** The entries that one rewind took out. `to` is the rewind's own entry. */
export interface Rewind {
  from: number;
  to: number;
  /** The tasks that those entries started, if any. */
  taskIds?: string[];
}

/** The control state: all of a session but its messages. It is small, plain JSON, and a checkpoint is a copy of it. */
export interface Control {
  /** The last entry that was folded. */
  seq: number;
  title: string;
  /** A caller chose the title. */
  isTitleChosen?: true;
  /** By turn id. */
  feedback?: Record<string, Feedback>;
  /** Oldest first. */
  rewinds?: Rewind[];
  /** The latest writes of rewound turns, as the model is told of them. */
  rewoundWrites?: string[];
  /** The settings of the last turn that was rewound, until the next turn starts. */
  rewoundSettings?: TurnSettings;
  /** The transcript ends with the words of an interrupted reply. */
  endsUnfinished?: true;
  /** The entry that first set each value. A checkpoint of format 1 lacks it. */
  valuesSince?: Record<string, number>;
  /** The tenant of the latest turn that had one. */
  tenant?: string;
  /** From the latest turn that a channel started. Read it with `channelOf`. */
  channel?: TurnChannel;
  /** Set while a person has the conversation. */
  handedOff?: true;
  usage: Usage;
  values: Record<string, Json>;
  /** What approvals with `remember` have allowed. */
  remembered: Remembered[];
  /** Fingerprints of the uncertain writes, and of those of rewound turns. */
  doubts: string[];
  tasks: TaskState[];
  /** What this session inherits from its parent, if it is a child. */
  heritage?: Inheritance;
  /** How many runs began after a crash since the last progress. */
  attempts: number;
  /** The entry that the model's context can be rebuilt from. */
  contextFrom: number;
  /** How many user messages the transcript has. A checkpoint of format 1 lacks it. */
  userMessages?: number;
  /** Files that children handed over between turns. The next turn takes them. */
  files?: SharedFile[];
  /** The current turn, or the last. */
  turn?: TurnState;
}

/** The session value that marks a session as reached by a remote user. */
export const UNTRUSTED = "belay:untrusted";

export const isUntrusted = ({ values }: Control): boolean => readValue(UNTRUSTED, (key) => values[key]) === true;

export function findOpenCall(turn: TurnState, id: string): OpenCall {
  const call = turn.calls.find((open) => open.id === id);
  if (!call) throw new Error(`no open tool call ${JSON.stringify(id)}`);
  return call;
}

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
    userMessages: 0,
  };
}

/** The turn that is running or suspended, if there is one. */
export function activeTurn({ turn }: Control): TurnState | undefined {
  return turn?.status === "running" || turn?.status === "suspended" ? turn : undefined;
}

const lastSettings = ({ turn, rewoundSettings }: Control): TurnSettings => turn?.settings ?? rewoundSettings ?? {};

/** Whom the current turn, or the last, acts for. */
export function turnIdentity(control: Control): TurnIdentity {
  const { auth, definitionLocked } = lastSettings(control);
  return { auth, definitionLocked };
}

/** The settings of a turn that the current one leads to, with no caller of its own. */
export function laterTurnSettings(control: Control): TurnSettings {
  const { extra, variant, channel } = lastSettings(control);
  return {
    ...turnIdentity(control),
    extra,
    variant: variant?.permissions && { permissions: variant.permissions },
    ...(channel && { channel }),
  };
}

/** The task that `call` waits for. */
export function taskOf(control: Control, call: OpenCall): TaskState | undefined {
  return call.awaits && control.tasks.find((task) => task.id === call.awaits?.taskId);
}

/** The requests that the current turn waits for: its own, and those of the children that it awaits. */
export function blockingRequests(control: Control): InputRequest[] {
  return (control.turn?.calls ?? []).flatMap((call) =>
    call.waitsFor ? [call.waitsFor.request] : (taskOf(control, call)?.pending ?? []),
  );
}

/** Every unanswered request, including those of children in the background. */
export function pendingRequests(control: Control): InputRequest[] {
  const own = (control.turn?.calls ?? []).flatMap((call) => call.waitsFor?.request ?? []);
  if (!control.tasks.length) return own;
  const all = [...own, ...control.tasks.flatMap((task) => task.pending)];
  return [...new Map(all.map((request) => [request.id, request])).values()];
}

/** When a call stops waiting. Time that its child spends waiting for a person does not count. */
export function deadlineOf(control: Control, call: OpenCall): number {
  const waitMs = call.awaits?.waitMs;
  if (waitMs === undefined) return call.until ?? Infinity;
  const task = taskOf(control, call);
  // A background tool's request must not suspend the turn, since the user's next message would withdraw it.
  if (waitMs > 0 && task?.status === "suspended") return task.isTool ? call.awaits!.since : Infinity;
  return call.awaits!.since + waitMs;
}

/** The earliest time at which the current turn has something to do. */
export function nextDeadline(control: Control): number {
  return (control.turn?.calls ?? []).reduce((first, call) => Math.min(first, deadlineOf(control, call)), Infinity);
}

function sessionState(control: Control): Summary["state"] {
  const turn = activeTurn(control);
  if (!turn) return "idle";
  return turn.status === "suspended" && turn.waiting ? "suspended" : "running";
}

/** The row that lists of sessions show. */
export function summaryOf(control: Control): Summary {
  const pending = pendingRequests(control);
  return {
    title: control.title,
    state: sessionState(control),
    pending: pending.length,
    ...(control.heritage && { parent: control.heritage.lineage.sessionId }),
    ...(control.tenant !== undefined && { tenant: control.tenant }),
    ...(pending.some(({ by }) => by) && { awaitsRole: true }),
    ...(control.turn?.status === "failed" && { failed: true }),
    ...(control.handedOff && { handedOff: true }),
  };
}
