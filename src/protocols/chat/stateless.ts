import { type InputMessage, textOf } from "../../core/message.ts";
import { continuation, toolAnswers } from "../conversation.ts";
import { lastWords } from "../history.ts";
import { SCRATCH_ID, type Scratch, scratchId } from "../scratch.ts";
import type { TurnOrder } from "../sources.ts";
import type { Hooks, Runner } from "../turn.ts";
import type { ChatRequest } from "./request.ts";
import type { Completion } from "./response.ts";

// A stateless client's history lacks the calls of the agent's own tools. So a turn that has made some, or that waits
// for a person, keeps its session, and names it in what the client will send back: a call's id, or the question.

export interface Plan extends Pick<Completion, "callId" | "signature"> {
  order: TurnOrder;
  hooks?: Hooks;
}

const MARKED_CALL = /^(.+)_s([0-9a-f]{20})$/;

function markedSession(messages: InputMessage[]): string | undefined {
  const last = messages.findLast((message) => message.role === "assistant");
  if (last?.role !== "assistant") return undefined;
  const token =
    MARKED_CALL.exec(last.toolCalls?.[0]?.id ?? "")?.[2] ?? SCRATCH_ID.exec(textOf(last.content ?? "").slice(-60))?.[1];
  return token && scratchId(token);
}

const unmarked = (message: InputMessage): InputMessage =>
  message.role === "tool" ? { ...message, toolCallId: message.toolCallId.replace(MARKED_CALL, "$1") } : message;

async function continued(runner: Runner, { messages, options }: ChatRequest): Promise<TurnOrder | undefined> {
  const sessionId = markedSession(messages);
  if (!sessionId) return undefined;
  const pending = await runner.pending(sessionId);
  if (!pending.length) return undefined;
  const going = continuation(pending, toolAnswers(pending, messages.map(unmarked)), lastWords(messages));
  if (going) return { sessionId, options, ...going };
  await runner.session(sessionId)?.delete();
  return undefined;
}

export async function planStateless(runner: Runner, scratch: Scratch, chat: ChatRequest): Promise<Plan> {
  const fresh: TurnOrder = { sessionId: scratchId(), input: chat.messages, options: chat.options, fresh: true };
  const order = (await continued(runner, chat)) ?? fresh;
  const { sessionId } = order;
  let acted = !order.fresh;
  let stays = false;
  return {
    order,
    hooks: {
      onStep(step) {
        if (step.type === "tool_result_end") acted = true;
      },
      onStop(stop) {
        const pending = stop.type === "reply" ? stop.reply.pending : [];
        stays = pending.some(({ kind }) => acted || kind !== "external");
        return scratch.settle(runner, sessionId, stop, stays);
      },
    },
    callId: (id) => (stays ? `${id}_s${SCRATCH_ID.exec(sessionId)![1]}` : id),
    signature: `\n(session ${sessionId})`,
  };
}
