import type { Budget, Feedback, RewindResult } from "../core/agent.ts";
import type { Actor, Auth } from "../core/auth.ts";
import type { TurnChannel } from "../core/channel-port.ts";
import type { Lineage, Task } from "../core/context.ts";
import type { ErrorInfo } from "../core/errors.ts";
import type {
  CallFailure,
  InputOrigin,
  SharedFile,
  Source,
  StepKind,
  StopReason,
  TextRange,
  TurnStatus,
} from "../core/event.ts";
import type { Json, JsonSchema } from "../core/json.ts";
import type { AssistantMessage, Input, Message, ToolCall, ToolMessage, UserMessage } from "../core/message.ts";
import type { FinishReason, ToolSpec } from "../core/model.ts";
import type { Answer, InputRequest, Permissions } from "../core/permissions.ts";
import type { SentMark } from "../core/sent-text.ts";
import type { Effect } from "../core/tool.ts";
import type { Usage } from "../core/usage.ts";

// These types are the stored format. Adding an optional field is safe; anything else needs a new FORMAT_VERSION.

/** Whom a turn acts for. It passes to the turn's children, and to the turns that it leads to. */
export interface TurnIdentity {
  auth?: Auth;
  definitionLocked?: true;
}

/** What is stored with input that no caller sent. */
export interface OriginRecord {
  origin?: InputOrigin;
  /** The parts of its text that lie between the tags that are meant for the model. */
  displayRanges?: TextRange[];
}

/** What the caller chose for one turn. It is stored so that any process can continue the turn. */
export interface TurnSettings extends TurnIdentity, OriginRecord {
  /** The caller's own id for the input. */
  messageId?: string;
  /** Set if a message in a chat led to the turn. */
  channel?: TurnChannel;
  extra?: Json;
  instructions?: string;
  output?: JsonSchema;
  tools?: ToolSpec[];
  /** The caller's span, as a W3C `traceparent`. */
  traceparent?: string;
  /** Set by `session.run`: the turn makes this one call, and asks no model. */
  run?: Target;
  /** The part of `agent.with()` that can be stored. */
  variant?: { instructions?: string; permissions?: Permissions; maxIters?: number; budget?: Budget };
}

/**
 * What an approval with `remember` allows: a rule that the person wrote, or one tool with one subject's fingerprint.
 */
export type Remembered = { rule: string } | { tool: string; subject?: string };

/** The turn that a child's events pass through, and the call that started the child. */
export interface Ancestor {
  sessionId: string;
  turnId: string;
  label: string;
  toolCallId?: string;
}

/** What a child takes from its parent. */
export interface Inheritance {
  lineage: Lineage;
  /** The parent first. */
  ancestors: Ancestor[];
  remembered: Remembered[];
  /** Fingerprints of the writes that must not run again unasked. */
  doubts?: string[];
  permissions?: Permissions;
  extra?: Json;
  /** The tenant of the parent's session. */
  tenant?: string;
  /** The start of the child's input, which its requests show. */
  task?: string;
}

/** The tool and the arguments that a call runs. */
export type Target = Pick<ToolCall, "name" | "args">;

export interface ReplyFact {
  type: "reply";
  id: string;
  model: string;
  message: AssistantMessage;
  usage: Usage;
  finishReason: FinishReason;
  /** By call id: what runs, if that is another tool (as with `use_tool`) or the arguments were coerced. */
  targets?: Record<string, Target>;
  /** By call id: why its arguments could not be read. */
  unreadable?: Record<string, string>;
  /** The ids of calls that repeat an earlier write of this reply, and are not run. */
  repeats?: string[];
  /** A middleware changed the request, or called the model other than once. */
  rewritten?: true;
  /** Earlier replies to this request were discarded, and `usage` includes them. */
  retried?: true;
}

export interface ResultFact {
  type: "result";
  message: ToolMessage;
  /** The real tool, if the model called it through a redirecting tool. */
  tool?: string;
  /** The fingerprint of a write that may or may not have happened. */
  doubt?: string;
  /** On an error result. Older logs do not say. */
  failure?: CallFailure;
  /** Set for a `final_answer` call, and for the call of `session.run` if it succeeded. */
  output?: { accepted: true; value: Json } | { accepted: false; problems?: string };
  /**
   * On an error result: whether the engine refused to run the tool, because of its name, its arguments or a permission.
   * Older logs do not say.
   */
  refused?: boolean;
  /** A middleware changed it or answered itself, so a replay must not put it through middleware again. */
  rewritten?: true;
}

interface StepIds {
  type: "step";
  /** The call of the outermost workflow. */
  callId: string;
  /** The step that called this step's workflow, if that is not the outermost. */
  parentId?: string;
  id: string;
  name: string;
  kind: StepKind;
}

/** A workflow opens a step. */
export interface StepStartFact extends StepIds {
  status: "started";
  args?: ToolCall["args"];
  /** When a sleep ends, or a wait for a signal times out. */
  until?: number;
}

/** What a step threw. `belay`: it was a `BelayError`. */
export interface StepError {
  message: string;
  code?: string | number;
  belay?: true;
}

/** A step ends. A `dropped` one has no outcome. */
export interface StepEndFact extends StepIds {
  status: "completed" | "failed" | "dropped";
  value?: Json;
  error?: StepError;
  /** Whether it changed something outside. Absent if it did not. */
  write?: "done" | "unknown";
  /** The arguments that an approver put in place of the workflow's. */
  changedArgs?: Target["args"];
}

/** How a child's turn stopped. */
export interface Report {
  task: Task;
  text: string;
  /** Its structured answer, if it was asked for one. */
  output?: Json;
  /** The usage of the child's whole turn so far. */
  usage: Usage;
  pending: InputRequest[];
  /** The files that the child's turn has handed over so far. */
  files?: SharedFile[];
  /** The report is a deeper descendant's, passed up only so that its requests can be answered in the root session. */
  relayed?: true;
  /** What a background tool's session has learned. Later calls run in other sessions, so the parent must keep it. */
  learned?: { doubts: string[]; remembered: Remembered[] };
}

export interface StopFact {
  type: "stop";
  status: TurnStatus;
  stopReason?: StopReason;
  text: string;
  output?: Json;
  usage: Usage;
  pending?: InputRequest[];
  sources?: Source[];
  files?: SharedFile[];
  error?: ErrorInfo;
  /** Input that `onAgent` refused or never saw, so it is not in the history. `resume` offers it again. */
  withheld?: Input;
}

/** Marks a question that a running tool asked. `isHeld`: the call stays open in its process meanwhile. */
export interface MidCall {
  state?: Json;
  isHeld?: true;
}

/** Takes the entries from `from` to this one out of the conversation. The other fields say how that changes the state. */
export interface RewoundFact {
  type: "rewound";
  beforeTurn: string;
  from: number;
  contextFrom: number;
  /** The values that get their earlier content back, and the names of those that did not exist. */
  values: Record<string, Json>;
  unset: string[];
  /** How many user messages leave the transcript. */
  userMessages: number;
  taskIds: string[];
  writes: RewindResult["writes"];
}

export type Fact =
  /** A turn starts. `direct`: it is a direct call. `heritage`: what it inherits, if the session is a child. */
  | { type: "turn"; settings: TurnSettings; direct?: true; heritage?: Inheritance }
  | { type: "resumed"; direct?: true }
  /**
   * `supplied`: a middleware or a person answered instead of the model. `run`: the call of `session.run`. `rewritten`: a middleware
   * changed the input.
   */
  | {
      type: "messages";
      as: "input" | "steering" | "observed" | "supplied" | "run";
      messages: Message[];
      rewritten?: true;
      origin?: InputOrigin;
      displayRanges?: TextRange[];
      /** By index: a mark of the text that the user sent, if a hook changed it. See `core/sent-text.ts`. */
      sentMarks?: Record<number, SentMark>;
    }
  /** `early`: goes before the turn's input, which no model has seen yet. */
  | { type: "reference"; message: UserMessage & { reference: string }; early?: true }
  /**
   * `hidden`: the names of the tools that can be called but are not in `tools`, with `<server>__*` for those of a large
   * server. `release`: the version of Belay that logged it. Older logs have neither.
   */
  | { type: "epoch"; system: string; tools: ToolSpec[]; model: string; hidden?: string[]; release?: string }
  /** Replaces the whole context. `task` holds the indexes of the turn's own input in `messages`. */
  | {
      type: "context";
      messages: Message[];
      task: number[];
      compaction?: { tokensBefore: number; tokensAfter: number };
      /** The provider had refused the request as too long. */
      overflow?: true;
    }
  /** The next model call is the turn's last, and may use no tool. */
  | { type: "closing"; reason: "max_iters" | "stuck"; maxIters: number; currentIter: number }
  | ReplyFact
  /** The text that listeners had seen of the attempt `id` when the turn was interrupted. */
  | { type: "partial"; id: string; text: string }
  | RewoundFact
  | { type: "title"; title: string }
  | { type: "feedback"; turnId: string; feedback: Feedback }
  /** The `withdraw` item `orderId` came in time. Nothing of the input is kept. */
  | { type: "withdrawn"; orderId: string }
  /** A tool that is not a read is about to run. `target` is set if middleware changed the model's call. */
  | { type: "started"; callId: string; effect: Effect; target?: Target }
  | ResultFact
  | StepStartFact
  | StepEndFact
  /** A workflow call takes the signal `name` from whoever has this secret. */
  | { type: "callback"; callId: string; name: string; secret: string }
  /** A call makes a request. `subject` is the fingerprint of what an approval with `remember` would allow. */
  | { type: "asked"; callId: string; request: InputRequest; subject?: string; midCall?: MidCall }
  | { type: "answered"; request: InputRequest; answer: Answer; by?: Actor }
  /** A child's turn is started (`fresh`), or is awaited again. With `callId`, that call waits for it. */
  | { type: "task"; task: Task; callId?: string; waitMs?: number; fresh?: true }
  | ({ type: "report" } & Report)
  /** These tasks' results have been passed on, or are not wanted. */
  | { type: "told"; taskIds: string[] }
  /** The turn waits for children, a time or a signal, and holds no lease. */
  | { type: "parked" }
  /** A process is about to run a turn whose last process died. */
  | { type: "attempt" }
  /** This log is a copy, so it has no children and no parent. */
  | { type: "detached" }
  | { type: "values"; values: Record<string, Json> }
  /** The conversation is given to a person, or back to the agent. */
  | { type: "handoff"; on: boolean; reason?: string }
  /** A tool has shown passages from these places, which the turn had not cited yet. */
  | { type: "sources"; sources: Source[] }
  /** A tool or a child hands a file to the user. */
  | { type: "file"; file: SharedFile }
  | { type: "custom"; name: string; value: Json }
  /** Spent outside the turn's own model calls. */
  | { type: "usage"; usage: Usage; ofTurn?: true }
  | StopFact;

/** Whether the fact resets the count of crashes that leads to `crash_loop`. */
export function isProgress(fact: Fact): boolean {
  if (fact.type === "step") return fact.status === "completed" || fact.status === "failed";
  return fact.type === "reply" || fact.type === "result" || fact.type === "stop";
}

/** One commit. */
export interface Entry {
  seq: number;
  /** By the store's clock. */
  at: number;
  turnId: string;
  facts: Fact[];
}

/** An entry without its facts: where and when they were committed. */
export type Stamp = Omit<Entry, "facts">;

export type FactOf<T extends Fact["type"]> = Extract<Fact, { type: T }>;

export function encodeEntry({ seq, at, turnId, facts }: Entry): { seq: number; data: string } {
  return { seq, data: JSON.stringify({ at, turnId, facts }) };
}

export function decodeEntry({ seq, data }: { seq: number; data: string }): Entry {
  const { at, turnId, facts } = JSON.parse(data);
  return { seq, at, turnId, facts };
}
