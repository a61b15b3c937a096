import type { EventBody, Reply, StepEvent } from "../core/event.ts";
import { type ToolCall, textOf } from "../core/message.ts";
import type { Control } from "./control.ts";
import type { Entry, Fact, ReplyFact, StepEndFact, StepStartFact, StopFact } from "./facts.ts";

export function replyOf(stop: StopFact, sessionId: string, turnId: string): Reply<unknown> {
  const { status, stopReason, text, output, usage, pending = [] } = stop;
  const completion = { ...(stopReason && { stopReason }), ...(output !== undefined && { output }) };
  const cited = stop.sources && { sources: structuredClone(stop.sources) };
  const files = stop.files && { files: stop.files.map((file) => ({ ...file })) };
  return {
    status,
    ...completion,
    ...files,
    ...cited,
    text,
    usage: { ...usage },
    pending,
    sessionId,
    turnId,
  } as Reply<unknown>;
}

export const blockId = (attemptId: string, kind: "text" | "thinking"): string => `${attemptId}-${kind}`;

function blockEvents(kind: "text" | "thinking", attemptId: string, delta: string | undefined): EventBody[] {
  if (!delta) return [];
  const id = blockId(attemptId, kind);
  return [
    { type: `${kind}_start`, id },
    { type: `${kind}_delta`, id, delta },
    { type: `${kind}_end`, id },
  ];
}

function callEvents({ id, name, args }: ToolCall): EventBody[] {
  return [
    { type: "tool_call_start", id, name },
    { type: "tool_call_delta", id, name, delta: JSON.stringify(args) },
    { type: "tool_call_end", id, name, args },
  ];
}

function replyEvents({ id, model, message, targets, usage, finishReason }: ReplyFact): EventBody[] {
  const events: EventBody[] = [
    { type: "model_call_start", id, model },
    ...blockEvents("thinking", id, message.thinking),
    ...blockEvents("text", id, message.content),
  ];
  for (const call of message.toolCalls ?? []) events.push(...callEvents({ ...call, ...targets?.[call.id] }));
  events.push({ type: "model_call_end", model, usage, finishReason });
  return events;
}

function stepEvent(fact: StepStartFact | StepEndFact): StepEvent {
  const { callId: toolCallId, id, parentId, name, kind } = fact;
  const step = { type: "step", toolCallId, id, ...(parentId && { parentId }), name, kind } as const;
  if (fact.status === "dropped") return { ...step, status: "failed", dropped: true };
  if (fact.status === "started" && fact.until !== undefined) return { ...step, status: "started", until: fact.until };
  return { ...step, status: fact.status };
}

/** The `started` events of the steps that have not ended. */
export function openStepEvents({ turn }: Control): StepEvent[] {
  return (turn?.calls ?? []).flatMap(({ id, name, until, step }) => {
    if (!step) return [];
    const { callId, parentId, kind } = step;
    const nested = parentId !== callId && { parentId };
    return stepEvent({ type: "step", status: "started", callId, ...nested, id, name, kind, until });
  });
}

function displayTextOf({ messages: [message], displayRanges }: Extract<Fact, { type: "messages" }>) {
  if (!message || !displayRanges) return undefined;
  const text = textOf(message.content);
  return { displayText: displayRanges.map((range) => text.slice(...range)).join("\n\n") };
}

function factEvents(fact: Fact, entry: Entry, sessionId: string): EventBody[] {
  switch (fact.type) {
    case "turn": {
      const input = entry.facts.find((other) => other.type === "messages" && other.as === "input");
      const { origin } = fact.settings;
      return [
        {
          type: "agent_start",
          ...(input?.type === "messages" && { input: input.messages, ...displayTextOf(input) }),
          ...(origin && { origin }),
        },
      ];
    }
    case "resumed":
      return [{ type: "agent_start" }];
    case "messages":
      if (fact.as === "run" && fact.messages[0]?.role === "assistant")
        return (fact.messages[0].toolCalls ?? []).flatMap(callEvents);
      if (fact.as === "supplied")
        return blockEvents("text", `${entry.turnId}-${entry.seq}`, fact.messages[0]?.content as string);
      if (fact.as === "input" && entry.facts.some(({ type }) => type === "turn")) return [];
      return [
        {
          type: "input_added",
          input: fact.messages,
          ...(fact.origin && { origin: fact.origin }),
          ...displayTextOf(fact),
        },
      ];
    case "context":
      return fact.compaction ? [{ type: "compaction", ...fact.compaction }] : [];
    case "closing":
      if (fact.reason !== "max_iters") return [];
      return [{ type: "exceed_max_iters", maxIters: fact.maxIters, currentIter: fact.currentIter }];
    case "reply":
      return replyEvents(fact);
    case "partial":
      return blockEvents("text", fact.id, fact.text);
    case "rewound":
      return [{ type: "rewound", beforeTurn: fact.beforeTurn, backTo: fact.from - 1 }];
    case "title":
      return [{ type: "session_updated", title: fact.title }];
    case "result": {
      const { toolCallId: id, content, isError = false } = fact.message;
      const name = fact.tool ?? fact.message.name;
      return [
        { type: "tool_result_start", id, name },
        { type: "tool_result_end", id, name, content, isError, ...(fact.failure && { failure: fact.failure }) },
      ];
    }
    case "step":
      return [stepEvent(fact)];
    case "asked":
      return [{ type: "input_required", request: fact.request }];
    case "answered":
      return [{ type: "input_resolved", request: fact.request, answer: fact.answer, ...(fact.by && { by: fact.by }) }];
    case "task": {
      if (!fact.fresh) return [];
      const { label, sessionId, id: turnId } = fact.task;
      return [{ type: "subagent", label, toolCallId: fact.callId, event: { type: "agent_start", sessionId, turnId } }];
    }
    case "report": {
      const { label, sessionId, id: turnId, status } = fact.task;
      const requestEvents = fact.pending.map((request): EventBody => ({ type: "input_required", request }));
      if (fact.relayed || status === "running") return requestEvents;
      return [{ type: "subagent", label, event: { type: "agent_end", status, sessionId, turnId } }, ...requestEvents];
    }
    case "handoff":
      return [{ ...fact }];
    case "file":
      return [{ type: "file", ...fact.file }];
    case "custom":
      return [{ type: "custom", name: fact.name, value: fact.value }];
    case "stop":
      if (fact.status === "failed") return [{ type: "agent_end", status: "failed", error: fact.error }];
      return [
        { type: "agent_result", reply: replyOf(fact, sessionId, entry.turnId) },
        { type: "agent_end", status: fact.status },
      ];
    default:
      return [];
  }
}

/** The events of one commit, each block as one delta. */
export function eventsOf(entry: Entry, sessionId: string): EventBody[] {
  const events: EventBody[] = [];
  for (const fact of entry.facts) for (const event of factEvents(fact, entry, sessionId)) events.push(event);
  return events;
}
