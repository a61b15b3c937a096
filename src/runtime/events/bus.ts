import { messageOf } from "../../core/errors.ts";
import type { AgentEvent, BusEvent } from "../../core/event.ts";
import type { Json } from "../../core/json.ts";
import type { Logger } from "../../core/logger.ts";
import { keyText, type SessionKey, type Signal, type Store } from "../../core/store.ts";
import type { Entry } from "../../session/facts.ts";

/**
 * What a session's watchers are told. `run` names one holding of the lease, `n` counts its live events, and `base` is
 * the `seq` of the last commit before the event. Other nodes read these fields, so their names must not change.
 */
export type SessionUpdate =
  | { type: "changed" }
  /** `size` is about the bytes that the entry takes in memory. */
  | { type: "entry"; entry: Entry; size: number }
  | { type: "live"; run: string; n: number; base: number; event: AgentEvent }
  | { type: "snapshot"; run: string; n: number; base: number; events: AgentEvent[] }
  /** A child's live event, which has no place in its parent's order. */
  | { type: "aside"; event: AgentEvent };

/** Only watched sessions are published to other nodes. A watcher there repeats its request more often than this. */
const WATCHED_FOR_MS = 15_000;
const PUBLISH_AFTER_MS = 5;

/** Carries events to this process's subscribers, and updates to a session's watchers here and on other nodes. */
export interface EventBus {
  subscribe(listener: (event: BusEvent) => void): () => void;
  broadcast(key: SessionKey, event: AgentEvent): void;
  /** Sessions are named by `keyText` where the key itself is not needed. */
  listen(id: string, listener: (update: SessionUpdate) => void): () => void;
  isWatched(id: string): boolean;
  notify(key: SessionKey, id: string, update: SessionUpdate): void;
  /** Asks the process that runs the session for its unfinished blocks, and for live events from then on. */
  requestSnapshot(key: SessionKey): void;
  /** Records that the session runs in this process, until the returned function is called. */
  registerLocal(id: string, snapshot: () => SessionUpdate): () => void;
  onSignal(signal: Signal): void;
}

export function createEventBus(store: Store, logger: Logger, now: () => number): EventBus {
  const subscribers = new Set<{ listener(event: BusEvent): void }>();
  const listeners = new Map<string, Set<(update: SessionUpdate) => void>>();
  const localSessions = new Map<string, () => SessionUpdate>();
  const watchedUntil = new Map<string, number>();
  const outgoing = new Map<string, { key: SessionKey; updates: SessionUpdate[] }>();

  function notifyLocal(id: string, update: SessionUpdate): void {
    for (const listener of listeners.get(id) ?? []) listener(update);
  }

  function publishAll(): void {
    for (const { key, updates } of outgoing.values()) store.publish?.(key, updates as unknown as Json);
    outgoing.clear();
  }

  function publish(key: SessionKey, id: string, update: SessionUpdate): void {
    if (!outgoing.size) setTimeout(publishAll, PUBLISH_AFTER_MS).unref();
    if (!outgoing.has(id)) outgoing.set(id, { key, updates: [] });
    outgoing.get(id)!.updates.push(update);
  }

  function onRemoteWatch(key: SessionKey, id: string): void {
    // Kept in order of expiry.
    watchedUntil.delete(id);
    watchedUntil.set(id, now() + WATCHED_FOR_MS);
    for (const [oldest, until] of watchedUntil) {
      if (until > now()) break;
      watchedUntil.delete(oldest);
    }
    const snapshot = localSessions.get(id);
    if (snapshot) publish(key, id, snapshot());
  }

  const isWatchedElsewhere = (id: string) => watchedUntil.size > 0 && (watchedUntil.get(id) ?? 0) > now();
  const logSubscriberError = (error: unknown) => logger.warn({}, `A subscriber threw: ${messageOf(error)}`);

  return {
    subscribe(listener) {
      const subscriber = { listener };
      subscribers.add(subscriber);
      return () => void subscribers.delete(subscriber);
    },
    broadcast(key, event) {
      if (!subscribers.size) return;
      const withUser = { ...event, userId: key.userId || undefined };
      for (const subscriber of subscribers) {
        try {
          const returned: unknown = subscriber.listener(withUser);
          if (returned instanceof Promise) returned.catch(logSubscriberError);
        } catch (error) {
          logSubscriberError(error);
        }
      }
    },
    listen(id, listener) {
      const set = listeners.get(id) ?? new Set();
      listeners.set(id, set.add(listener));
      return () => {
        if (set.delete(listener) && !set.size) listeners.delete(id);
      };
    },
    isWatched: (id) => listeners.has(id) || isWatchedElsewhere(id),
    notify(key, id, update) {
      notifyLocal(id, update);
      // Other nodes learn of commits from the store.
      if (update.type !== "entry" && update.type !== "changed" && isWatchedElsewhere(id)) publish(key, id, update);
    },
    requestSnapshot(key) {
      const id = keyText(key);
      const snapshot = localSessions.get(id);
      if (snapshot) notifyLocal(id, snapshot());
      store.publish?.(key, "watch");
    },
    registerLocal(id, snapshot) {
      localSessions.set(id, snapshot);
      return () => {
        localSessions.delete(id);
        notifyLocal(id, { type: "changed" });
      };
    },
    onSignal(signal) {
      if (signal.type === "missed") {
        for (const id of listeners.keys()) notifyLocal(id, { type: "changed" });
        return;
      }
      const id = keyText(signal.key);
      if (signal.type === "changed") {
        if (!localSessions.has(id)) notifyLocal(id, { type: "changed" });
      } else if (signal.data === "watch") {
        onRemoteWatch(signal.key, id);
      } else if (Array.isArray(signal.data)) {
        for (const update of signal.data) notifyLocal(id, update as unknown as SessionUpdate);
      }
    },
  };
}
