import type { ElicitResult, RequestId, RequestOptions } from "@modelcontextprotocol/client";
import { MAX_DELAY_MS, type ToolContext } from "../../kit.ts";
import type { Elicitation } from "./elicitation.ts";

export type CallContext = Pick<ToolContext, "signal" | "progress">;

export type CallOutcome =
  | { kind: "answered"; result: Record<string, unknown> }
  /** The server answered with an error. */
  | { kind: "refused"; reason: string }
  /** The server did not accept the caller's token. `challenge` is its `WWW-Authenticate`. */
  | { kind: "unauthorized"; reason: string; challenge: string | undefined }
  /** The token is valid, and lacks a scope that `challenge` names. */
  | { kind: "lacksScope"; reason: string; challenge: string | undefined }
  /** The call did not run, so it is safe to send again. For example, the server has forgotten the session. */
  | { kind: "unsent"; reason: string }
  /** The connection broke during the call, which may or may not have run. */
  | { kind: "lost"; reason: string }
  /** The server asks a question, and keeps the call open. */
  | {
      kind: "asks";
      elicitation: Elicitation;
      reply(result: ElicitResult, ctx: CallContext): Promise<CallOutcome>;
      abandon(): void;
    };

interface Call {
  requestId?: RequestId;
  progress: CallContext["progress"];
  stop: AbortController;
  questions: { elicitation: Elicitation; reply(result: ElicitResult): void }[];
  /** Ids of the questions that came in this call's own reply stream. */
  questionIds: Set<RequestId>;
  onQuestion?(): void;
}

/** A cancelled call may run on at the server. For this long, a question that names no call could be its question. */
const CANCELLED_CALL_MS = 60_000;

/** The calls in flight on one connection. It gives each of the server's questions to the call that it belongs to. */
export function createCalls(hooks: { redact(text: string): string; onEnded(): void }) {
  const calls = new Map<RequestId, Call>();
  let nextTag = 0;
  let cancelledAt = -Infinity;

  function cancel(call: Call): void {
    cancelledAt = performance.now();
    for (const { reply } of call.questions.splice(0)) reply({ action: "cancel" });
    call.stop.abort("The caller stopped waiting.");
  }

  /** Waits for the call's end or its next question. */
  async function follow(call: Call, ended: Promise<CallOutcome>, ctx: CallContext): Promise<CallOutcome> {
    const onAbort = () => cancel(call);
    ctx.signal.addEventListener("abort", onAbort);
    call.progress = ctx.progress;
    const asked = new Promise<void>((resolve) => {
      call.onQuestion = resolve;
      if (call.questions.length) resolve();
    });
    const outcome = await Promise.race([ended, asked]);
    ctx.signal.removeEventListener("abort", onAbort);
    ctx.signal.throwIfAborted();
    return (
      outcome ?? {
        kind: "asks",
        elicitation: call.questions[0]!.elicitation,
        reply(result, laterCtx) {
          call.questions.shift()?.reply(result);
          return follow(call, ended, laterCtx);
        },
        abandon: () => cancel(call),
      }
    );
  }

  function callOfQuestion(id: RequestId): Call | undefined {
    const all = [...calls.values()];
    const owner = all.find(({ questionIds }) => questionIds.delete(id));
    const hasOneCandidate = all.length === 1 && performance.now() - cancelledAt > CANCELLED_CALL_MS;
    return owner ?? (hasOneCandidate ? all[0] : undefined);
  }

  return {
    count: () => calls.size,

    /** `send` must not reject. */
    start(send: (options: RequestOptions) => Promise<CallOutcome>, ctx: CallContext): Promise<CallOutcome> {
      ctx.signal.throwIfAborted();
      const tag = nextTag++;
      const call: Call = { progress: ctx.progress, stop: new AbortController(), questions: [], questionIds: new Set() };
      calls.set(tag, call);
      const ended = send({
        relatedRequestId: tag,
        signal: call.stop.signal,
        timeout: MAX_DELAY_MS,
        allowInputRequired: true,
        onprogress: ({ progress, total, message }) =>
          call.progress(`${hooks.redact(message ?? (total ? `${progress}/${total}` : String(progress)))}\n`),
      }).finally(() => {
        calls.delete(tag);
        hooks.onEnded();
      });
      return follow(call, ended, ctx);
    },

    onRequest(tag: RequestId, id: RequestId): void {
      const call = calls.get(tag);
      if (call) call.requestId = id;
    },

    onQuestionInReply(requestId: RequestId, questionId: RequestId): void {
      for (const call of calls.values()) if (call.requestId === requestId) call.questionIds.add(questionId);
    },

    /** A question whose call is not certain is declined, because it might be shown to another user. */
    async ask(id: RequestId, elicitation: Elicitation): Promise<ElicitResult> {
      const call = callOfQuestion(id);
      if (!call) return { action: "decline" };
      return new Promise((reply) => {
        call.questions.push({ elicitation, reply });
        call.onQuestion?.();
      });
    },
  };
}
