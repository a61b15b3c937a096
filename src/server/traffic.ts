/** One request, from its arrival to the end of its response. */
export interface Visit {
  /** Aborts when the client leaves, or when the server will wait no longer. */
  readonly signal: AbortSignal;
  readonly clientLeft: boolean;
  /** Marks work that a client can pick up elsewhere, which a shutdown therefore ends at once. */
  resumable(): void;
  onEnd(cleanUp: () => void): void;
  /** The response is a stream, which will call the function given when it ends. */
  outlast(): () => void;
  /** The handler has returned. Ends the visit, unless its response outlasts that. */
  answered(): void;
}

export interface Traffic {
  readonly closing: boolean;
  /** How many requests are open. */
  readonly open: number;
  begin(request: Request): Visit;
  /** Resolves when no request is open, or after `drainMs`. */
  drain(drainMs: number): Promise<void>;
  /** Aborts every open request. */
  cut(): void;
}

export function createTraffic(): Traffic {
  const open = new Set<{ resumable: boolean; abort(): void }>();
  let closing = false;
  let onEmpty = () => {};

  function begin(request: Request): Visit {
    // Most requests never ask for a signal, and making one is a good part of a small request's cost.
    let controller: AbortController | undefined;
    let outlasts = false;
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
      get clientLeft() {
        return request.signal.aborted;
      },
      resumable() {
        entry.resumable = true;
        if (closing) abort();
      },
      onEnd: (cleanUp) => void cleanUps.push(cleanUp),
      outlast() {
        outlasts = true;
        return end;
      },
      answered() {
        if (!outlasts) end();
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
    cut() {
      for (const entry of open) entry.abort();
    },
  };
}
