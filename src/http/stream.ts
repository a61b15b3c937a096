type Chunk = string | Uint8Array;

export interface ChunkSource {
  next(): Promise<{ done?: boolean; value?: Chunk }>;
  /** Called when nobody will read any more chunks. */
  stop(): unknown;
}

export function chunkSource(chunks: AsyncIterable<Chunk>): ChunkSource {
  const iterator = chunks[Symbol.asyncIterator]();
  return { next: () => iterator.next(), stop: () => iterator.return?.() };
}

/** Short texts are joined up to about this length. */
const JOINED_CHARS = 32_000;

/** Joins the texts that are ready at the same moment, since each chunk of a body costs a write. It delays none. */
export async function* joinReadyTexts(texts: AsyncIterable<string>): AsyncGenerator<string> {
  const iterator = texts[Symbol.asyncIterator]();
  let pending: Promise<IteratorResult<string>> | undefined;
  try {
    for (;;) {
      const first = await (pending ?? iterator.next());
      if (first.done) return;
      pending = undefined;
      let joined = first.value;
      // A tick runs once no promise is left to settle, which means that `texts` is waiting for something.
      const mustWait = new Promise<undefined>((resolve) => process.nextTick(resolve));
      while (joined.length < JOINED_CHARS) {
        pending = iterator.next();
        // An error is thrown by the outer loop, after the texts that came before it.
        const next = await Promise.race([pending, mustWait]).catch(() => undefined);
        if (!next || next.done) break;
        pending = undefined;
        joined += next.value;
      }
      yield joined;
    }
  } finally {
    await iterator.return?.();
  }
}

export interface StreamOptions {
  /** Ends the body early. */
  signal?: AbortSignal;
  /** The error that the reader gets when `signal` aborts. Without one, the body ends normally. */
  abortError?(): Error | undefined;
  /** Text to send whenever the source has been silent for `afterMs`. */
  heartbeat?: { text: string; afterMs: number };
  /** Called when the reader cancels the body. */
  onCancel?(): void;
  /** Called once, however the body ends. */
  onEnd?(): void;
}

/** A response body that asks for a chunk only after the last one was read, so a stalled client costs one chunk. */
export function streamBody(source: ChunkSource, options: StreamOptions): ReadableStream<Uint8Array> {
  const { signal, heartbeat } = options;
  let heartbeatTimer: NodeJS.Timeout | undefined;
  let ended = false;

  async function stopSource(): Promise<void> {
    await source.stop();
  }

  function end(tellReader?: () => void): void {
    if (ended) return;
    ended = true;
    clearInterval(heartbeatTimer);
    tellReader?.();
    options.onEnd?.();
    stopSource().catch(() => {});
  }

  return new ReadableStream({
    start(controller) {
      function abort(): void {
        const error = options.abortError?.();
        end(() => (error ? controller.error(error) : controller.close()));
      }
      if (signal?.aborted) return abort();
      signal?.addEventListener("abort", abort, { once: true });
      if (!heartbeat) return;
      heartbeatTimer = setInterval(() => {
        if (controller.desiredSize === 1) controller.enqueue(Buffer.from(heartbeat.text));
      }, heartbeat.afterMs).unref();
    },
    async pull(controller) {
      try {
        const { done, value } = await source.next();
        if (ended) return;
        if (done) return end(() => controller.close());
        heartbeatTimer?.refresh();
        controller.enqueue(typeof value === "string" ? Buffer.from(value) : value!);
      } catch (error) {
        end(() => controller.error(error));
      }
    },
    cancel() {
      options.onCancel?.();
      end();
    },
  });
}
