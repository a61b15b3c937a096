import { test } from "vitest";
import { createMemoryStore } from "../stores/memory/index.ts";
import { storeConformance } from "./store-conformance.ts";

/** A store that was written for the first release: it has none of the later parts, and ignores the later filters. */
function openFirstReleaseStore() {
  const store = createMemoryStore();
  const later = ["audit", "usage", "passages", "userBytes", "sessionBytes", "append", "rename", "isFull"];
  return {
    ...store,
    ...Object.fromEntries(later.map((name) => [name, undefined])),
    list: ({ agent, userId, parent, waiting, limit, before }) =>
      store.list({ agent, userId, parent, waiting, limit, before }),
  };
}

for (const { name, run } of storeConformance(openFirstReleaseStore)) test(`a store of the first release: ${name}`, run);
