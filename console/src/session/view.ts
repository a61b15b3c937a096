import type {
  AgentEvent,
  CallFailure,
  InputOrigin,
  Source,
  StepEvent,
  StopReason,
  TurnStatus,
} from "../../../src/core/event.ts";
import type { Content, Message } from "../../../src/core/message.ts";
import type { Usage } from "../../../src/core/usage.ts";

// What a page shows of a session, as a pure function of its events. They may begin in the middle of a turn.

/** Times come from commits, so an item that is still streaming has none. */
export interface Span {
  from?: number;
  to?: number;
}

export interface ToolItem extends Span {
  kind: "tool";
  id: string;
  name: string;
  /** The arguments' JSON as far as it has streamed. */
  draft: string;
  args?: Record<string, unknown>;
  progress: string;
  result?: { content: Content; isError: boolean; failure?: CallFailure };
  /** For a workflow: the latest event of each open step, and of the last finished ones. */
  steps?: StepEvent[];
  /** How many finished steps have been left out of `steps`. */
  hiddenSteps?: number;
}

export type Item = (
  | { kind: "text" | "thinking"; id: string; text: string; done: boolean }
  | { kind: "message"; id: string; message: Message; origin?: InputOrigin; displayText?: string }
  | { kind: "compaction"; id: string; before: number; after: number }
  | ToolItem
) & {
  /** Part of a model call that has not ended, so a retry may still remove it. */
  tentative?: boolean;
};

export interface Step extends Span {
  id: string;
  model: string;
  usage?: Usage;
  /** The commit by which its request is found. */
  seq?: number;
}

export interface Child extends Span {
  sessionId: string;
  turnId: string;
  label: string;
  toolCallId?: string;
  status: TurnStatus | "running";
  /** What the parent's stream has shown of it. The child's own log has everything. */
  live: View;
}

export type FileEvent = Extract<AgentEvent, { type: "file" }>;

export interface Turn extends Span {
  id: string;
  /** `"idle"` holds what happened between turns. */
  status: TurnStatus | "running" | "idle";
  stopReason?: StopReason;
  sources?: Source[];
  error?: string;
  /** Why the model is being asked again. */
  retry?: { attempt: number; reason: string };
  /** What began it. Absent if it began before the events that are shown. */
  input?: Message[];
  usage?: Usage;
  items: Item[];
  steps: Step[];
  children: Child[];
  /** What the agent handed to the user. */
  files?: FileEvent[];
  /** The times when it waited for a person, or was interrupted. */
  pauses: Required<Span>[];
}

export interface View {
  turns: Turn[];
  /** The latest of each `custom` event. */
  custom: Record<string, unknown>;
  /** How many rewinds the events hold. */
  rewinds?: number;
  /** When the last commit was made. */
  at?: number;
}

export const emptyView: View = { turns: [], custom: {} };

/** Applies `change` to the last match. With no match, appends `change(fresh)`. */
function upsert<T>(list: T[], matches: (each: T) => boolean, fresh: T, change: (each: T) => T): T[] {
  const index = list.findLastIndex(matches);
  return index < 0 ? [...list, change(fresh)] : list.with(index, change(list[index]!));
}

function withTool(turn: Turn, { id, name }: { id: string; name: string }, change: (tool: ToolItem) => Partial<Item>) {
  const fresh: Item = { kind: "tool", id, name, draft: "", progress: "" };
  const items = upsert<Item>(
    turn.items,
    (item) => item.id === id,
    fresh,
    (item) => ({ ...item, name, ...change(item as ToolItem) }) as Item,
  );
  return { ...turn, items };
}

const SHOWN_STEPS = 30;

/** The call may have begun before the events that are shown. Then its name is not known until it ends. */
function withWorkflowStep(turn: Turn, event: StepEvent): Turn {
  const call = turn.items.findLast((item): item is ToolItem => item.id === event.toolCallId);
  const status = turn.status === "idle" ? "running" : turn.status;
  return withTool({ ...turn, status }, { id: event.toolCallId, name: call?.name ?? "" }, (tool) => {
    const steps = upsert(
      tool.steps ?? [],
      ({ id }) => id === event.id,
      event,
      () => event,
    );
    const oldest = steps.findIndex((step) => step.status !== "started");
    if (oldest < 0 || steps.length <= SHOWN_STEPS) return { steps };
    return { steps: steps.toSpliced(oldest, 1), hiddenSteps: (tool.hiddenSteps ?? 0) + 1 };
  });
}

const isInModelCall = (turn: Turn) => turn.steps.length > 0 && !turn.steps.at(-1)!.usage;

function withText(turn: Turn, kind: "text" | "thinking", id: string, delta: string, done: boolean): Turn {
  const fresh: Item = { kind, id, text: "", done, tentative: isInModelCall(turn) };
  const grow = (item: Item) => ("text" in item ? { ...item, text: item.text + delta, done } : item);
  return { ...turn, retry: undefined, items: upsert(turn.items, (item) => item.id === id, fresh, grow) };
}

const finalItems = (turn: Turn) => turn.items.filter((item) => !item.tentative);

function withMessages(turn: Turn, event: Extract<AgentEvent, { type: "agent_start" | "input_added" }>): Turn {
  const { input = [], origin, displayText } = event;
  const place = finalItems(turn).length;
  const added = input.map(
    (message, n): Item => ({ kind: "message", id: `m${place + n}`, message, origin, displayText }),
  );
  return { ...turn, items: [...turn.items, ...added] };
}

function withChild(turn: Turn, { label, toolCallId, event }: AgentEvent & { type: "subagent" }): Turn {
  const { sessionId, turnId } = event;
  const fresh: Child = { sessionId, turnId, label, toolCallId, status: "running", live: emptyView };
  const children = upsert(
    turn.children,
    (child) => child.turnId === turnId,
    fresh,
    (child): Child => ({
      ...child,
      toolCallId: child.toolCallId ?? toolCallId,
      live: reduce(child.live, event),
      ...(event.type === "agent_start" && { status: "running", to: undefined }),
      ...(event.type === "agent_end" && { status: event.status }),
    }),
  );
  return { ...turn, children };
}

/** A stopped answer keeps its words. Other unfinished text stays until the turn goes on. An unfinished call never ran. */
function itemsAtEnd({ items }: Turn, status: TurnStatus): Item[] {
  return items
    .filter((item) => !(item.tentative && item.kind === "tool"))
    .map((item) =>
      item.tentative && item.kind === "text" && status === "interrupted" ? { ...item, tentative: false } : item,
    );
}

function applyEvent(turn: Turn, event: AgentEvent, lastAt: number | undefined): Turn {
  switch (event.type) {
    case "agent_start":
      return withMessages(
        { ...turn, input: turn.input ?? event.input, status: "running", error: undefined, stopReason: undefined },
        event,
      );
    case "input_added":
      return withMessages(turn, event);
    case "model_call_start": {
      const steps = [...turn.steps.filter((step) => step.usage), { id: event.id, model: event.model, from: lastAt }];
      return { ...turn, status: "running", retry: undefined, items: finalItems(turn), steps };
    }
    case "model_retry":
      return { ...turn, retry: { attempt: event.attempt, reason: event.reason }, items: finalItems(turn) };
    case "model_call_end": {
      const { model, usage } = event;
      const fresh: Step = { id: `s${turn.steps.length}`, model, from: lastAt };
      return {
        ...turn,
        retry: undefined,
        items: turn.items.map((item) => (item.tentative ? { ...item, tentative: false } : item)),
        steps: upsert(
          turn.steps,
          (step) => !step.usage,
          fresh,
          (step) => ({ ...step, model, usage }),
        ),
      };
    }
    case "text_delta":
    case "thinking_delta":
      return withText(turn, event.type === "text_delta" ? "text" : "thinking", event.id, event.delta, false);
    case "text_end":
    case "thinking_end":
      return withText(turn, event.type === "text_end" ? "text" : "thinking", event.id, "", true);
    case "tool_call_start":
      return withTool({ ...turn, retry: undefined }, event, () => ({ tentative: true }));
    case "tool_call_delta":
      return withTool(turn, event, ({ draft }) => ({ draft: draft + event.delta }));
    case "tool_call_end":
      return withTool(turn, event, ({ args }) => ({ args: event.args ?? args }));
    case "tool_result_delta":
      return withTool(turn, event, ({ progress }) => ({ progress: (progress + event.delta).slice(-20_000) }));
    case "tool_result_end":
      return withTool(turn, event, () => ({
        result: { content: event.content, isError: event.isError, failure: event.failure },
      }));
    case "step":
      return withWorkflowStep(turn, event);
    case "compaction": {
      const { tokensBefore: before, tokensAfter: after } = event;
      return {
        ...turn,
        items: [...turn.items, { kind: "compaction", id: `c${finalItems(turn).length}`, before, after }],
      };
    }
    case "file":
      return { ...turn, files: [...(turn.files ?? []).filter(({ path }) => path !== event.path), event] };
    case "subagent":
      return withChild(turn, event);
    case "agent_result":
      return { ...turn, usage: event.reply.usage, stopReason: event.reply.stopReason, sources: event.reply.sources };
    case "agent_end":
      return {
        ...turn,
        status: event.status,
        error: event.error?.message,
        retry: undefined,
        to: undefined,
        items: itemsAtEnd(turn, event.status),
        steps: turn.steps.filter((step) => step.usage),
      };
    default:
      return turn;
  }
}

/** Sets a commit's time on everything that began or ended in it. */
function withCommitTime(turn: Turn, seq: number, at: number): Turn {
  function timed<T extends Span>(span: T, ended: boolean): T {
    const needsStart = span.from === undefined;
    const needsEnd = ended && span.to === undefined;
    if (!needsStart && !needsEnd) return span;
    return { ...span, from: span.from ?? at, to: ended ? at : undefined };
  }
  const isResuming = turn.status === "running" && turn.to !== undefined;
  const from = turn.from ?? at;
  return {
    ...turn,
    from,
    to: turn.status === "running" || turn.status === "idle" ? undefined : (turn.to ?? at),
    pauses: isResuming ? [...turn.pauses, { from: turn.to!, to: at }] : turn.pauses,
    steps: turn.steps.map((step) =>
      step.usage && !step.seq ? { ...step, seq, from: Math.max(from, step.from ?? from), to: at } : step,
    ),
    items: turn.items.map((item) => (item.kind === "tool" && !item.tentative ? timed(item, !!item.result) : item)),
    children: turn.children.map((child) => timed(child, child.status !== "running" && child.status !== "suspended")),
  };
}

export function reduce(view: View, event: AgentEvent): View {
  const { seq, at } = event;
  if (event.type === "session_updated") return view;
  if (event.type === "rewound") {
    // If the turn is not shown, it is older than all that are.
    const kept = Math.max(
      0,
      view.turns.findIndex(({ id }) => id === event.beforeTurn),
    );
    return { turns: view.turns.slice(0, kept), custom: {}, rewinds: (view.rewinds ?? 0) + 1, at: at ?? view.at };
  }
  if (event.type === "custom") view = { ...view, custom: { ...view.custom, [event.name]: event.value } };
  // A child in the background reports during a later turn than the one that started it.
  const parent =
    event.type === "subagent" &&
    view.turns.findLast((turn) => turn.children.some((child) => child.turnId === event.event.turnId));
  const id = parent ? parent.id : event.turnId;
  const fresh: Turn = { id, status: "idle", items: [], steps: [], children: [], pauses: [] };
  let turns = upsert(
    view.turns,
    (turn) => turn.id === id,
    fresh,
    (turn) => applyEvent(turn, event, view.at),
  );
  if (seq === undefined || at === undefined) return { ...view, turns };

  const hasUntimedChildEnd = (turn: Turn) =>
    turn.children.some(({ status, to }) => status !== "running" && to === undefined);
  turns = turns.map((turn) =>
    turn.id === id || turn.id === event.turnId || hasUntimedChildEnd(turn) ? withCommitTime(turn, seq, at) : turn,
  );
  return { ...view, turns, at };
}

export const viewOf = (events: AgentEvent[]): View => events.reduce(reduce, emptyView);
