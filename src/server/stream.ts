import type { Session } from "../core/agent.ts";
import type { AgentEvent } from "../core/event.ts";
import { refusalOf, shuttingDown } from "./refusal.ts";
import type { Visit } from "./traffic.ts";

type Chunk = string | Uint8Array;

export interface Source {
  next(): Promise<{ done?: boolean; value?: Chunk }>;
  /** No one will read the rest. */
  stop(): unknown;
}

export function sourceOf(chunks: AsyncIterable<Chunk>): Source {
  const iterator = chunks[Symbol.asyncIterator]();
  return { next: () => iterator.next(), stop: () => iterator.return?.() };
}

const HEARTBEAT = ":\n\n";

/**
 * A response body that keeps its visit open. It asks `source` for a chunk only when the last has been taken, so a
 * client that stops reading costs one chunk.
 */
export function bodyOf(source: Source, visit: Visit, heartbeatMs?: number): ReadableStream<Uint8Array> {
  const { signal } = visit;
  const endVisit = visit.outlast();
  let heartbeat: NodeJS.Timeout | undefined;
  let ended = false;

  function end(tellReader?: () => void): void {
    if (ended) return;
    ended = true;
    clearInterval(heartbeat);
    tellReader?.();
    endVisit();
    (async () => source.stop())().catch(() => {});
  }

  return new ReadableStream({
    start(controller) {
      // An event stream may end anywhere; any other body must not look whole when it is not.
      const cut = () =>
        end(() => (heartbeatMs || visit.clientLeft ? controller.close() : controller.error(shuttingDown())));
      if (signal.aborted) return cut();
      signal.addEventListener("abort", cut, { once: true });
      if (!heartbeatMs) return;
      // The first one makes proxies pass the headers on.
      controller.enqueue(Buffer.from(HEARTBEAT));
      heartbeat = setInterval(() => {
        if (controller.desiredSize) controller.enqueue(Buffer.from(HEARTBEAT));
      }, heartbeatMs).unref();
    },
    async pull(controller) {
      try {
        const { done, value } = await source.next();
        if (done) end(() => controller.close());
        else if (!ended) controller.enqueue(typeof value === "string" ? Buffer.from(value) : value!);
      } catch (error) {
        end(() => controller.error(error));
      }
    },
    cancel: () => end(),
  });
}

const frame = (event: AgentEvent) =>
  `${event.seq === undefined ? "" : `id: ${event.seq}\n`}data: ${JSON.stringify(event)}\n\n`;

/** Events have no SSE name, so that `onmessage` gets them all. `end` and `failure` tell an ending from a lost line. */
export function eventStream(
  session: Session,
  options: { after: number | undefined; follow: boolean },
  visit: Visit,
  heartbeatMs: number,
): Response {
  const stopped = new AbortController();
  async function* frames() {
    try {
      for await (const event of session.events({ ...options, signal: stopped.signal })) yield frame(event);
      // Events also end when the agent closes. Then this throws, and the client goes on elsewhere.
      if (!stopped.signal.aborted) await session.status();
      yield "event: end\ndata: {}\n\n";
    } catch (error) {
      const { code, message, status } = refusalOf(error);
      yield `event: failure\ndata: ${JSON.stringify({ error: { code, message }, status })}\n\n`;
    }
  }
  visit.onEnd(() => stopped.abort());
  return new Response(bodyOf(sourceOf(frames()), visit, heartbeatMs), {
    headers: {
      "content-type": "text/event-stream",
      "cache-control": "no-store, no-transform",
      "x-accel-buffering": "no",
    },
  });
}
