import { setMaxListeners } from "node:events";
import type { AgentOptions, BelayAgent } from "../core/agent.ts";
import { BelayError } from "../core/errors.ts";
import type { Logger } from "../core/logger.ts";
import type { Plugin } from "../core/plugin.ts";
import type { Store } from "../core/store.ts";
import type { Services, World } from "../engine/run.ts";
import type { Check } from "../lib/check.ts";
import { agentOf } from "./api/agent.ts";
import { closedError, type Door } from "./api/enqueue.ts";
import { definitionOf } from "./api/options.ts";
import { pluginHost, startPlugins, stopPlugins } from "./api/plugin-host.ts";
import { createHub } from "./events/bus.ts";
import type { Node } from "./runtime.ts";
import { createClaims } from "./worker/claims.ts";
import { createJobs } from "./worker/jobs.ts";
import { createLeases } from "./worker/leases.ts";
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

  const node: Node = {
    name,
    store,
    services,
    definition: definitionOf(options),
    leaseMs,
    concurrency,
    worker,
    hub: createHub(store, logger, world.now),
    claims: createClaims(() => scheduler.checkDrained()),
    leases: createLeases(store, leaseMs, logger, world.now),
    closing: closing.signal,
    closed: closed.signal,
    onJobOrdered: () => jobs.look(),
  };
  const scheduler = createScheduler(node);
  const jobs = createJobs(node);
  const door: Door = { node, scheduler, definition: node.definition, line: new Map() };
  const started: Plugin[] = [];
  const unwatch = store.watch((signal) => {
    node.hub.onSignal(signal);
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
    await Promise.all([scheduler.stop(), jobs.stop(), ...door.line.values()]);
    for (const claim of node.claims.all()) node.claims.end(claim, { error: closedError() });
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
    await startPlugins(node.definition.plugins, pluginHost(door), started);
    await Promise.all([scheduler.start(), jobs.start()]);
  } catch (error) {
    await close(0);
    throw error;
  }
  return agentOf(door, options, { close, maintain: jobs.maintain, checkModel: parts.checkModel });
}
