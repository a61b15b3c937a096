// How soon a turn goes on after its process is killed and started again, on SQLite with the default lease.
import { fork } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { median, scratchFolder } from "../kit/index.mjs";

const DEFAULT_LEASE_MS = 10_000;
const RUNS = 5;

/** Starts a worker, and kills it when it asks the model. Returns the milliseconds until it asked. */
async function runUntilAsked(...args) {
  const startedAt = performance.now();
  const worker = fork(new URL("../kit/restart-worker.mjs", import.meta.url), args, {
    execArgv: ["--max-old-space-size=256"],
  });
  const exited = once(worker, "exit");
  try {
    await once(worker, "message", { signal: AbortSignal.timeout(3 * DEFAULT_LEASE_MS) });
    return performance.now() - startedAt;
  } finally {
    worker.kill("SIGKILL");
    await exited;
  }
}

export default async function () {
  const [starts, restarts] = [[], []];
  for (let run = 0; run < RUNS; run++) {
    const store = join(scratchFolder(), "belay.db");
    starts.push(await runUntilAsked(store, "Go."));
    restarts.push(await runUntilAsked(store));
  }
  return [
    {
      name: "Restart after SIGKILL to model request, median",
      value: median(restarts) / DEFAULT_LEASE_MS,
      unit: "× lease",
      atMost: 0.2,
      detail: `${Math.round(median(restarts))} ms with Node's start; a first start takes ${Math.round(median(starts))} ms`,
    },
  ];
}
