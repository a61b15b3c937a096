import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import type { AgentEvent, RemoteSession } from "../../../src/client/index.ts";
import { createFeed, loadingFeed } from "./feed.ts";

/** A browser opens six connections to a server, so a tab that is out of sight gives its own up. */
export function useFeed(session: RemoteSession, onNews: (event: AgentEvent) => void) {
  const [state, setState] = useState(loadingFeed);
  const [attempt, setAttempt] = useState(0);
  const listener = useRef(onNews);
  listener.current = onNews;

  const feed = useMemo(() => {
    let latest = loadingFeed;
    let frame = 0;
    // Told in the frame that shows them, so that the page never holds half of a change.
    const news: AgentEvent[] = [];
    const draw = () => {
      frame = 0;
      setState(latest);
      for (const event of news.splice(0)) listener.current(event);
    };
    return createFeed(
      session,
      (next) => {
        latest = next;
        if (!frame) frame = requestAnimationFrame(draw);
      },
      (event) => news.push(event),
    );
  }, [session]);

  useEffect(() => {
    let line = new AbortController();
    const reconsider = () => {
      line.abort();
      line = new AbortController();
      if (!document.hidden) feed.follow(line.signal);
    };
    reconsider();
    document.addEventListener("visibilitychange", reconsider);
    return () => {
      line.abort();
      document.removeEventListener("visibilitychange", reconsider);
    };
  }, [feed, attempt]);

  return { ...state, loadEarlier: feed.loadEarlier, retry: () => setAttempt(attempt + 1) };
}
