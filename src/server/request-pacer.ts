import { whenIdle } from "../lib/give-way.ts";

/** Another user counts as present for this long after a request. */
const PRESENT_MS = 1000;
/** A burst of this many requests is ordinary, as when a page loads. */
const SHORT_BURST = 16;

/**
 * The returned function resolves when a user's request may begin. One of each user's begins in each pass of the event
 * loop, so that a burst from one user does not stand in front of another user's only request. While other users are
 * present, a long burst also waits for the work that each POST started, because a turn takes many passes.
 */
export function createRequestPacer(): (user: string, method: string) => Promise<void> | undefined {
  const waitingByUser = new Map<string, { method: string; begin(): void }[]>();
  /** The last request, and the time of the last one by any other user. */
  let latest = { user: "", at: -Infinity, otherAt: -Infinity };

  const hasCompany = (user: string) =>
    performance.now() - (latest.user === user ? latest.otherAt : latest.at) < PRESENT_MS;

  function beginNext(user: string, begun: number): void {
    const request = waitingByUser.get(user)!.shift();
    if (!request) {
      waitingByUser.delete(user);
      return;
    }
    request.begin();
    const givesWay = request.method === "POST" && begun >= SHORT_BURST && hasCompany(user);
    (givesWay ? whenIdle : setImmediate)(() => beginNext(user, begun + 1));
  }

  return (user, method) => {
    latest = { user, at: performance.now(), otherAt: latest.user === user ? latest.otherAt : latest.at };
    const waiting = waitingByUser.get(user);
    if (waiting) return new Promise((begin) => waiting.push({ method, begin }));
    waitingByUser.set(user, []);
    setImmediate(beginNext, user, 1);
    return undefined;
  };
}
