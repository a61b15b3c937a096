import type { Budget } from "../core/agent.ts";
import type { Lineage, Task } from "../core/context.ts";
import type { ErrorInfo } from "../core/errors.ts";
import type { StopReason, TurnStatus } from "../core/event.ts";
import type { Json, JsonSchema } from "../core/json.ts";
import type { AssistantMessage, Input, Message, ToolCall, ToolMessage, UserMessage } from "../core/message.ts";
import type { FinishReason, ToolSpec } from "../core/model.ts";
import type { Answer, InputRequest, Permissions } from "../core/permissions.ts";
import type { Effect } from "../core/tool.ts";
import type { Usage } from "../core/usage.ts";

// These types are the stored format. Adding an optional field is safe; anything else needs a new FORMAT_VERSION.

/** What the caller chose for one turn, so that any process can carry it on. */
export interface TurnSettings {
  extra?: Json;
  instructions?: string;
  output?: JsonSchema;
  tools?: ToolSpec[];
  /** The part of `agent.with()` that can be stored. */
  variant?: { instructions?: string; permissions?: Permissions; maxIters?: number; budget?: Budget };
}

/** A rule that an approval added: one of the person's own, or one tool and, if it has one, one subject. */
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
  permissions?: Permissions;
  extra?: Json;
}

export type Target = Pick<ToolCall, "name" | "args">;

export interface ReplyFact {
  type: "reply";
  id: string;
  model: string;
  message: AssistantMessage;
  usage: Usage;
  finishReason: FinishReason;
  /** By call id: the call that a doorway tool stands for. */
  targets?: Record<string, Target>;
  /** By call id: why its arguments could not be read. */
  unreadable?: Record<string, string>;
  /** A middleware changed the request, or called the model other than once. */
  rewritten?: true;
}

export interface ResultFact {
  type: "result";
  message: ToolMessage;
  /** The tool that ran, if the model called it through a doorway. */
  tool?: string;
  /** The fingerprint of a write that may or may not have happened. */
  doubt?: string;
  /** For `final_answer`. */
  output?: { accepted: true; value: Json } | { accepted: false };
  /** A middleware changed it or answered itself, so a replay must not put it through middleware again. */
  rewritten?: true;
}

/** How a child's turn stopped. */
export interface Report {
  task: Task;
  text: string;
  /** The whole turn's so far. */
  usage: Usage;
  pending: InputRequest[];
  /** From further down, passed up only so that its requests can be answered at the top. */
  relayed?: true;
}

export interface StopFact {
  type: "stop";
  status: TurnStatus;
  stopReason?: StopReason;
  text: string;
  output?: Json;
  usage: Usage;
  pending?: InputRequest[];
  error?: ErrorInfo;
  /** Input that a middleware refused before it reached the history. `resume` offers it again. */
  withheld?: Input;
}

export type Fact =
  /** `direct`: a caller in the process holds this turn, so it ends if the process does. */
  | { type: "turn"; settings: TurnSettings; direct?: true; heritage?: Inheritance }
  | { type: "resumed"; direct?: true }
  /** `supplied`: by a middleware in the model's place. `rewritten`: a middleware changed the input. */
  | { type: "messages"; as: "input" | "steering" | "observed" | "supplied"; messages: Message[]; rewritten?: true }
  /** `early`: goes before the turn's input, which no model has seen yet. */
  | { type: "reference"; message: UserMessage & { reference: string }; early?: true }
  | { type: "epoch"; system: string; tools: ToolSpec[]; model: string }
  /** The whole new context. `task` indexes the turn's own input in it. */
  | {
      type: "context";
      messages: Message[];
      task: number[];
      compaction?: { tokensBefore: number; tokensAfter: number };
      /** The provider had refused the request as too long. */
      overflow?: true;
    }
  | { type: "closing"; reason: "max_iters" | "stuck"; maxIters: number; currentIter: number }
  | ReplyFact
  /** `target`, when it differs from the model's call. */
  | { type: "started"; callId: string; effect: Effect; target?: Target }
  | ResultFact
  | { type: "asked"; callId: string; request: InputRequest; subject?: string }
  | { type: "answered"; request: InputRequest; answer: Answer }
  /** A child's turn has been ordered, or is awaited again. With `callId`, that call waits for it. */
  | { type: "task"; task: Task; callId?: string; waitMs?: number; fresh?: true }
  | ({ type: "report" } & Report)
  /** These tasks' results have been passed on, or are not wanted. */
  | { type: "told"; taskIds: string[] }
  /** The turn waits for children, and holds no lease. */
  | { type: "parked" }
  /** A process is about to run a turn whose last process died. */
  | { type: "attempt" }
  /** This log is a copy, so it has no children and no parent. */
  | { type: "detached" }
  | { type: "values"; values: Record<string, Json> }
  | { type: "custom"; name: string; value: Json }
  /** Spent outside the turn's own model calls. */
  | { type: "usage"; usage: Usage; ofTurn?: true }
  | StopFact;

/** Shows that the session is getting somewhere, whatever kills its processes. */
export const isProgress = ({ type }: Fact): boolean => type === "reply" || type === "result" || type === "stop";

/** One commit. */
export interface Entry {
  seq: number;
  /** By the store's clock. */
  at: number;
  turnId: string;
  facts: Fact[];
}

export function encodeEntry({ seq, at, turnId, facts }: Entry): { seq: number; data: string } {
  return { seq, data: JSON.stringify({ at, turnId, facts }) };
}

export function decodeEntry({ seq, data }: { seq: number; data: string }): Entry {
  const { at, turnId, facts } = JSON.parse(data);
  return { seq, at, turnId, facts };
}
