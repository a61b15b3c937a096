import { type MessageWithFiles, textOf } from "../../core/message.ts";
import { continuation, toolAnswers } from "../conversation.ts";
import { trailingUserMessages } from "../history.ts";
import { SCRATCH_ID, type ScratchSessions, scratchId } from "../scratch-sessions.ts";
import type { TurnHooks, TurnRunner } from "../turn-runner.ts";
import type { TurnCommand } from "../turn-source.ts";
import type { ChatRequest } from "./request.ts";
import type { Completion } from "./response.ts";

// A stateless client's history lacks the calls of the agent's own tools. So the session is kept when a suspended turn
// has made such calls, or waits for a person. Its id is added to what the client will send back: a tool call's id, or
// the text of the question.

export interface Plan extends Pick<Completion, "callId" | "signature"> {
  command: TurnCommand;
  hooks?: TurnHooks;
}

const MARKED_CALL = /^(.+)_s([0-9a-f]{20})$/;

function markedSession(messages: MessageWithFiles[]): string | undefined {
  const last = messages.findLast((message) => message.role === "assistant");
  if (last?.role !== "assistant") return undefined;
  const token =
    MARKED_CALL.exec(last.toolCalls?.[0]?.id ?? "")?.[2] ?? SCRATCH_ID.exec(textOf(last.content ?? "").slice(-60))?.[1];
  return token && scratchId(token);
}

const unmarked = (message: MessageWithFiles): MessageWithFiles =>
  message.role === "tool" ? { ...message, toolCallId: message.toolCallId.replace(MARKED_CALL, "$1") } : message;

async function continued(runner: TurnRunner, { messages, options }: ChatRequest): Promise<TurnCommand | undefined> {
  const sessionId = markedSession(messages);
  if (!sessionId) return undefined;
  const pending = await runner.pending(sessionId);
  if (!pending.length) return undefined;
  const next = continuation(pending, toolAnswers(pending, messages.map(unmarked)), trailingUserMessages(messages));
  if (next) return { sessionId, options, ...next };
  await runner.session(sessionId)?.delete();
  return undefined;
}

export async function planStateless(runner: TurnRunner, scratch: ScratchSessions, chat: ChatRequest): Promise<Plan> {
  const fresh: TurnCommand = { sessionId: scratchId(), input: chat.messages, options: chat.options, fresh: true };
  const command = (await continued(runner, chat)) ?? fresh;
  const { sessionId } = command;
  let ranTools = !command.fresh;
  let keepSession = false;
  return {
    command,
    hooks: {
      onEvent(event) {
        if (event.type === "tool_result_end") ranTools = true;
      },
      onStop(stop) {
        const pending = stop.type === "reply" ? stop.reply.pending : [];
        keepSession = pending.some(({ kind }) => ranTools || kind !== "external");
        return scratch.cleanUp(runner, sessionId, stop, keepSession);
      },
    },
    callId: (id) => (keepSession ? `${id}_s${SCRATCH_ID.exec(sessionId)![1]}` : id),
    signature: `\n(session ${sessionId})`,
  };
}
