import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import type { AgentEvent } from "../../../src/client/index.ts";
import { isOutage } from "../ui/errors.ts";
import { RETRY_MS, useTick } from "../ui/hooks.ts";
import { createFeed, loadingFeed, type SessionSource } from "./feed.ts";

/**
 * Follows a session while the tab is visible. A browser allows six connections to a server, so a hidden tab closes its
 * own.
 */
export function useFeed(session: SessionSource, onEvent: (event: AgentEvent) => void) {
  const [state, setState] = useState(loadingFeed);
  const [attempt, setAttempt] = useState(0);
  const retries = useTick(RETRY_MS, isOutage(state.error));
  const listener = useRef(onEvent);
  listener.current = onEvent;

  const feed = useMemo(() => {
    let latest = loadingFeed;
    let frame = 0;
    // Events are passed on in the frame that renders them, so that the page never shows half of a change.
    const newEvents: AgentEvent[] = [];
    const draw = () => {
      frame = 0;
      setState(latest);
      for (const event of newEvents.splice(0)) listener.current(event);
    };
    return createFeed(
      session,
      (next) => {
        latest = next;
        if (!frame) frame = requestAnimationFrame(draw);
      },
      (event) => newEvents.push(event),
    );
  }, [session]);

  useEffect(() => {
    let connection = new AbortController();
    const reconnectIfVisible = () => {
      connection.abort();
      connection = new AbortController();
      if (!document.hidden) feed.follow(connection.signal);
    };
    reconnectIfVisible();
    document.addEventListener("visibilitychange", reconnectIfVisible);
    return () => {
      connection.abort();
      document.removeEventListener("visibilitychange", reconnectIfVisible);
    };
  }, [feed, attempt, retries]);

  return { ...state, loadEarlier: feed.loadEarlier, retry: () => setAttempt(attempt + 1) };
}
