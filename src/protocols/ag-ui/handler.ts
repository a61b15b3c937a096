import type { Agent, Session } from "../../core/agent.ts";
import { canonicalJson, type Json } from "../../core/json.ts";
import { BELAY_PREFIX } from "../../core/names.ts";
import { toHttpError } from "../../http/errors.ts";
import { deferredSseResponse, sseFrame } from "../../http/sse.ts";
import type { Handler, ProtocolOptions } from "../context.ts";
import { readPostedJson } from "../request-checks.ts";
import { onAbort, type RunnerFactory } from "../turn-runner.ts";
import { clientState, conversationOf, readRunInput } from "./request.ts";
import { createRun } from "./run.ts";
import { startRun } from "./start.ts";

/** Belay's internal values, which are left out of the application's state. */
const INTERNAL_VALUES = ["untrusted", "trace", "compaction.postponed"];

async function valuesOf(session: Session | undefined): Promise<Record<string, Json>> {
  const values = (await session?.snapshot({ last: 0 }))?.values ?? {};
  // A user's value named `trace` is shown: Belay's own then has its prefix.
  const isInternal = (name: string) =>
    name.startsWith(BELAY_PREFIX) || (INTERNAL_VALUES.includes(name) && !Object.hasOwn(values, BELAY_PREFIX + name));
  return Object.fromEntries(Object.entries(values).filter(([name]) => !isInternal(name)));
}

export function createAgUiHandler(
  agent: Agent,
  { logger, heartbeatMs, bodyLimits }: ProtocolOptions,
  runnerFor: RunnerFactory,
): Handler {
  return async (request, caller) => {
    const input = readRunInput(await readPostedJson(request, bodyLimits), bodyLimits);
    const runner = runnerFor(agent, caller);
    const session = runner.session(input.threadId);
    const before = await valuesOf(session);
    const { turn, command } = await startRun(runner, input, conversationOf(input, before));
    // `abortRun()` only closes the connection, so a disconnect interrupts the turn, unless the client only watches.
    const onDisconnect = command.watch ? () => {} : turn.interrupt;
    onAbort(request.signal, onDisconnect);

    const run = createRun(input, runner.linkFile);
    let sentState = canonicalJson(input.state ?? {});
    function stateFrames(values: Record<string, Json>): string[] {
      const snapshot = { ...clientState(input.state, values), ...values };
      const text = canonicalJson(snapshot);
      if (text === sentState || !Object.keys(values).length) return [];
      sentState = text;
      return [sseFrame({ type: "STATE_SNAPSHOT", snapshot })];
    }

    async function* frames(): AsyncIterable<string> {
      yield sseFrame(run.started);
      yield* stateFrames(before);
      for await (const event of turn.events) {
        const eventFrames = run.read(event).map(sseFrame);
        const last = event.type === "reply" ? eventFrames.pop() : undefined;
        yield* eventFrames;
        // If the state cannot be read, the answer is still sent.
        if (last || event.type === "tool_result_end") yield* stateFrames(await valuesOf(session).catch(() => ({})));
        if (last) yield last;
      }
    }

    const errorFrame = (error: unknown): string =>
      run
        .read({ type: "failure", error: toHttpError(error, logger) })
        .map(sseFrame)
        .join("");
    return deferredSseResponse(frames(), { heartbeatMs, errorFrame, onCancel: onDisconnect });
  };
}
