import { setMaxListeners } from "node:events";
import type { AgentOptions, BelayAgent } from "../core/agent.ts";
import { BelayError } from "../core/errors.ts";
import type { Logger } from "../core/logger.ts";
import type { Plugin } from "../core/plugin.ts";
import type { Store } from "../core/store.ts";
import type { Services, World } from "../engine/run.ts";
import type { Check } from "../lib/check.ts";
import { createAgent } from "./api/agent.ts";
import { type AgentScope, closedError } from "./api/enqueue.ts";
import { definitionOf } from "./api/options.ts";
import { pluginHost, startPlugins, stopPlugins } from "./api/plugin-host.ts";
import { createEventBus } from "./events/bus.ts";
import type { Runtime } from "./runtime.ts";
import { createClaims } from "./worker/claims.ts";
import { createJobs } from "./worker/jobs.ts";
import { createLeaseRenewer } from "./worker/leases.ts";
import { createScheduler } from "./worker/scheduler.ts";
import { realWorld, stderrLogger } from "./world.ts";

/** The parts that the runtime uses and does not import. */
export interface Parts {
  resolveModels: Services["resolveModels"];
  checkModel: Check;
  openStore(location: string, options: { logger: Logger }): Promise<Store>;
  world?: World;
}

function servicesOf({ plugins = [], logger = stderrLogger() }: AgentOptions, parts: Parts): Services {
  const supplier = plugins.find((plugin) => plugin.workspace);
  return {
    world: parts.world ?? realWorld(),
    logger,
    resolveModels: parts.resolveModels,
    workspace(caller) {
      if (supplier) return supplier.workspace!(caller);
      throw new BelayError("invalid_config", "This agent has no workspace. Create it with createHarnessAgent.");
    },
  };
}

/** `options` have been checked. If any step fails, those before it are undone. */
export async function bootAgent(options: AgentOptions, parts: Parts): Promise<BelayAgent> {
  const { name = "agent", store: location = "memory", leaseMs = 10_000, concurrency = 256, worker = true } = options;
  const services = servicesOf(options, parts);
  const { logger, world } = services;
  const store = typeof location === "string" ? await parts.openStore(location, { logger }) : location;
  const [closing, closed] = [new AbortController(), new AbortController()];
  setMaxListeners(0, closing.signal, closed.signal);

  const runtime: Runtime = {
    name,
    store,
    services,
    definition: definitionOf(options),
    leaseMs,
    concurrency,
    worker,
    bus: createEventBus(store, logger, world.now),
    claims: createClaims(() => scheduler.checkDrained()),
    leases: createLeaseRenewer(store, leaseMs, logger, world.now),
    closing: closing.signal,
    closed: closed.signal,
    onJobScheduled: () => jobs.pollSoon(),
  };
  const scheduler = createScheduler(runtime);
  const jobs = createJobs(runtime);
  const scope: AgentScope = { runtime, scheduler, definition: runtime.definition, pendingWrites: new Map() };
  const started: Plugin[] = [];
  const unwatch = store.watch((signal) => {
    runtime.bus.onSignal(signal);
    scheduler.onSignal(signal);
  });

  let endDrain = () => {};
  const timers: NodeJS.Timeout[] = [];
  async function shutDown(): Promise<void> {
    closing.abort(closedError());
    const outOfTime = new Promise<void>((resolve) => {
      endDrain = resolve;
    });
    await Promise.race([scheduler.drained(), outOfTime]);
    for (const timer of timers) clearTimeout(timer);
    closed.abort(closedError());
    await Promise.all([scheduler.stop(), jobs.stop(), ...scope.pendingWrites.values()]);
    for (const claim of runtime.claims.all()) runtime.claims.end(claim, { error: closedError() });
    await stopPlugins(started, logger);
    unwatch();
    if (store !== location) await store.close();
  }

  let shuttingDown: Promise<void> | undefined;
  function close(drainMs: number): Promise<void> {
    shuttingDown ??= shutDown();
    // A second call may shorten the drain.
    if (!closed.signal.aborted) timers.push(setTimeout(endDrain, drainMs));
    return shuttingDown;
  }

  try {
    await startPlugins(runtime.definition.plugins, pluginHost(scope), started);
    await Promise.all([scheduler.start(), jobs.start()]);
  } catch (error) {
    await close(0);
    throw error;
  }
  return createAgent(scope, options, { close, maintain: jobs.maintain, checkModel: parts.checkModel });
}
