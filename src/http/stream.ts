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

const FREE_CHUNKS = 12;
const CHUNK_EVERY_MS = 10;

/** A token bucket. Gives the milliseconds that each chunk should wait, which are none while the stream is slow. */
function createChunkPacer(): () => number {
  let dueAt = -Infinity;
  return () => {
    const now = performance.now();
    const earliest = now - FREE_CHUNKS * CHUNK_EVERY_MS;
    dueAt = Math.min(Math.max(dueAt, earliest), now) + CHUNK_EVERY_MS;
    return dueAt - now;
  };
}

/**
 * Joins the texts that are ready at the same moment, since each chunk of a body costs a write. A text waits for others,
 * at most `CHUNK_EVERY_MS`, only in a stream that keeps up a higher rate than that.
 */
export async function* joinReadyTexts(texts: AsyncIterable<string>): AsyncGenerator<string> {
  const iterator = texts[Symbol.asyncIterator]();
  const nextWaitMs = createChunkPacer();
  let pending: Promise<IteratorResult<string>> | undefined;

  /** A `Promise.race` for each text would be shorter, and costs several times as much. */
  function joinReadyTo(first: string, resolve: (joined: string) => void): void {
    let joined = "";
    let isOver = false;
    let timer: NodeJS.Timeout | undefined;
    function finish(): void {
      clearTimeout(timer);
      if (!isOver) resolve(joined);
      isOver = true;
    }
    function add(text: string): void {
      joined += text;
      pending = joined.length < JOINED_CHARS ? iterator.next() : undefined;
      // The end, or an error, is left to the loop below, and comes after the texts before it.
      if (pending) pending.then((next) => (isOver || next.done ? finish() : add(next.value)), finish);
      else finish();
    }
    const waitMs = nextWaitMs();
    if (waitMs > 0) timer = setTimeout(finish, waitMs);
    // A tick runs once no promise is left to settle, which means that `texts` is waiting for something.
    else process.nextTick(finish);
    add(first);
  }

  try {
    for (;;) {
      const first = await (pending ?? iterator.next());
      if (first.done) return;
      yield await new Promise<string>((resolve) => joinReadyTo(first.value, resolve));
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
