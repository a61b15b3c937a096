import { linkedController, unlessAborted } from "../lib/abort.ts";

const CALL_TIMEOUT_MS = 15_000;
export const FILE_TIMEOUT_MS = 120_000;

/** Runs one of an adapter's methods. It rejects when `signal` is aborted or the time is up, even if the adapter hangs. */
export async function callPlatform<T>(
  signal: AbortSignal,
  call: (signal: AbortSignal) => T | Promise<T>,
  timeoutMs = CALL_TIMEOUT_MS,
): Promise<T> {
  const { controller, unlink } = linkedController(signal);
  const timeOut = () => controller.abort(new Error(`the platform gave no answer in ${timeoutMs / 1000} seconds`));
  const timer = setTimeout(timeOut, timeoutMs);
  try {
    controller.signal.throwIfAborted();
    return await unlessAborted(controller.signal, call(controller.signal));
  } finally {
    clearTimeout(timer);
    unlink();
  }
}
