/** One request, from its arrival to the end of its response. */
export interface OpenRequest {
  /** Aborts when the client disconnects, or when a shutdown stops waiting for this request. */
  readonly signal: AbortSignal;
  readonly clientDisconnected: boolean;
  /** Marks a request that the client can continue on another node. A shutdown aborts it at once. */
  markResumable(): void;
  onEnd(cleanUp: () => void): void;
  /** Keeps the request open after its handler returns, for a streamed body. Call the returned function to end it. */
  keepOpen(): () => void;
  /** Ends the request, unless `keepOpen` was called. */
  handlerReturned(): void;
}

/** Tracks the open requests, for metrics and for a graceful shutdown. */
export interface RequestTracker {
  readonly closing: boolean;
  /** How many requests are open. */
  readonly open: number;
  begin(request: Request): OpenRequest;
  /** Resolves when no request is open, or after `drainMs`. */
  drain(drainMs: number): Promise<void>;
  /** Aborts every open request. */
  abortAll(): void;
}

export function createRequestTracker(): RequestTracker {
  const open = new Set<{ resumable: boolean; abort(): void }>();
  let closing = false;
  let onEmpty = () => {};

  function begin(request: Request): OpenRequest {
    // Most requests never ask for a signal, and making one is a good part of a small request's cost.
    let controller: AbortController | undefined;
    let keptOpen = false;
    const cleanUps: (() => void)[] = [];
    const abort = () => {
      controller ??= new AbortController();
      controller.abort();
    };
    const entry = { resumable: false, abort };
    open.add(entry);

    function end(): void {
      if (!open.delete(entry)) return;
      for (const cleanUp of cleanUps) cleanUp();
      if (!open.size) onEmpty();
    }

    return {
      get signal() {
        if (!controller) {
          controller = new AbortController();
          if (request.signal.aborted) abort();
          request.signal.addEventListener("abort", abort);
          cleanUps.push(() => request.signal.removeEventListener("abort", abort));
        }
        return controller.signal;
      },
      get clientDisconnected() {
        return request.signal.aborted;
      },
      markResumable() {
        entry.resumable = true;
        if (closing) abort();
      },
      onEnd: (cleanUp) => void cleanUps.push(cleanUp),
      keepOpen() {
        keptOpen = true;
        return end;
      },
      handlerReturned() {
        if (!keptOpen) end();
      },
    };
  }

  async function drain(drainMs: number): Promise<void> {
    closing = true;
    for (const entry of open) if (entry.resumable) entry.abort();
    if (!open.size) return;
    await new Promise<void>((resolve) => {
      const timer = setTimeout(resolve, drainMs);
      onEmpty = () => {
        clearTimeout(timer);
        resolve();
      };
    });
  }

  return {
    get closing() {
      return closing;
    },
    get open() {
      return open.size;
    },
    begin,
    drain,
    abortAll() {
      for (const entry of open) entry.abort();
    },
  };
}
