import { beforeAll, describe } from "vitest";
import { openStore } from "../src/stores/open.ts";
import { keptLog, sqliteFile } from "./agents.ts";
import { lacksPostgres, startPostgres } from "./postgres.ts";

/** Runs `tests` on each kind of store. `newStore()` gives a `store` option that several agents can share, as nodes do. */
export function onEachStore(tests) {
  describe("memory", () => tests(() => openStore("memory", { logger: keptLog() })));
  describe("SQLite", () => tests(async () => sqliteFile()));
  describe.skipIf(lacksPostgres)("PostgreSQL", () => {
    let server;
    beforeAll(async () => {
      server = await startPostgres();
      return server.stop;
    });
    tests(() => server.database());
  });
}
