import type { RemoteSession } from "../../../src/client/index.ts";
import type { AgentEvent } from "../../../src/core/event.ts";
import { emptyView, reduce, type View, viewOf } from "./view.ts";

/** How many commits are read at first, and by each `loadEarlier`. */
const TAIL = 80;
const PAGE = 200;

export interface FeedState {
  view: View;
  phase: "loading" | "live" | "offline" | "deleted";
  error?: unknown;
  /** The log goes further back than what is shown. */
  earlier: boolean;
}

export interface Feed {
  /** Follows the session until `signal` aborts. It may be called again, and goes on from the last commit. */
  follow(signal: AbortSignal): Promise<void>;
  loadEarlier(): Promise<void>;
}

/** What a feed needs of a session, whether it is the user's own or an operator reads it. */
export type SessionSource = Pick<RemoteSession, "sessionId" | "events" | "status">;

export const loadingFeed: FeedState = { view: emptyView, phase: "loading", earlier: false };

/** The events of the commits in (`after`, `to`]. */
export async function readCommits(session: SessionSource, after: number, to = Infinity, signal?: AbortSignal) {
  const events: AgentEvent[] = [];
  let committedCount = 0;
  for await (const event of session.events({ after, follow: false, signal })) {
    if (event.seq !== undefined && event.seq > to) break;
    events.push(event);
    if (event.seq !== undefined) committedCount = events.length;
    if (event.seq === to) break;
  }
  return events.slice(0, committedCount);
}

/** Holds the end of a session's log, so that a long session opens as quickly as a short one. */
export function createFeed(
  session: SessionSource,
  onChange: (state: FeedState) => void,
  onEvent: (event: AgentEvent) => void,
): Feed {
  let state = loadingFeed;
  let events: AgentEvent[] = [];
  let start: number | undefined;
  let loadingEarlier: Promise<void> | undefined;

  function set(change: Partial<FeedState>): void {
    state = { ...state, ...change };
    onChange(state);
  }

  async function follow(signal: AbortSignal): Promise<void> {
    if (start === undefined) {
      const { seq, turnId = "", steps = [] } = await session.status();
      const from = Math.max(0, seq - TAIL);
      const tail = await readCommits(session, from, Infinity, signal);
      if (signal.aborted) return;
      // A step that is still open may have started before the tail.
      const startedInTail = new Set(
        tail.map((event) => event.type === "step" && event.status === "started" && event.id),
      );
      const olderSteps = steps.filter(({ id }) => !startedInTail.has(id));
      [start, events] = [
        from,
        [...olderSteps.map((step) => ({ ...step, sessionId: session.sessionId, turnId })), ...tail],
      ];
    }
    // Drop the events after the last commit: the server sends a block that was streaming again from its start.
    events.length = events.findLastIndex(({ seq }) => seq !== undefined) + 1;
    set({ view: viewOf(events), phase: "live", earlier: start > 0, error: undefined });

    const onConnection = (connected: boolean) => set({ phase: connected ? "live" : "offline" });
    for await (const event of session.events({ after: events.at(-1)?.seq ?? start, signal, onConnection })) {
      events.push(event);
      set({ view: reduce(state.view, event) });
      onEvent(event);
    }
    if (!signal.aborted) set({ phase: "deleted" });
  }

  async function readEarlierPage(): Promise<void> {
    if (!start) return;
    const from = Math.max(0, start - PAGE);
    const older = await readCommits(session, from, start);
    [start, events] = [from, [...older, ...events]];
    set({ view: viewOf(events), earlier: from > 0 });
  }

  return {
    async follow(signal) {
      try {
        await follow(signal);
      } catch (error) {
        if (!signal.aborted) set({ error });
      }
    },
    loadEarlier() {
      loadingEarlier ??= readEarlierPage().finally(() => {
        loadingEarlier = undefined;
      });
      return loadingEarlier;
    },
  };
}
