import type { Session } from "../core/agent.ts";
import type { AgentEvent } from "../core/event.ts";
import { shuttingDown, toHttpError } from "../http/errors.ts";
import { HEARTBEAT, namedSseFrame, sseFrame, sseFrameWithId, sseResponse } from "../http/sse.ts";
import { type ChunkSource, joinReadyTexts, streamBody } from "../http/stream.ts";
import type { OpenRequest } from "./request-tracker.ts";

/** A response body that keeps its request open until the body ends. */
export function trackedBody(source: ChunkSource, openRequest: OpenRequest): ReadableStream<Uint8Array> {
  return streamBody(source, {
    signal: openRequest.signal,
    onEnd: openRequest.keepOpen(),
    // A body that a shutdown cuts short must not look complete.
    abortError: () => (openRequest.clientDisconnected ? undefined : shuttingDown()),
  });
}

const eventFrame = (event: AgentEvent) =>
  event.seq === undefined ? sseFrame(event) : sseFrameWithId(event.seq, event);

/**
 * Streams a session's events. They have no SSE name, so that `onmessage` gets them all. A last frame named `end` or
 * `failure` lets the client tell a real ending from a lost connection.
 */
export function sessionEventStream(
  session: Session,
  options: { after: number | undefined; follow: boolean },
  openRequest: OpenRequest,
  heartbeatMs: number,
): Response {
  const stopped = new AbortController();
  async function* frames() {
    // Some proxies hold the headers back until the body starts.
    yield HEARTBEAT;
    try {
      for await (const event of session.events({ ...options, signal: stopped.signal })) yield eventFrame(event);
      // Events also end when the agent closes. `status()` then throws `closed`, so the client reconnects.
      if (!stopped.signal.aborted) await session.status();
      yield namedSseFrame("end", {});
    } catch (error) {
      const failure = toHttpError(error);
      yield namedSseFrame("failure", { error: failure, status: failure.status });
    }
  }
  openRequest.onEnd(() => stopped.abort());
  return sseResponse(joinReadyTexts(frames()), {
    heartbeatMs,
    signal: openRequest.signal,
    onEnd: openRequest.keepOpen(),
  });
}
