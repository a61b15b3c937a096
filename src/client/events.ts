import { createParser, type EventSourceMessage } from "eventsource-parser";
import type { AgentEvent } from "../core/event.ts";
import { ApiError, unreachable } from "./api-error.ts";
import { createEventJoiner } from "./event-joiner.ts";
import type { Transport } from "./transport.ts";

export interface EventOptions {
  /** The `seq` of a snapshot or of an event. */
  after?: number;
  /** Ends the loop, without an error. */
  signal?: AbortSignal;
  /** `false` gives the past events alone. */
  follow?: boolean;
  /** Called each time the stream opens, and each time it is lost. */
  onConnection?(connected: boolean): void;
}

/** The frames of one connection. Throws `unreachable` when the connection closes or is silent for `idleMs`. */
async function* framesOf(
  open: (signal: AbortSignal) => Promise<Response>,
  idleMs: number,
  signal: AbortSignal | undefined,
): AsyncIterable<EventSourceMessage> {
  const connection = new AbortController();
  const disconnect = () => connection.abort();
  signal?.addEventListener("abort", disconnect);

  // The timer runs only while waiting for the server, because a slow consumer does not mean a dead connection.
  async function withIdleTimeout<T>(work: Promise<T>): Promise<T> {
    const timer = setTimeout(disconnect, idleMs);
    return work.finally(() => clearTimeout(timer));
  }

  try {
    const reader = (await withIdleTimeout(open(connection.signal))).body!.getReader();
    connection.signal.addEventListener("abort", () => reader.cancel().catch(() => {}));
    const decoder = new TextDecoder();
    const frames: EventSourceMessage[] = [];
    const parser = createParser({ onEvent: (frame) => frames.push(frame) });
    for (;;) {
      const { done, value } = await withIdleTimeout(reader.read()).catch((error) => {
        throw unreachable(error);
      });
      if (done) throw unreachable("the event stream was closed");
      parser.feed(decoder.decode(value, { stream: true }));
      yield* frames.splice(0);
    }
  } finally {
    signal?.removeEventListener("abort", disconnect);
    disconnect();
  }
}

export async function* followEvents(
  transport: Transport,
  path: string,
  { after = 0, signal, follow, onConnection }: EventOptions,
  idleMs: number,
): AsyncIterable<AgentEvent> {
  const joiner = createEventJoiner(after);
  let failures = 0;

  async function open(connection: AbortSignal): Promise<Response> {
    const response = await transport.open(path, { query: { after: joiner.seq, follow }, signal: connection });
    joiner.reconnected();
    onConnection?.(true);
    return response;
  }

  while (!signal?.aborted) {
    try {
      for await (const { event: name, data } of framesOf(open, idleMs, signal)) {
        if (name === "end" || signal?.aborted) return;
        const value = JSON.parse(data);
        if (name === "failure") throw new ApiError(value.error.code, value.error.message, { status: value.status });
        failures = 0;
        yield* joiner.accept(value);
      }
    } catch (error) {
      if (signal?.aborted) return;
      onConnection?.(false);
      await transport.backOff(error, ++failures, signal).catch((reason) => {
        if (!signal?.aborted) throw reason;
      });
    }
  }
}
