// Belay's events and messages, as the updates that an editor shows.
import { resolve } from "node:path";
import type { PlanEntry, SessionUpdate, ToolCall as ShownCall, ToolKind } from "@agentclientprotocol/sdk";
import type { AgentEvent } from "../../core/event.ts";
import { type Content, type Message, partsOf, type ToolCall, textOf } from "../../core/message.ts";
import { oneLine } from "../terminal-text.ts";
import type { EditorSession } from "./sessions.ts";

const KINDS = new Map<string, ToolKind>([
  ["read_file", "read"],
  ["list_files", "read"],
  ["write_file", "edit"],
  ["edit_file", "edit"],
  ["apply_patch", "edit"],
  ["grep_files", "search"],
  ["glob_files", "search"],
  ["knowledge_search", "search"],
  ["web_search", "search"],
  ["web_fetch", "fetch"],
  ["execute", "execute"],
  ["todo_write", "think"],
  ["plan_enter", "switch_mode"],
  ["plan_exit", "switch_mode"],
]);

export function chunk(from: "user_message" | "agent_message" | "agent_thought", text: string): SessionUpdate {
  return { sessionUpdate: `${from}_chunk`, content: { type: "text", text } };
}

/** Belay's own words to the user, as a paragraph of the answer. */
export const remark = (text: string): SessionUpdate => chunk("agent_message", `\n\n${text}\n\n`);

export function shownCall({ id, name, args }: ToolCall, cwd: string): ShownCall {
  const subject = [args.command, args.pattern, args.path, args.query, args.url].find((arg) => typeof arg === "string");
  const kind = KINDS.get(name) ?? "other";
  const isOfFile = kind !== "other" && typeof args.path === "string";
  return {
    toolCallId: id,
    title: oneLine(subject ? `${name} ${subject}` : name, 200),
    kind,
    status: "pending",
    rawInput: args,
    locations: isOfFile ? [{ path: resolve(cwd, args.path) }] : [],
  };
}

function resultUpdate(id: string, content: Content, isError: boolean, { diffs }: EditorSession): SessionUpdate {
  const diff = isError ? undefined : diffs.get(id);
  diffs.delete(id);
  return {
    sessionUpdate: "tool_call_update",
    toolCallId: id,
    status: isError ? "failed" : "completed",
    content: [diff ?? { type: "content", content: { type: "text", text: textOf(content) } }],
  };
}

/** The task list of the `todos` capability, as a plan. */
export function planUpdates(todos: unknown): SessionUpdate[] {
  if (!Array.isArray(todos)) return [];
  const entries = todos.map(({ content, status }): PlanEntry => ({ content, status, priority: "medium" }));
  return [{ sessionUpdate: "plan", entries }];
}

export function updatesOfEvent(event: AgentEvent, session: EditorSession): SessionUpdate[] {
  switch (event.type) {
    case "text_delta":
      return [chunk("agent_message", event.delta)];
    case "thinking_delta":
      return [chunk("agent_thought", event.delta)];
    // The protocol cannot take back text that has been sent.
    case "model_retry":
      return [remark(`Trying again: ${oneLine(event.reason, 160)}`)];
    case "tool_call_end":
      return [{ sessionUpdate: "tool_call", ...shownCall(event, session.cwd) }];
    case "tool_result_start":
      return [{ sessionUpdate: "tool_call_update", toolCallId: event.id, status: "in_progress" }];
    case "tool_result_end":
      return [resultUpdate(event.id, event.content, event.isError, session)];
    case "custom":
      if (event.name === "todos") return planUpdates(event.value);
      if (event.name === "plan") return [remark((event.value as { content?: string } | null)?.content ?? "")];
      if (event.name !== "planMode") return [];
      return [{ sessionUpdate: "current_mode_update", currentModeId: event.value ? "plan" : session.mode }];
    default:
      return [];
  }
}

export function updatesOfMessage(message: Message, session: EditorSession): SessionUpdate[] {
  if (message.role === "tool") return [resultUpdate(message.toolCallId, message.content, !!message.isError, session)];
  if (message.role === "user") {
    return partsOf(message.content).map((part) => chunk("user_message", part.type === "text" ? part.text : "[image]"));
  }
  const { thinking, content, toolCalls = [] } = message;
  return [
    ...(thinking ? [chunk("agent_thought", thinking)] : []),
    ...(content ? [chunk("agent_message", content)] : []),
    ...toolCalls.map((call): SessionUpdate => ({ sessionUpdate: "tool_call", ...shownCall(call, session.cwd) })),
  ];
}
