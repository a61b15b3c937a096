import type { SessionState } from "../log/read.ts";

const MAX_SESSIONS = 64;
const MAX_MESSAGES = 10_000;
const MOST_NOTES = 1000;

/** Sets a note that may be forgotten: past a limit, the oldest goes. */
export function remember<T>(notes: Map<string, T>, id: string, note: T): void {
  notes.set(id, note);
  if (notes.size > MOST_NOTES) notes.delete(notes.keys().next().value!);
}

/** The states of the sessions that ran last, so that their next turn reads and serialises only what is new. */
export interface StateCache {
  take(incarnation: string): SessionState | undefined;
  keep(incarnation: string, state: SessionState): void;
  clear(): void;
}

export function createStateCache(): StateCache {
  const states = new Map<string, SessionState>();
  let messages = 0;

  function take(incarnation: string): SessionState | undefined {
    const state = states.get(incarnation);
    states.delete(incarnation);
    messages -= state?.context.messages.length ?? 0;
    return state;
  }

  return {
    take,
    keep(incarnation, state) {
      states.set(incarnation, state);
      messages += state.context.messages.length;
      for (const oldest of states.keys()) {
        if (states.size <= MAX_SESSIONS && messages <= MAX_MESSAGES) break;
        take(oldest);
      }
    },
    clear() {
      states.clear();
      messages = 0;
    },
  };
}
