import { randomUUID } from "node:crypto";
import type { Store } from "../core/store.ts";
import { auditChecks } from "./store-conformance/audit.ts";
import { byteCountChecks } from "./store-conformance/byte-counts.ts";
import { fileChecks } from "./store-conformance/files.ts";
import { createFixture } from "./store-conformance/fixture.ts";
import { inboxChecks } from "./store-conformance/inbox.ts";
import { leaseChecks } from "./store-conformance/leases.ts";
import { logChecks } from "./store-conformance/log.ts";
import { passageChecks } from "./store-conformance/passages.ts";
import { searchChecks } from "./store-conformance/search.ts";
import { signalChecks } from "./store-conformance/signals.ts";
import { usageChecks } from "./store-conformance/usage.ts";

export interface StoreCheck {
  name: string;
  /** Rejects with an `AssertionError` if the store fails the check. */
  run(): Promise<void>;
}

/**
 * What every `Store` must do, for any test runner. Each check opens a store, works under an agent name of its own, and
 * closes it. Set `shared` if every call of `open` reaches the same data: several objects are then checked together.
 *
 * @example
 * for (const { name, run } of storeConformance(openMyStore, { shared: true })) test(name, run);
 */
export function storeConformance(open: () => Store | Promise<Store>, options: { shared?: boolean } = {}): StoreCheck[] {
  const checks = {
    ...inboxChecks,
    ...leaseChecks,
    ...logChecks,
    ...fileChecks,
    ...searchChecks,
    ...passageChecks,
    ...signalChecks,
    ...byteCountChecks,
    ...usageChecks,
    ...auditChecks,
  };
  return Object.entries(checks).map(([name, check]) => ({
    name,
    async run() {
      const opened = [await open()];
      async function another(): Promise<Store> {
        if (!options.shared) return opened[0]!;
        const store = await open();
        opened.push(store);
        return store;
      }
      try {
        await check(createFixture(opened[0]!, `check-${randomUUID()}`, another));
      } finally {
        await Promise.all(opened.map((store) => store.close()));
      }
    },
  }));
}
