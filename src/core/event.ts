import type { Actor } from "./auth.ts";
import type { ErrorInfo } from "./errors.ts";
import type { Json } from "./json.ts";
import type { Content, Message, ToolCall } from "./message.ts";
import type { FinishReason } from "./model.ts";
import type { Answer, InputRequest } from "./permissions.ts";
import type { Usage } from "./usage.ts";

export type StopReason = "stop" | "length" | "refusal" | "max_iters" | "budget" | "stuck";

/** Where a passage that the model was shown comes from. */
export interface Source {
  path: string;
  /** A PDF's page, or a slide. */
  page?: number;
}

/** A file that the agent has handed to its user. */
export interface SharedFile {
  name: string;
  /** In the caller's room. */
  path: string;
  mediaType: string;
  /** In bytes. */
  size: number;
}

/** Where input comes from, if no caller sent it: children that ended in the background, or another session's tool. */
export type InputOrigin = { kind: "background" } | { kind: "mail"; from?: string };

/** A part of a text, as `slice` takes it. */
export type TextRange = [start: number, end: number];

/** What the events of input say of it, if no caller sent it. */
interface OriginFields {
  origin?: InputOrigin;
  /** The input's text without the tags that are meant for the model. Absent if it has none, or if `onAgent` changed it. */
  displayText?: string;
}

/** Why a tool call has an error for its result, if that is not simply that the tool failed. */
export interface CallFailure {
  /** `denied`: by a person or a rule. `stopped`: its turn ended first. `uncertain`: its write may have happened. */
  kind: "denied" | "stopped" | "uncertain";
  /** The reason that came with the answer to its request. */
  reason?: string;
}

interface ReplyBase {
  /** The turn's last assistant message. */
  text: string;
  /** The whole turn's, subagents included. */
  usage: Usage;
  /** What a suspended turn waits for. */
  pending: InputRequest[];
  /** The files that the turn and its children handed to the user. Absent if there are none. */
  files?: SharedFile[];
  /** The passages that the turn was shown, such as by `knowledge_search`. Absent if there is none. */
  sources?: Source[];
  sessionId: string;
  turnId: string;
}

export type Reply<T = undefined> =
  | (ReplyBase & { status: "completed"; stopReason: StopReason; output: T })
  | (ReplyBase & { status: "suspended" | "interrupted"; stopReason?: undefined; output?: undefined });

export type TurnStatus = Reply["status"] | "failed";

/** One member for each `type`, so that `Extract` finds it. */
type Each<Event extends { type: string }, Type = Event["type"]> = Type extends string
  ? Omit<Event, "type"> & { type: Type }
  : never;

/** Which method of a workflow's `flow` made a step: `signal` is `waitFor`, and `question` is `ask`. */
export type StepKind = "step" | "call" | "sleep" | "signal" | "callback" | "question" | "agent";

export interface StepEvent {
  type: "step";
  /** The call of the outermost workflow. */
  toolCallId: string;
  /** The same in all events of one step. */
  id: string;
  /** For a step of a workflow that another called: the id of that `call` step. */
  parentId?: string;
  name: string;
  kind: StepKind;
  status: "started" | "completed" | "failed";
  /** With `started`: when a sleep ends or a wait times out, in milliseconds since 1970. */
  until?: number;
  /** With `failed`: the step was still open when its workflow ended. */
  dropped?: true;
}

export type EventBody =
  /** Again each time a suspended or interrupted turn goes on. `input` is what began it, the first time. */
  | ({ type: "agent_start"; input?: Message[] } & OriginFields)
  | { type: "agent_result"; reply: Reply<unknown> }
  | { type: "agent_end"; status: TurnStatus; error?: ErrorInfo }
  /** Messages that joined the history in mid-turn or between turns, by `steer` or `observe`. */
  | ({ type: "input_added"; input: Message[] } & OriginFields)
  /** `id` names the attempt, and starts the ids of its text and thinking. */
  | { type: "model_call_start"; id: string; model: string }
  | { type: "model_call_end"; model: string; usage: Usage; finishReason: FinishReason }
  /** Discard the blocks since `model_call_start`. */
  | { type: "model_retry"; id: string; attempt: number; reason: string }
  | Each<{ type: "thinking_start" | "thinking_end" | "text_start" | "text_end"; id: string }>
  | Each<{ type: "thinking_delta" | "text_delta"; id: string; delta: string }>
  | Each<{ type: "tool_call_start" | "tool_result_start"; id: string; name: string }>
  | Each<{ type: "tool_call_delta" | "tool_result_delta"; id: string; name: string; delta: string }>
  | { type: "tool_call_end"; id: string; name: string; args: ToolCall["args"] }
  | { type: "tool_result_end"; id: string; name: string; content: Content; isError: boolean; failure?: CallFailure }
  | StepEvent
  | { type: "exceed_max_iters"; maxIters: number; currentIter: number }
  | { type: "input_required"; request: InputRequest }
  /** `by` is who answered. It is absent if the request expired or was withdrawn, or if a caller with no id answered. */
  | { type: "input_resolved"; request: InputRequest; answer?: Answer; by?: Actor }
  /** A person has taken the conversation, or has given it back. `reason` is what a tool gave to `ctx.handOff`. */
  | { type: "handoff"; on: boolean; reason?: string }
  /** That turn and the later ones have left the conversation, which is as it was in commit `backTo`. */
  | { type: "rewound"; beforeTurn: string; backTo: number }
  | { type: "session_updated"; title: string }
  | { type: "compaction"; tokensBefore: number; tokensAfter: number }
  /** Only a child's `agent_start` and `agent_end` are kept in its parent's log; its own session has the rest. */
  | { type: "subagent"; label: string; toolCallId?: string; event: AgentEvent }
  | ({ type: "file" } & SharedFile)
  | { type: "custom"; name: string; value: Json };

export type AgentEvent = EventBody & {
  sessionId: string;
  turnId: string;
  /** From `session.events()`, on the last event of each commit: where to continue from. */
  seq?: number;
  /** From `session.events()`, beside `seq`: when that commit was made, in milliseconds since 1970. */
  at?: number;
};

/** An event on the bus, which carries every user's. */
export type BusEvent = AgentEvent & { userId: string | undefined };
