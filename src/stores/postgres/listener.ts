import type pg from "pg";
import type { Database } from "./database.ts";
import { toStoreError } from "./errors.ts";

const RETRY_MS = 250;
/** A connection that only listens would never notice that its server has vanished. */
const PING_MS = 5000;

export interface Subscription {
  channels: Record<string, (payload: string) => void>;
  /** The connection is back. Notifications sent while it was away are lost. */
  onReconnect(): void;
}

export interface Listener {
  /** Returns a function that removes the subscription. */
  subscribe(subscription: Subscription): () => void;
  close(): void;
}

/** Keeps one connection listening, without keeping the process alive. */
export async function listen(db: Database, channels: string[]): Promise<Listener> {
  const subscriptions = new Set<Subscription>();
  let current: (pg.Client & { ref(): void; unref(): void }) | undefined;
  let timer: NodeJS.Timeout | undefined;
  let stopped = false;

  function schedule(ms: number, action: () => void): void {
    clearTimeout(timer);
    if (!stopped) timer = setTimeout(action, ms).unref();
  }

  function dropAndReconnect(client: pg.Client): void {
    if (client !== current) return;
    current = undefined;
    client.connection.stream.destroy();
    reconnectLater();
  }

  function onReconnect(): void {
    for (const subscription of subscriptions) subscription.onReconnect();
  }

  const reconnectLater = () => schedule(RETRY_MS, () => connect().then(onReconnect, reconnectLater));

  function pingLater(client: pg.Client): void {
    if (client !== current) return;
    schedule(PING_MS, () =>
      client.query("SELECT").then(
        () => pingLater(client),
        () => dropAndReconnect(client),
      ),
    );
  }

  async function connect(): Promise<void> {
    const client = db.client() as NonNullable<typeof current>;
    client.on("notification", ({ channel, payload }) => {
      for (const subscription of subscriptions) subscription.channels[channel]?.(payload ?? "");
    });
    client.on("error", () => dropAndReconnect(client)).on("end", () => dropAndReconnect(client));
    try {
      await client.connect();
      await client.query(channels.map((channel) => `LISTEN "${channel}";`).join(""));
    } catch (error) {
      client.connection.stream.destroy();
      throw toStoreError(db.address, error);
    }
    client.unref();
    if (stopped) {
      void client.end();
      return;
    }
    current = client;
    pingLater(client);
  }

  await connect();
  return {
    subscribe(subscription) {
      subscriptions.add(subscription);
      return () => void subscriptions.delete(subscription);
    },
    close() {
      stopped = true;
      clearTimeout(timer);
      // Not awaited: a server that has vanished would never answer.
      void current?.end();
      current = undefined;
    },
  };
}
