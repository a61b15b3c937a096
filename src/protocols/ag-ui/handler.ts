import type { Agent, Session } from "../../core/agent.ts";
import { canonicalJson, type Json } from "../../core/json.ts";
import { toHttpError } from "../../http/errors.ts";
import { deferredSseResponse, sseFrame } from "../../http/sse.ts";
import type { Handler, Host } from "../binding.ts";
import { readPostedJson } from "../body.ts";
import { orderFor } from "../conversation.ts";
import { onAbort, type Runners } from "../turn.ts";
import { clientState, conversationOf, readRunInput } from "./request.ts";
import { createRun } from "./run.ts";

/** Belay's own book-keeping, which is no part of an application's state. */
const INTERNAL = ["untrusted", "trace", "compaction.postponed"];

async function valuesOf(session: Session | undefined): Promise<Record<string, Json>> {
  const values = (await session?.state())?.values ?? {};
  return Object.fromEntries(Object.entries(values).filter(([name]) => !INTERNAL.includes(name)));
}

export function createAgUiHandler(
  agent: Agent,
  { logger, heartbeatMs, maxBodyBytes }: Host,
  runners: Runners,
): Handler {
  return async (request, binding) => {
    const input = readRunInput(await readPostedJson(request, maxBodyBytes));
    const runner = runners(agent, binding);
    const session = runner.session(input.threadId);
    const before = await valuesOf(session);
    const order = await orderFor(runner, conversationOf(input, before));
    const turn = await runner.start(order);
    // `abortRun()` only hangs up, so that has to mean stop. A client that only watches has no say.
    const hangUp = order.watch ? () => {} : turn.interrupt;
    onAbort(request.signal, hangUp);

    const run = createRun(input);
    let shown = canonicalJson(input.state ?? {});
    function stateFrames(values: Record<string, Json>): string[] {
      const snapshot = { ...clientState(input.state, values), ...values };
      const text = canonicalJson(snapshot);
      if (text === shown || !Object.keys(values).length) return [];
      shown = text;
      return [sseFrame({ type: "STATE_SNAPSHOT", snapshot })];
    }

    async function* frames(): AsyncIterable<string> {
      yield sseFrame(run.started);
      yield* stateFrames(before);
      for await (const step of turn.steps) {
        const events = run.read(step).map(sseFrame);
        const last = step.type === "reply" ? events.pop() : undefined;
        yield* events;
        // A state that cannot be read just now is no reason to lose the answer.
        if (last || step.type === "tool_result_end") yield* stateFrames(await valuesOf(session).catch(() => ({})));
        if (last) yield last;
      }
    }

    const errorFrame = (error: unknown): string =>
      run
        .read({ type: "failure", refusal: toHttpError(error, logger) })
        .map(sseFrame)
        .join("");
    return deferredSseResponse(frames(), { heartbeatMs, errorFrame, onCancel: hangUp });
  };
}
