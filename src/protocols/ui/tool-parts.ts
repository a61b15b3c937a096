import type { EventBody } from "../../core/event.ts";
import { textOf } from "../../core/message.ts";
import type { Answer, InputRequest } from "../../core/permissions.ts";
import { describeRequest, needsDecision } from "../answers.ts";
import { parseJson } from "../request-checks.ts";
import { hasOutcome, isToolPart, requestPartId, type UiChunk, type UiPart } from "./wire.ts";

/** What the page knows of one tool part. */
interface Call {
  state: "streaming" | "open" | "done";
  /** The request that the part shows. */
  requestId?: string;
  /** It is in the message's last step, which is the only one that the SDK's `sendAutomaticallyWhen` helpers read. */
  inLastStep: boolean;
}

function callsIn(parts: UiPart[]): Map<string, Call> {
  const lastStep = parts.findLastIndex(({ type }) => type === "step-start");
  const calls = new Map<string, Call>();
  for (const [index, part] of parts.entries()) {
    if (!isToolPart(part)) continue;
    const isPages = part.providerExecuted === false;
    const unfinished = part.state === "input-streaming" ? "streaming" : "open";
    calls.set(part.toolCallId, {
      // The page's own output counts once the session has taken it.
      state: hasOutcome(part) && !isPages ? "done" : unfinished,
      requestId: isPages ? part.toolCallId.replace(requestPartId(""), "") : part.approval?.id,
      inLastStep: index > lastStep,
    });
  }
  return calls;
}

/** A tool that returned an object or a list has its result stored as JSON. */
const outputOf = (text: string): unknown => (/^[[{]/.test(text) ? (parseJson(text) ?? text) : text);

/**
 * Keeps one message's tool parts in step with the turn. A call is `providerExecuted`, so that the page leaves it
 * alone, except while the turn waits for the page to run it.
 */
export function createToolParts(shown: UiPart[], send: (chunk: UiChunk) => void, startStep: () => void) {
  const calls = callsIn(shown);

  function open(toolCallId: string, toolName: string, input: unknown): Call {
    const call: Call = { state: "open", inLastStep: true };
    calls.set(toolCallId, call);
    send({ type: "tool-input-available", toolCallId, toolName, input, providerExecuted: true });
    return call;
  }

  function finish(toolCallId: string, outcome: { output: unknown } | { errorText: string } | "denied"): void {
    const call = calls.get(toolCallId);
    if (!call || call.state === "done") return;
    call.state = "done";
    const part = { toolCallId, providerExecuted: true };
    if (outcome === "denied") send({ type: "tool-output-denied", toolCallId });
    else if ("output" in outcome) send({ type: "tool-output-available", ...part, ...outcome });
    else send({ type: "tool-output-error", ...part, ...outcome });
  }

  function ask(toolCallId: string, call: Call, request: InputRequest): void {
    const { id, kind, tool, args, by, from, expiresAt } = request;
    call.requestId = id;
    if (needsDecision(request)) {
      const approvalDescriptor = { kind, message: describeRequest(request), by, from, expiresAt };
      send({ type: "tool-approval-request", toolCallId, approvalId: id, approvalDescriptor });
    } else {
      send({ type: "tool-input-available", toolCallId, toolName: tool, input: args, providerExecuted: false });
    }
  }

  const partShowing = (requestId: string) => [...calls].find(([, call]) => call.requestId === requestId)?.[0];

  function resolve(request: InputRequest, answer: Answer | undefined): void {
    const partId = partShowing(request.id) ?? request.id;
    const call = calls.get(partId);
    if (!call || call.state === "done") return;
    if (answer && "result" in answer) {
      finish(partId, { output: answer.result });
    } else if (answer?.decision === "approve") {
      if (partId !== request.id) finish(partId, { output: "Approved." });
    } else if (needsDecision(request)) {
      // The SDK accepts a denied part only with its approval.
      if (!call.requestId) ask(partId, call, request);
      finish(partId, "denied");
    } else {
      finish(partId, { errorText: answer?.reason ?? "The request was not answered." });
    }
  }

  return {
    read(event: EventBody): void {
      if (event.type === "tool_call_start") {
        calls.set(event.id, { state: "streaming", inLastStep: true });
        send({ type: "tool-input-start", toolCallId: event.id, toolName: event.name, providerExecuted: true });
      } else if (event.type === "tool_call_delta" && calls.get(event.id)?.state === "streaming") {
        send({ type: "tool-input-delta", toolCallId: event.id, inputTextDelta: event.delta });
      } else if (event.type === "tool_call_end") {
        open(event.id, event.name, event.args ?? {});
      } else if (event.type === "tool_result_end") {
        const text = textOf(event.content ?? "");
        const outcome = event.isError ? { errorText: text } : { output: outputOf(text) };
        finish(event.id, outcome);
        finish(requestPartId(event.id), outcome);
      } else if (event.type === "input_resolved") {
        resolve(event.request, event.answer);
      }
    },

    /** Whether the page has this call with its whole input. */
    has: (toolCallId: string): boolean => (calls.get(toolCallId)?.state ?? "streaming") !== "streaming",

    endStep(): void {
      for (const call of calls.values()) call.inLastStep = false;
    },

    /** Ends the calls in this state with an error, since they will get no result. */
    abandon(state: "streaming" | "open", errorText: string): void {
      for (const [id, call] of calls) if (call.state === state) finish(id, { errorText });
    },

    /** Shows what the turn waits for, and the page has not been asked yet. */
    askAll(pending: InputRequest[]): void {
      const fresh = pending.filter(({ id, kind }) => kind !== "authorization" && !partShowing(id));
      // While a call that was approved waits for a sign-in, the SDK would send its approval again and again.
      if (pending.every(({ kind }) => kind === "authorization")) startStep();
      if (!fresh.length) return;
      const waiting = [...calls].filter(([, call]) => call.inLastStep && call.state !== "done").map(([id]) => id);
      // The SDK sends approvals only when all of the step's calls are settled. A call that waits for a child, or behind
      // another call, never is. The requests then get parts of their own, in a new step.
      const blocks = (id: string) => !pending.some((request) => request.id === id);
      const inPlace =
        fresh.every(({ id }) => waiting.includes(id)) && !(fresh.some(needsDecision) && waiting.some(blocks));
      if (!inPlace) startStep();
      for (const request of fresh) {
        const partId = inPlace ? request.id : requestPartId(request.id);
        ask(partId, inPlace ? calls.get(partId)! : open(partId, request.tool, request.args), request);
      }
    },
  };
}
