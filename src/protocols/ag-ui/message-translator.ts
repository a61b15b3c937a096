import { randomUUID } from "node:crypto";
import type { Event, Message, ToolCall } from "@ag-ui/core";
import type { EventBody } from "../../core/event.ts";
import { canonicalJson } from "../../core/json.ts";
import { textOf } from "../../core/message.ts";
import { parseJson } from "../request-checks.ts";

/** AG-UI's events with plain strings as types, so that its enum need not be loaded at run time. */
export type WireEvent = Event extends infer E
  ? E extends { type: infer T extends string }
    ? Omit<E, "type"> & { type: `${T}` }
    : never
  : never;

type Assistant = Extract<Message, { role: "assistant" }>;

export interface MessageTranslator {
  read(event: EventBody): WireEvent[];
  /** Ends the open message and tool calls. */
  close(): WireEvent[];
  /** Puts `text` in place of the last answer, if that streamed as other words: middleware may have replaced it. */
  correctAnswer(text: string): WireEvent[];
}

/**
 * Turns one agent's events into messages. `thread` is the client's list of messages, kept up to date here so that a
 * failed attempt can be taken out of it: AG-UI has no other way to withdraw what was sent.
 */
export function createMessageTranslator(thread: Message[], subagentRunId?: string): MessageTranslator {
  const owner = subagentRunId ? { subagentRunId } : {};
  const calls = new Map<string, ToolCall>();
  const clientResults = new Set(thread.flatMap((message) => (message.role === "tool" ? [message.toolCallId] : [])));
  let open: { block: string; message: Assistant | Extract<Message, { role: "reasoning" }> } | undefined;
  let assistant: Assistant | undefined;
  let attempt: Message[] = [];
  let out: WireEvent[] = [];

  const send = (event: WireEvent): void => void out.push({ ...event, ...owner });

  function add<M extends Message>(message: M): M {
    thread.push(Object.assign(message, owner));
    attempt.push(message);
    return message;
  }

  function resetAttempt(): void {
    assistant = undefined;
    attempt = [];
  }

  function endBlock(): void {
    if (!open) return;
    const { id: messageId, role } = open.message;
    open = undefined;
    send({ type: role === "assistant" ? "TEXT_MESSAGE_END" : "REASONING_MESSAGE_END", messageId });
    if (role === "reasoning") send({ type: "REASONING_END", messageId });
  }

  function endAll(): void {
    endBlock();
    for (const toolCallId of calls.keys()) send({ type: "TOOL_CALL_END", toolCallId });
    calls.clear();
  }

  function addText(role: "assistant" | "reasoning", block: string, delta: string): void {
    if (open?.block !== block || open.message.role !== role) {
      endBlock();
      const messageId = randomUUID();
      if (role === "assistant") {
        assistant = add<Assistant>({ id: messageId, role, content: "" });
        open = { block, message: assistant };
        send({ type: "TEXT_MESSAGE_START", messageId, role });
      } else {
        open = { block, message: add({ id: messageId, role, content: "" }) };
        send({ type: "REASONING_START", messageId });
        send({ type: "REASONING_MESSAGE_START", messageId, role });
      }
    }
    open.message.content += delta;
    const messageId = open.message.id;
    send({ type: role === "assistant" ? "TEXT_MESSAGE_CONTENT" : "REASONING_MESSAGE_CONTENT", messageId, delta });
  }

  function openCall(id: string, name: string): ToolCall {
    const known = calls.get(id);
    if (known) return known;
    endBlock();
    assistant ??= add<Assistant>({ id: randomUUID(), role: "assistant" });
    const call: ToolCall = { id, type: "function", function: { name, arguments: "" } };
    assistant.toolCalls = [...(assistant.toolCalls ?? []).filter((each) => each.id !== id), call];
    calls.set(id, call);
    clientResults.delete(id);
    send({ type: "TOOL_CALL_START", toolCallId: id, toolCallName: name, parentMessageId: assistant.id });
    return call;
  }

  function addArguments(id: string, name: string, delta: string): void {
    openCall(id, name).function.arguments += delta;
    send({ type: "TOOL_CALL_ARGS", toolCallId: id, delta });
  }

  function endCall(id: string): void {
    calls.delete(id);
    send({ type: "TOOL_CALL_END", toolCallId: id });
  }

  function read(event: EventBody): void {
    switch (event.type) {
      case "model_call_start":
        endAll();
        resetAttempt();
        return;
      case "text_delta":
      case "thinking_delta":
        if (event.delta) addText(event.type === "text_delta" ? "assistant" : "reasoning", event.id, event.delta);
        return;
      case "text_end":
      case "thinking_end":
        if (open?.block === event.id) endBlock();
        return;
      case "tool_call_start":
        openCall(event.id, event.name);
        return;
      case "tool_call_delta":
        if (event.delta) addArguments(event.id, event.name, event.delta);
        return;
      case "tool_call_end": {
        const sent = openCall(event.id, event.name).function;
        const same = canonicalJson(parseJson(sent.arguments)) === canonicalJson(event.args);
        // The streamed call may be cut short, or name a tool that forwards to another. Starting it again replaces it.
        if (sent.name !== event.name || (sent.arguments && !same)) endCall(event.id);
        if (!same || !calls.has(event.id)) addArguments(event.id, event.name, JSON.stringify(event.args ?? {}));
        endCall(event.id);
        return;
      }
      case "tool_result_end": {
        // The client has the results of its own tools already.
        if (clientResults.has(event.id)) return;
        endBlock();
        const content = textOf(event.content ?? "");
        const { id: messageId } = add({ id: randomUUID(), role: "tool", toolCallId: event.id, content });
        const metadata = event.isError ? { metadata: { isError: true } } : {};
        send({ type: "TOOL_CALL_RESULT", messageId, toolCallId: event.id, content, role: "tool", ...metadata });
        resetAttempt();
        return;
      }
      case "model_retry":
        endAll();
        for (const message of attempt) thread.splice(thread.lastIndexOf(message), 1);
        if (attempt.length) out.push({ type: "MESSAGES_SNAPSHOT", messages: structuredClone(thread) });
        resetAttempt();
        send({ type: "CUSTOM", name: "model_retry", value: { attempt: event.attempt, reason: event.reason } });
        return;
      default: {
        const custom = customOf(event);
        if (custom) send({ type: "CUSTOM", ...custom });
      }
    }
  }

  function correctAnswer(text: string): void {
    const streamed = attempt.filter(
      (message): message is Assistant => message.role === "assistant" && Boolean(message.content),
    );
    const shown = streamed.map(({ content }) => content).join("");
    if (!text || !shown || shown.trim() === text.trim()) return;
    for (const [index, message] of streamed.entries()) message.content = index ? "" : text;
    out.push({ type: "MESSAGES_SNAPSHOT", messages: structuredClone(thread) });
  }

  function collect(act: () => void): WireEvent[] {
    out = [];
    act();
    return out;
  }

  return {
    read: (event) => collect(() => read(event)),
    close: () => collect(endAll),
    correctAnswer: (text) => collect(() => correctAnswer(text)),
  };
}

function customOf(event: EventBody): { name: string; value: unknown } | undefined {
  switch (event.type) {
    case "model_call_end":
      return { name: "usage", value: { model: event.model, ...event.usage } };
    case "exceed_max_iters":
      return { name: event.type, value: { maxIters: event.maxIters, currentIter: event.currentIter } };
    case "compaction":
      return { name: event.type, value: { tokensBefore: event.tokensBefore, tokensAfter: event.tokensAfter } };
    case "tool_result_delta":
      return { name: "tool_progress", value: { toolCallId: event.id, delta: event.delta } };
    case "handoff":
      return { name: event.type, value: { on: event.on, reason: event.reason } };
    case "custom":
      return { name: event.name, value: event.value ?? null };
    default:
      return undefined;
  }
}
