import { messageOf } from "../core/errors.ts";
import { DAY_MS } from "../core/spend.ts";
import { pruneOutbox } from "./outbox/outbox.ts";
import type { Runtime } from "./runtime.ts";

/** Thirteen months, so that a month can be compared with the same one a year before. */
const KEEP_USAGE_MS = 400 * DAY_MS;
const KEEP_AUDIT_MS = 400 * DAY_MS;
const FIRST_AFTER_MS = 60_000;
const EVERY_MS = 3_600_000;

/** Deletes the records that are past their retention. */
export async function pruneRecords(runtime: Runtime): Promise<void> {
  await runtime.store.usage?.prune(runtime.name, runtime.services.world.now() - KEEP_USAGE_MS);
  await runtime.store.audit?.prune(runtime.name, runtime.services.world.now() - KEEP_AUDIT_MS);
  await pruneOutbox(runtime);
}

/** Prunes every hour, until the agent closes. */
export function startPruning(runtime: Runtime): void {
  const { closing, services } = runtime;
  let timer = setTimeout(prune, FIRST_AFTER_MS).unref();
  closing.addEventListener("abort", () => clearTimeout(timer));

  function prune(): void {
    timer = setTimeout(prune, EVERY_MS).unref();
    pruneRecords(runtime).catch((error) => {
      if (!closing.aborted) services.logger.warn({}, `Old records could not be deleted: ${messageOf(error)}`);
    });
  }
}
