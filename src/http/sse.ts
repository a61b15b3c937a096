import { chunkSource, type StreamOptions, streamBody } from "./stream.ts";

/** Proxies drop a silent connection, often after 30 or 60 seconds. */
export const DEFAULT_HEARTBEAT_MS = 15_000;

/** An SSE comment, which clients ignore. */
export const HEARTBEAT = ":\n\n";

const HEADERS = {
  "content-type": "text/event-stream",
  "cache-control": "no-store, no-transform",
  "x-accel-buffering": "no",
};

/** One server-sent event, with `data` as JSON. */
export const sseFrame = (data: unknown): string => `data: ${JSON.stringify(data)}\n\n`;

export const sseFrameWithId = (id: number, data: unknown): string => `id: ${id}\n${sseFrame(data)}`;

export const namedSseFrame = (name: string, data: unknown): string => `event: ${name}\n${sseFrame(data)}`;

export interface SseOptions extends Pick<StreamOptions, "signal" | "onCancel" | "onEnd"> {
  heartbeatMs: number;
  headers?: Record<string, string>;
}

/** Streams `frames` as fast as the client reads them, with a heartbeat after each `heartbeatMs` of silence. */
export function sseResponse(frames: AsyncIterable<string>, { heartbeatMs, headers, ...options }: SseOptions): Response {
  const body = streamBody(chunkSource(frames), { ...options, heartbeat: { text: HEARTBEAT, afterMs: heartbeatMs } });
  return new Response(body, { headers: { ...HEADERS, ...headers } });
}

/**
 * Like `sseResponse`, but sends no headers until the first frame or heartbeat. If `frames` throws before then, this
 * rejects, so the caller can still answer with an HTTP status. A later error is sent as `errorFrame(error)`.
 */
export async function deferredSseResponse(
  frames: AsyncIterable<string>,
  options: SseOptions & { errorFrame(error: unknown): string },
): Promise<Response> {
  const iterator = frames[Symbol.asyncIterator]();
  const first = iterator.next();
  let timer: NodeJS.Timeout | undefined;
  const silence = new Promise<"silence">((resolve) => {
    timer = setTimeout(() => resolve("silence"), options.heartbeatMs).unref();
  });
  const start = await Promise.race([first, silence]).finally(() => clearTimeout(timer));

  async function* allFrames(): AsyncIterable<string> {
    try {
      if (start === "silence") yield HEARTBEAT;
      for (let frame = await first; !frame.done; frame = await iterator.next()) yield frame.value;
    } catch (error) {
      yield options.errorFrame(error);
    }
  }

  function onCancel(): void {
    options.onCancel?.();
    iterator.return?.().catch(() => {});
  }

  return sseResponse(allFrames(), { ...options, onCancel });
}
