// After a 429, a model's calls wait together while one at a time, the probe, is sent. If the probe is refused, they all
// fail with its error and send nothing, so each caller's own retries and fallback models decide what happens next.
import { LRUCache } from "lru-cache";
import type { ModelError } from "../../core/model.ts";
import { pause as sleep, unlessAborted } from "../../lib/abort.ts";

const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 2000;
/** No call is tried again after a longer `Retry-After`, so there is nothing to hold back. */
const LONGEST_RETRY_AFTER_MS = 60_000;
/** A probe that is silent for this long is joined by another. */
const PROBE_PATIENCE_MS = 5000;
const JITTER_PER_CALL_MS = 10;
const LONGEST_JITTER_MS = 2000;

type Outcome = { refusal: ModelError } | { jitterMs: number };

interface Pause {
  probeAt: number;
  refusedProbes: number;
  waiters: Set<(outcome: Outcome) => void>;
}

// With `max`, the cache would allocate all of its room at start-up.
const pauses = new LRUCache<string, Pause>({ maxSize: 10_000, sizeCalculation: () => 1 });

/** Waits until a call may be sent. Resolves to true if the call is a probe, whose outcome must be reported. */
export async function waitOutPause(key: string, signal: AbortSignal): Promise<boolean> {
  for (let pause = pauses.get(key); pause; pause = pauses.get(key)) {
    if (performance.now() >= pause.probeAt) {
      pause.probeAt = performance.now() + PROBE_PATIENCE_MS;
      return true;
    }
    const outcome = await nextOutcome(pause, signal);
    if ("refusal" in outcome) throw outcome.refusal;
    if (outcome.jitterMs) await sleep(Math.random() * outcome.jitterMs, signal);
  }
  return false;
}

/** Waits for a probe's outcome, or until the next probe is due. */
async function nextOutcome(pause: Pause, signal: AbortSignal): Promise<Outcome> {
  let wake!: (outcome: Outcome) => void;
  const outcome = new Promise<Outcome>((resolve) => {
    wake = resolve;
  });
  const timer = setTimeout(wake, pause.probeAt - performance.now(), { jitterMs: 0 });
  pause.waiters.add(wake);
  try {
    return await unlessAborted(signal, outcome);
  } finally {
    clearTimeout(timer);
    pause.waiters.delete(wake);
  }
}

export function reportRateLimit(key: string, refusal: ModelError, wasProbe: boolean): void {
  const namedMs = refusal.retryAfterMs;
  const known = pauses.get(key);
  if (known && !wasProbe) return;
  const pause = known ?? { probeAt: 0, refusedProbes: 0, waiters: new Set() };
  if (wasProbe) pause.refusedProbes++;
  const pauseMs = namedMs ?? Math.min(LONGEST_PAUSE_MS, FIRST_PAUSE_MS * 2 ** pause.refusedProbes);
  pause.probeAt = performance.now() + pauseMs;
  if (pauseMs > LONGEST_RETRY_AFTER_MS) pauses.delete(key);
  else pauses.set(key, pause);
  for (const wake of pause.waiters) wake({ refusal });
}

/** A probe was not refused, so the waiting calls are sent, each after a random delay. */
export function endPause(key: string): void {
  const waiters = pauses.get(key)?.waiters ?? new Set();
  pauses.delete(key);
  const jitterMs = Math.min(LONGEST_JITTER_MS, waiters.size * JITTER_PER_CALL_MS);
  for (const wake of waiters) wake({ jitterMs });
}
