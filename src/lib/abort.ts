import type { Awaitable } from "../core/json.ts";

/**
 * Waits for `work`, but rejects as soon as `signal` is aborted, even if the work ignores it.
 *
 * @example
 * const rows = await unlessAborted(ctx.signal, database.query(sql));
 */
export function unlessAborted<T>(signal: AbortSignal, work: Awaitable<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason);
    if (signal.aborted) abort();
    else signal.addEventListener("abort", abort, { once: true });
    const settle =
      <V>(finish: (value: V) => void) =>
      (value: V) => {
        signal.removeEventListener("abort", abort);
        finish(value);
      };
    Promise.resolve(work).then(settle(resolve), settle(reject));
  });
}

export async function pause(ms: number, signal: AbortSignal): Promise<void> {
  let timer: NodeJS.Timeout | undefined;
  try {
    await unlessAborted(
      signal,
      new Promise((resolve) => {
        timer = setTimeout(resolve, ms);
      }),
    );
  } finally {
    clearTimeout(timer);
  }
}

/** Waits for `work`, but no longer than `ms`. The work is not stopped. */
export async function waitAtMost(ms: number, work: Promise<unknown>): Promise<void> {
  let timer: NodeJS.Timeout | undefined;
  await Promise.race([work, new Promise((resolve) => (timer = setTimeout(resolve, ms)))]);
  clearTimeout(timer);
}

/**
 * A controller that is also aborted when `parent` is. Call `unlink` when the work is done.
 *
 * @example
 * const { controller, unlink } = linkedController(ctx.signal);
 * await download(controller.signal).finally(unlink);
 */
export function linkedController(parent: AbortSignal): { controller: AbortController; unlink(): void } {
  const controller = new AbortController();
  const abort = () => controller.abort(parent.reason);
  if (parent.aborted) abort();
  else parent.addEventListener("abort", abort, { once: true });
  return { controller, unlink: () => parent.removeEventListener("abort", abort) };
}
