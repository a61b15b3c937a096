import type { StopWork } from "../core/channel-port.ts";
import type { SessionKey } from "../core/store.ts";
import { linkedController, pause, unlessAborted } from "../lib/abort.ts";
import type { Channel } from "./channel.ts";
import { ChannelError } from "./define.ts";

/** How often a node asks for a lease that another holds. */
const ASK_EVERY_MS = 1000;
const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 30_000;
/** A connection that lasted this long ends the back-off. */
const STEADY_MS = 5000;

/** The lease of a channel's socket or poll. It is kept with the first agent that the channel names. */
export const connectionKey = (agent: string, channel: string): SessionKey => ({
  agent: `${agent}/connections/jobs`,
  userId: channel,
  sessionId: "connection",
});

/**
 * Keeps the adapter connected while this node has the lease, until the returned function is called. `whileOpen` starts
 * the work that needs the connection.
 */
export function keepConnected(channel: Channel, whileOpen: () => StopWork | undefined): StopWork {
  const { name, adapter, logger } = channel;
  const [port] = channel.ports.values();
  const key = connectionKey(port!.agent.name, name);
  const stopped = new AbortController();
  let stopOpenWork: StopWork | undefined;

  /** Resolves when the connection ends, to how long it was open. */
  async function connectOnce(leased: AbortSignal, isRetry: boolean): Promise<number> {
    const { controller, unlink } = linkedController(leased);
    const { signal } = controller;
    let openedAt: number | undefined;
    function onOpen(): void {
      if (openedAt !== undefined || signal.aborted) return;
      openedAt = Date.now();
      stopOpenWork = whileOpen();
      logger.info({}, "The channel is connected.");
    }
    try {
      await unlessAborted(signal, adapter.connect!({ signal, onOpen }));
    } catch (error) {
      if (error instanceof ChannelError && error.code === "unauthorized") {
        const advice = "Correct them, and start the server again.";
        logger.error(
          {},
          `The platform refuses the credentials of channels.${name}. ${advice} ${channel.describe(error)}`,
        );
        stopped.abort();
      } else if (!signal.aborted) {
        const isNews = !isRetry || openedAt !== undefined;
        logger[isNews ? "warn" : "info"](
          {},
          `The connection failed, and will be made again: ${channel.describe(error)}`,
        );
      }
    } finally {
      controller.abort();
      unlink();
      await stopOpenWork?.(0);
      stopOpenWork = undefined;
    }
    return Date.now() - (openedAt ?? Date.now());
  }

  async function stayConnected(leased: AbortSignal): Promise<undefined> {
    for (let failures = 0; ; failures++) {
      if ((await connectOnce(leased, failures > 0)) >= STEADY_MS) failures = 0;
      const delayMs = Math.min(FIRST_RETRY_MS * 2 ** failures, LONGEST_RETRY_MS);
      await pause(delayMs * (0.5 + Math.random() / 2), leased);
    }
  }

  async function holdLease(): Promise<void> {
    const { signal } = stopped;
    for (let exists = false; !signal.aborted; await pause(ASK_EVERY_MS, signal).catch(() => {})) {
      try {
        if (!exists) await port!.store.deliver({ key, items: [], wakeInMs: 0 });
        exists = true;
        await port!.withLease(key, signal, (_, leased) => stayConnected(leased));
      } catch (error) {
        if (!signal.aborted) channel.warnSeldom({}, `The channel's lease cannot be taken: ${channel.describe(error)}`);
      }
    }
  }

  const holding = holdLease();
  return async (drainMs) => {
    await stopOpenWork?.(drainMs);
    stopped.abort();
    await holding;
  };
}
