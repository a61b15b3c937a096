import type { Interrupt, Message, RunAgentInput, RunFinishedOutcome } from "@ag-ui/core";
import type { EventBody, Reply } from "../../core/event.ts";
import type { InputRequest } from "../../core/permissions.ts";
import { describeRequest, needsDecision } from "../answers.ts";
import type { LinkFile } from "../files.ts";
import { isStop, type TurnEvent, type TurnStop } from "../turn-events.ts";
import { createMessageTranslator, type MessageTranslator, type WireEvent } from "./message-translator.ts";

const DECISION_SCHEMA = {
  type: "object",
  properties: { approved: { type: "boolean" }, reason: { type: "string" }, remember: { type: "boolean" } },
  required: ["approved"],
};

export interface Run {
  started: WireEvent;
  read(event: TurnEvent): WireEvent[];
}

export function createRun(input: RunAgentInput, linkFile: LinkFile): Run {
  const { threadId, runId, parentRunId } = input;
  const thread: Message[] = [...input.messages];
  const main = createMessageTranslator(thread);
  /** By the child's turn id. */
  const children = new Map<string, { id: string; translator: MessageTranslator }>();
  let started = 0;

  function readChild(
    { label, toolCallId, event }: Extract<EventBody, { type: "subagent" }>,
    parent?: string,
  ): WireEvent[] {
    const out: WireEvent[] = [];
    let child = children.get(event.turnId);
    if (!child) {
      // An id cannot be used twice in a run, and a child may stop and go on.
      const id = `${event.turnId}-${++started}`;
      child = { id, translator: createMessageTranslator(thread, id) };
      children.set(event.turnId, child);
      out.push({
        type: "SUBAGENT_STARTED",
        subagentRunId: id,
        name: label,
        parentToolCallId: toolCallId,
        parentSubagentRunId: parent,
      });
    }
    if (event.type === "subagent") return [...out, ...readChild(event, child.id)];
    if (event.type !== "agent_end") return [...out, ...child.translator.read(event)];
    children.delete(event.turnId);
    out.push(...child.translator.close());
    if (event.status === "completed" || event.status === "suspended") {
      const type = event.status === "completed" ? "success" : "suspended";
      return [...out, { type: "SUBAGENT_FINISHED", subagentRunId: child.id, outcome: { type } }];
    }
    const error = event.error ?? { code: event.status, message: "The subagent was stopped." };
    return [...out, { type: "SUBAGENT_ERROR", subagentRunId: child.id, ...error }];
  }

  function interruptOf(request: InputRequest): Interrupt {
    const { id, kind, tool, args } = request;
    const shown = thread.some((each) => each.role === "assistant" && each.toolCalls?.some((call) => call.id === id));
    const decisionReason = shown ? "tool_call" : "confirmation";
    return {
      id,
      reason: needsDecision(request) ? decisionReason : "input_required",
      message: describeRequest(request),
      ...(shown && { toolCallId: id }),
      ...(needsDecision(request) && { responseSchema: DECISION_SCHEMA }),
      metadata: { kind, tool, args },
    };
  }

  function outcomeOf({ status, pending }: Reply<unknown>): RunFinishedOutcome {
    if (status === "interrupted") return { type: "cancelled" };
    const isClientTool = ({ kind, tool }: InputRequest): boolean =>
      kind === "external" && input.tools.some(({ name }) => name === tool);
    const interrupts = pending.filter((request) => !isClientTool(request)).map(interruptOf);
    if (interrupts.length) return { type: "interrupt", interrupts };
    return { type: "success", ...(pending.length > 0 && { pendingToolCallIds: pending.map(({ id }) => id) }) };
  }

  function finish(stop: TurnStop): WireEvent[] {
    // A background child may still be running, but AG-UI forbids ending a run with an active subagent.
    const childEndings = [...children.values()]
      .reverse()
      .flatMap(({ id, translator }): WireEvent[] => [
        ...translator.close(),
        { type: "SUBAGENT_FINISHED", subagentRunId: id, outcome: { type: "suspended" } },
      ]);
    const closing = [...childEndings, ...main.close()];
    if (stop.type === "failure") {
      return [...closing, { type: "RUN_ERROR", message: stop.error.message, code: stop.error.code }];
    }
    const { reply } = stop;
    return [
      ...closing,
      ...(reply.status === "completed" ? main.correctAnswer(reply.text) : []),
      { type: "RUN_FINISHED", threadId, runId, outcome: outcomeOf(reply), result: reply.output ?? undefined },
    ];
  }

  return {
    started: { type: "RUN_STARTED", threadId, runId, protocolVersion: "1.0", parentRunId: parentRunId ?? undefined },
    read(event) {
      if (isStop(event)) return finish(event);
      if (event.type === "file") {
        const { name, path, mediaType, size } = event;
        return [{ type: "CUSTOM", name: "file", value: linkFile(threadId, { name, path, mediaType, size }) }];
      }
      return event.type === "subagent" ? readChild(event) : main.read(event);
    },
  };
}
