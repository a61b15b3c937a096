import type { Logger } from "../../core/logger.ts";
import type { Store } from "../../core/store.ts";
import { readAddress } from "./address.ts";
import { postgresAudit } from "./audit.ts";
import { postgresByteCounts } from "./byte-counts.ts";
import { postgresFiles } from "./files.ts";
import { postgresLeases } from "./leases.ts";
import { postgresPassages } from "./passages.ts";
import { postgresSearch } from "./search.ts";
import { postgresSessions } from "./sessions.ts";
import { connect } from "./shared-connections.ts";
import { openSignals } from "./signals.ts";
import { postgresUsage } from "./usage.ts";

/** A store that many machines share. It makes its own schema in the database that `url` names. */
export async function openPostgresStore(url: string, { logger }: { logger?: Logger } = {}): Promise<Store> {
  const { db, listener } = await connect(readAddress(url));
  const signals = openSignals(db, listener, logger);
  const { deliveriesSettled, ...sessions } = postgresSessions(db, signals);
  const dispatchers = new Set<{ stop(): Promise<void> }>();
  let closing: Promise<void> | undefined;

  async function close(): Promise<void> {
    const stopping = [...dispatchers].map((dispatcher) => dispatcher.stop());
    await Promise.all([deliveriesSettled(), ...stopping]);
    await signals.close();
    await db.close();
  }

  return {
    ...sessions,
    ...postgresLeases(db, signals),
    ...postgresByteCounts(db),
    isFull: async () => db.isFull(),
    files: postgresFiles(db),
    search: postgresSearch(db),
    passages: postgresPassages(db),
    usage: postgresUsage(db),
    audit: postgresAudit(db),
    watch: signals.watch,
    publish: signals.publish,
    async dispatch(dispatch) {
      const { startDispatch } = await import("./dispatch.ts");
      const dispatcher = await startDispatch({ db, signals, logger }, dispatch);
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
