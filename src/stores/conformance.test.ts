import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { lacksPostgres, startPostgres } from "../../test/postgres.ts";
import { storeConformance } from "../testing/store-conformance.ts";
import { createMemoryStore } from "./memory/index.ts";
import { openStore } from "./open.ts";

function conforms(location, options) {
  for (const { name, run } of storeConformance(() => openStore(location(), {}), options)) test(name, run);
}

describe("memory", () => conforms(() => "memory"));

describe("SQLite", () => {
  const folder = mkdtempSync(join(tmpdir(), "belay-store-"));
  afterAll(() => rmSync(folder, { recursive: true }));
  conforms(() => join(folder, "new folder #1?", "数据.db"), { shared: true });
});

describe.skipIf(lacksPostgres)("PostgreSQL", () => {
  let server;
  beforeAll(async () => {
    server = await startPostgres();
    return server.stop;
  });
  conforms(() => server.url, { shared: true });
});

const flaws = {
  "a lost lease can change nothing": (store) => ({ commit: async (...args) => (await store.commit(...args)) ?? 0 }),
  "a consumed id is refused, even if it had not arrived": (store) => ({ commit: (lease) => store.commit(lease, {}) }),
  "a list is filtered": (store) => ({ list: (filter) => store.list({ ...filter, userId: undefined }) }),
};

test.each(Object.keys(flaws))("the suite fails a store that breaks: %s", async (name) => {
  const store = createMemoryStore();
  const check = storeConformance(() => ({ ...store, ...flaws[name](store) })).find((each) => each.name === name);
  await expect(check.run()).rejects.toMatchObject({ code: "ERR_ASSERTION" });
});
