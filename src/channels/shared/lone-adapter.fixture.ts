// An adapter without the rest of Belay, for tests of what is particular to one platform.
import { EventEmitter, once } from "node:events";
import { onTestFinished } from "vitest";
import type { ChannelAdapter, ChannelKind, ChannelMessage } from "../define.ts";

export interface LoneAdapter {
  adapter: ChannelAdapter;
  signal: AbortSignal;
  /** Waits for the next message that the adapter hands over. */
  next(): Promise<ChannelMessage>;
  /** The store fails this many times before it takes a message. */
  store: { failures: number };
  warnings: string[];
  /** Resolves once the connection is open. `ended` gives the error that it ends with, if any. */
  connect(): Promise<{ ended: Promise<unknown> }>;
}

export async function openLoneAdapter(kind: ChannelKind, settings: Record<string, unknown>): Promise<LoneAdapter> {
  const controller = new AbortController();
  const { signal } = controller;
  onTestFinished(() => controller.abort());
  const received: ChannelMessage[] = [];
  const arrivals = new EventEmitter();
  const store = { failures: 0 };
  const warnings: string[] = [];
  const log = (fields: object, message: string) => void warnings.push(`${message} ${JSON.stringify(fields)}`);

  const adapter = await kind.create(settings as never, {
    fetch,
    logger: { debug() {}, info() {}, warn: log, error: log },
    async receive(message) {
      if (store.failures > 0) {
        store.failures--;
        throw new Error("The disk is full.");
      }
      received.push(message);
      arrivals.emit("message");
    },
  });

  return {
    adapter,
    signal,
    store,
    warnings,
    async next() {
      if (!received.length) await once(arrivals, "message");
      return received.shift()!;
    },
    connect: () =>
      new Promise((resolve, reject) => {
        const connection = adapter.connect!({ signal, onOpen: () => resolve({ ended }) });
        const ended = connection.catch((error) => error);
        connection.catch(reject);
      }),
  };
}
