/** Proxies drop a silent connection, often after 30 or 60 seconds. */
const HEARTBEAT_MS = 15_000;

const HEARTBEAT = ": waiting\n\n";

const encoder = new TextEncoder();

export const frame = (data: unknown): string => `data: ${JSON.stringify(data)}\n\n`;

export interface SseOptions {
  headers?: Record<string, string>;
  /** The client has gone. */
  onCancel?(): void;
}

/**
 * Streams `frames` as fast as the client reads. The response waits for the first frame or heartbeat, so that a throw
 * before then is this function's, and can be given an HTTP status. After a heartbeat, `lateError` frames it.
 */
export async function sseResponse(
  frames: AsyncIterable<string>,
  lateError: (error: unknown) => string,
  options: SseOptions = {},
): Promise<Response> {
  const iterator = frames[Symbol.asyncIterator]();
  let waiting = false;
  let ready: (() => string | undefined) | undefined;
  let wake = (): void => {};

  /** The next frame, a heartbeat, or `undefined` at the end. */
  async function next(): Promise<string | undefined> {
    if (!waiting) {
      waiting = true;
      const arrive = (outcome: () => string | undefined): void => {
        ready = outcome;
        wake();
      };
      iterator.next().then(
        ({ value }) => arrive(() => value),
        (error) =>
          arrive(() => {
            throw error;
          }),
      );
    }
    if (!ready) {
      let timer: NodeJS.Timeout | undefined;
      await new Promise<void>((resolve) => {
        wake = resolve;
        timer = setTimeout(resolve, HEARTBEAT_MS).unref();
      });
      clearTimeout(timer);
    }
    const outcome = ready;
    if (!outcome) return HEARTBEAT;
    [waiting, ready] = [false, undefined];
    return outcome();
  }

  const first = await next();
  let cancelled = false;
  const body = new ReadableStream<Uint8Array>({
    start: (controller) => (first === undefined ? controller.close() : controller.enqueue(encoder.encode(first))),
    async pull(controller) {
      const text = await next().catch(lateError);
      if (cancelled) return;
      if (text === undefined) controller.close();
      else controller.enqueue(encoder.encode(text));
    },
    cancel() {
      cancelled = true;
      options.onCancel?.();
      iterator.return?.().catch(() => {});
    },
  });
  const headers = { "content-type": "text/event-stream", "cache-control": "no-cache", "x-accel-buffering": "no" };
  return new Response(body, { headers: { ...headers, ...options.headers } });
}
