import { type Model, type ModelCall, ModelError, type ModelSettings } from "../../core/model.ts";
import { createPermits } from "./permits.ts";
import { endPause, reportRateLimit, waitOutPause } from "./rate-limit-pause.ts";

const MINUTE_MS = 60_000;

// These belong to the process, because a model that a function picks is resolved again for each turn.
const runningCalls = createPermits();
const callsThisMinute = createPermits();

interface SharedLimits extends Pick<ModelSettings, "concurrency" | "requestsPerMinute" | "apiKey"> {
  /** The address and the model. Calls with the same target share their limits. */
  target: string;
}

/** Makes each call wait for `concurrency`, for the end of a 429's pause, and for `requestsPerMinute`. */
export function shareLimits(generate: Model["generate"], limits: SharedLimits): Model["generate"] {
  const { target, concurrency, requestsPerMinute, apiKey = "" } = limits;
  // A provider limits each account by itself, so one tenant's 429 must not pause another.
  const account = `${target} ${apiKey}`;

  return async (request, call) => {
    const { signal } = call;
    call.waiting?.();
    const release = await runningCalls.take(target, concurrency, signal);
    try {
      let isProbe = await waitOutPause(account, signal);
      const releaseAfterMinute = await callsThisMinute.take(target, requestsPerMinute, signal);
      if (releaseAfterMinute) setTimeout(releaseAfterMinute, MINUTE_MS).unref();
      call.alive();

      const probePassed = () => {
        if (isProbe) endPause(account);
        isProbe = false;
      };
      try {
        return await generate(request, isProbe ? onEachDelta(call, probePassed) : call);
      } catch (error) {
        if (isRateLimit(error)) reportRateLimit(account, error, isProbe);
        if (isRateLimit(error) || signal.aborted) isProbe = false;
        throw error;
      } finally {
        probePassed();
      }
    } finally {
      release?.();
    }
  };
}

const isRateLimit = (error: unknown): error is ModelError =>
  error instanceof ModelError && error.kind === "transient" && error.status === 429;

/** A status of 200 does not show that a call passed, since a gateway may report the 429 inside the stream. */
function onEachDelta(call: ModelCall, listener: () => void): ModelCall {
  return {
    ...call,
    emit(delta) {
      listener();
      call.emit(delta);
    },
  };
}
