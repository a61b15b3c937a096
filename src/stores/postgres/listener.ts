import type pg from "pg";
import type { Database } from "./database.ts";
import { explain } from "./errors.ts";

const RETRY_MS = 250;
/** A connection that only listens would never notice that its server has vanished. */
const PING_MS = 5000;

export interface Listening {
  channels: Record<string, (payload: string) => void>;
  /** It listens again, after a time in which it heard nothing. */
  onReturn(): void;
}

export interface Listener {
  /** Gives the way to stop. */
  add(listening: Listening): () => void;
  close(): void;
}

/** Keeps one connection listening, without keeping the process alive. */
export async function listen(db: Database, channels: string[]): Promise<Listener> {
  const all = new Set<Listening>();
  let current: (pg.Client & { ref(): void; unref(): void }) | undefined;
  let timer: NodeJS.Timeout | undefined;
  let stopped = false;

  function after(ms: number, action: () => void): void {
    clearTimeout(timer);
    if (!stopped) timer = setTimeout(action, ms).unref();
  }

  function lose(client: pg.Client): void {
    if (client !== current) return;
    current = undefined;
    client.connection.stream.destroy();
    retry();
  }

  function onReturn(): void {
    for (const each of all) each.onReturn();
  }

  const retry = () => after(RETRY_MS, () => connect().then(onReturn, retry));

  function pingLater(client: pg.Client): void {
    if (client !== current) return;
    after(PING_MS, () =>
      client.query("SELECT").then(
        () => pingLater(client),
        () => lose(client),
      ),
    );
  }

  async function connect(): Promise<void> {
    const client = db.client() as NonNullable<typeof current>;
    client.on("notification", ({ channel, payload }) => {
      for (const each of all) each.channels[channel]?.(payload ?? "");
    });
    client.on("error", () => lose(client)).on("end", () => lose(client));
    try {
      await client.connect();
      await client.query(channels.map((channel) => `LISTEN "${channel}";`).join(""));
    } catch (error) {
      client.connection.stream.destroy();
      throw explain(db.address, error);
    }
    client.unref();
    if (stopped) return void client.end();
    current = client;
    pingLater(client);
  }

  await connect();
  return {
    add(listening) {
      all.add(listening);
      return () => void all.delete(listening);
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
