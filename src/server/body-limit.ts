import { createCounters, rateLimitError } from "./limits.ts";
import { keepPrefix } from "./mounted-request.ts";

/** A request whose body is being counted. Read the body from this `request`, and call `release` when done with it. */
interface CountedBody {
  request: Request;
  release(): void;
}

/**
 * Limits the bytes of the bodies that one user has in memory at once. The returned function, or the reading of the
 * body, throws 429 past the limit.
 */
export function createBodyLimit(limit: number): (user: string, request: Request) => CountedBody {
  const held = createCounters();

  return (user, request) => {
    let bytes = 0;
    let released = false;
    function count(more: number): void {
      if (released) return;
      // A body that is alone gets 413 from `maxBodyBytes`, since it would not help to try again.
      const isAlone = held.of(user) === bytes;
      if (!isAlone && held.of(user) + more > limit) {
        throw rateLimitError(`${limit} bytes of requests in progress`, "queuedBytes");
      }
      bytes += more;
      held.add(user, more);
    }
    function release(): void {
      released = true;
      held.add(user, -bytes);
    }

    const { url, method, headers } = request;
    if (limit === Infinity || (method !== "POST" && method !== "PUT")) return { request, release };
    if (headers.has("content-length") || !request.body || request.bodyUsed) {
      count(Number(headers.get("content-length")) || 0);
      return { request, release };
    }
    const counter = new TransformStream<Uint8Array, Uint8Array>({
      transform(chunk, controller) {
        count(chunk.length);
        controller.enqueue(chunk);
      },
    });
    // Cancelling the body would close the connection before the 429 is sent.
    const body = request.body.pipeThrough(counter, { preventCancel: true });
    const counted = new Request(url, { method, headers, body, signal: request.signal, duplex: "half" });
    keepPrefix(request, counted);
    return { request: counted, release };
  };
}
