import type { Logger } from "../../core/logger.ts";
import type { Store } from "../../core/store.ts";
import { readAddress } from "./address.ts";
import { postgresFiles } from "./files.ts";
import { postgresLeases } from "./leases.ts";
import { postgresSearch } from "./search.ts";
import { postgresSessions } from "./sessions.ts";
import { connect } from "./shared-connections.ts";
import { openSignals } from "./signals.ts";

/** A store that many machines share. It makes its own schema in the database that `url` names. */
export async function openPostgresStore(url: string, { logger }: { logger?: Logger } = {}): Promise<Store> {
  const { db, listener } = await connect(readAddress(url));
  const signals = openSignals(db, listener, logger);
  const { delivered, ...sessions } = postgresSessions(db, signals);
  const dispatchers = new Set<{ stop(): Promise<void> }>();
  let closing: Promise<void> | undefined;

  async function close(): Promise<void> {
    await Promise.all([delivered(), ...[...dispatchers].map((dispatcher) => dispatcher.stop())]);
    await signals.close();
    await db.close();
  }

  return {
    ...sessions,
    ...postgresLeases(db, signals),
    files: postgresFiles(db),
    search: postgresSearch(db),
    watch: signals.watch,
    publish: signals.publish,
    async dispatch(dispatch) {
      const dispatcher = await (await import("./dispatch.ts")).startDispatch({ db, signals, logger }, dispatch);
      dispatchers.add(dispatcher);
      if (closing) await dispatcher.stop();
      return {
        stop() {
          dispatchers.delete(dispatcher);
          return dispatcher.stop();
        },
      };
    },
    close: () => (closing ??= close()),
  };
}
