import mime from "mime";
import type { Session } from "../../core/agent.ts";
import type { AgentEvent, InputOrigin, SharedFile } from "../../core/event.ts";
import { type Message, type Part, partsOf } from "../../core/message.ts";
import type { LinkedFile } from "../files.ts";
import { messageIdOf } from "../message-turns.ts";
import type { TurnEvent } from "../turn-events.ts";
import { seqBeforeTurn } from "../turn-start.ts";
import { createTranslator } from "./translator.ts";
import type { UiChunk, UiMessage, UiPart } from "./wire.ts";

type Link = (file: SharedFile) => LinkedFile;

function userPartOf(part: Part, linkFile: Link): UiPart {
  if (part.type === "image") {
    return { type: "file", url: part.url, mediaType: /^data:([^;,]+)/.exec(part.url)?.[1] ?? "image/*" };
  }
  const { text, attachment } = part;
  if (!attachment) return { type: "text", text };
  const { name } = attachment;
  // A caller may have written the path, and a URL cannot hold half of a character.
  const path = attachment.path?.toWellFormed();
  const mediaType = mime.getType(name) ?? "application/octet-stream";
  const url = (path && linkFile({ name, path, mediaType, size: 0 }).url) || "data:,";
  return { type: "file", filename: name, mediaType, url, providerMetadata: { belay: { text, attachment } } };
}

/** Adds a chunk to a message, as the SDK does on the page. */
function addChunk(message: UiMessage, chunk: UiChunk): void {
  const { parts } = message;
  const update = (toolCallId: string, fields: Partial<UiPart>) =>
    Object.assign(parts.findLast((part) => part.toolCallId === toolCallId) ?? {}, fields) as Partial<UiPart>;
  switch (chunk.type) {
    case "start-step":
      parts.push({ type: "step-start" });
      break;
    case "text-start":
    case "reasoning-start":
      parts.push({ type: chunk.type.replace("-start", ""), text: "", state: "done" });
      break;
    case "text-delta":
    case "reasoning-delta":
      parts.findLast(({ type }) => `${type}-delta` === chunk.type)!.text += chunk.delta;
      break;
    case "tool-input-available": {
      const { toolCallId, toolName, input, providerExecuted } = chunk;
      if (!providerExecuted) update(toolCallId, { providerExecuted });
      else parts.push({ type: `tool-${toolName}`, toolCallId, state: "input-available", input, providerExecuted });
      break;
    }
    case "tool-approval-request":
      update(chunk.toolCallId, {
        state: "approval-requested",
        approval: { id: chunk.approvalId, descriptor: chunk.approvalDescriptor },
      });
      break;
    case "tool-output-available":
      update(chunk.toolCallId, { state: "output-available", output: chunk.output });
      break;
    case "tool-output-error":
      update(chunk.toolCallId, { state: "output-error", errorText: chunk.errorText });
      break;
    case "tool-output-denied":
      update(chunk.toolCallId, { state: "output-denied" }).approval!.approved = false;
      break;
    case "finish":
      message.metadata = { ...message.metadata, ...chunk.messageMetadata };
      break;
    default:
      if (/^(file|source-|data-)/.test(chunk.type)) parts.push(chunk);
  }
}

/** Builds the messages of one turn from its stored events. */
function createTurnReader(turn: { turnId: string; messageId?: string }, linkFile: Link) {
  const { turnId } = turn;
  const translate = createTranslator({ linkFile });
  const answer: UiMessage = { id: turnId, role: "assistant", parts: [], metadata: { turnId } };
  const before: UiMessage[] = [];
  const after: UiMessage[] = [];
  let stop: AgentEvent | undefined;

  function add(event: TurnEvent): void {
    for (const chunk of translate(event)) addChunk(answer, chunk);
  }

  function addInput(list: UiMessage[], input: Message[], origin: InputOrigin | undefined): void {
    for (const { role, content } of input) {
      if (role === "tool" || !content.length) continue;
      const parts = partsOf(content).map((part) => userPartOf(part, linkFile));
      list.push({
        id: `${turnId}-${before.length + after.length}`,
        role,
        parts,
        ...(origin && { metadata: { origin } }),
      });
    }
  }

  return {
    read(event: AgentEvent): void {
      if (event.type === "agent_start") {
        stop = undefined;
        if (!event.input) return;
        addInput(before, event.input, event.origin);
        const first = before.findLast(({ role }) => role === "user");
        if (first) first.id = messageIdOf(turn);
      } else if (event.type === "input_added") {
        // Steering goes before the answer that it changed.
        addInput(stop ? after : before, event.input, event.origin);
      } else if (event.type === "agent_result" || event.type === "agent_end") {
        stop ??= event;
      } else {
        add(event);
      }
    },
    messages(): UiMessage[] {
      if (stop?.type === "agent_result") add({ type: "reply", reply: stop.reply, usage: stop.reply.usage });
      if (stop?.type === "agent_end") answer.metadata = { turnId, status: stop.status, error: stop.error?.code };
      return [...before, ...(answer.parts.length ? [answer] : []), ...after];
    },
  };
}

/** A session as `useChat` holds it. With `last`, only the turns that begin within that many of the newest messages are read. */
export async function uiMessagesOf(session: Session, linkFile: Link, last?: number): Promise<UiMessage[]> {
  const { turns, queued } = await session.snapshot({ last });
  // Rewound turns are in the log too, and get no reader.
  const readers = new Map(turns.map((turn) => [turn.turnId, createTurnReader(turn, linkFile)]));
  if (turns[0]) {
    const after = last === undefined ? 0 : await seqBeforeTurn(session, turns[0].turnId);
    for await (const event of session.events({ after, follow: false })) readers.get(event.turnId)?.read(event);
  }
  const unread = queued.map(({ id, messageId, input, origin }): UiMessage => {
    const parts = partsOf(input.at(-1)?.content ?? "").map((part) => userPartOf(part, linkFile));
    return { id: messageIdOf({ turnId: id, messageId }), role: "user", parts, ...(origin && { metadata: { origin } }) };
  });
  return [...[...readers.values()].flatMap((reader) => reader.messages()), ...unread];
}
