import type { Session } from "../core/agent.ts";
import type { AgentEvent } from "../core/event.ts";
import { shuttingDown, toHttpError } from "../http/errors.ts";
import { HEARTBEAT, namedSseFrame, sseFrame, sseFrameWithId, sseResponse } from "../http/sse.ts";
import { type ChunkSource, streamBody } from "../http/stream.ts";
import type { Visit } from "./traffic.ts";

/** A response body that keeps its request open until the body ends. */
export function bodyOf(source: ChunkSource, visit: Visit): ReadableStream<Uint8Array> {
  return streamBody(source, {
    signal: visit.signal,
    onEnd: visit.outlast(),
    // A body that a shutdown cuts short must not look complete.
    abortError: () => (visit.clientLeft ? undefined : shuttingDown()),
  });
}

const eventFrame = (event: AgentEvent) =>
  event.seq === undefined ? sseFrame(event) : sseFrameWithId(event.seq, event);

/** Events have no SSE name, so that `onmessage` gets them all. `end` and `failure` tell an ending from a lost line. */
export function eventStream(
  session: Session,
  options: { after: number | undefined; follow: boolean },
  visit: Visit,
  heartbeatMs: number,
): Response {
  const stopped = new AbortController();
  async function* frames() {
    // Some proxies hold the headers back until the body starts.
    yield HEARTBEAT;
    try {
      for await (const event of session.events({ ...options, signal: stopped.signal })) yield eventFrame(event);
      // Events also end when the agent closes. Then this throws, and the client goes on elsewhere.
      if (!stopped.signal.aborted) await session.status();
      yield namedSseFrame("end", {});
    } catch (error) {
      const failure = toHttpError(error);
      yield namedSseFrame("failure", { error: failure, status: failure.status });
    }
  }
  visit.onEnd(() => stopped.abort());
  return sseResponse(frames(), { heartbeatMs, signal: visit.signal, onEnd: visit.outlast() });
}
