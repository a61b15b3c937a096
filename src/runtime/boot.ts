import { setMaxListeners } from "node:events";
import type { AgentOptions, BelayAgent } from "../core/agent.ts";
import type { EmbeddingModel, EmbeddingSpec } from "../core/embedding.ts";
import { BelayError } from "../core/errors.ts";
import type { Logger } from "../core/logger.ts";
import type { Plugin } from "../core/plugin.ts";
import type { Store } from "../core/store.ts";
import type { Services, World } from "../engine/run.ts";
import type { Check } from "../lib/check.ts";
import { createKeyedQueue } from "../lib/keyed-queue.ts";
import { createAgent } from "./api/agent.ts";
import { callbackPath } from "./api/callback-tokens.ts";
import { definitionOf } from "./api/options.ts";
import { pluginHost, startPlugins, stopPlugins } from "./api/plugin-host.ts";
import type { AgentScope } from "./api/scope.ts";
import { createCorrectionLog } from "./corrections.ts";
import { maintainCredentials } from "./credentials/maintain.ts";
import { openCredentials } from "./credentials/user-credentials.ts";
import { createVault } from "./credentials/vault.ts";
import { createEventBus } from "./events/bus.ts";
import { createQueueRunner } from "./outbox/queue-runner.ts";
import { outboxAgent } from "./outbox/queues.ts";
import { sendQueue } from "./outbox/send-queue.ts";
import { webhookDestination, webhookSender } from "./outbox/webhook.ts";
import { pruneRecords, startPruning } from "./pruning.ts";
import type { Runtime } from "./runtime.ts";
import { createEmbedder } from "./search/embedder.ts";
import { maintainIndexes } from "./search/indexes.ts";
import { createSearchState } from "./search/search-state.ts";
import { createLedger } from "./spend/ledger.ts";
import { usageStoreOf } from "./spend/usage-query.ts";
import { createClaims } from "./worker/claims.ts";
import { createFences } from "./worker/fence.ts";
import { createJobs } from "./worker/jobs.ts";
import { createLeaseRenewer } from "./worker/leases.ts";
import { createScheduler } from "./worker/scheduler.ts";
import { realWorld, stderrLogger } from "./world.ts";

/** What the runtime is given, because its layer may not import the models or the stores. */
export interface Parts {
  resolveModels: Services["resolveModels"];
  resolveEmbedding(spec: EmbeddingSpec): EmbeddingModel;
  checkModel: Check;
  openStore(location: string, options: { logger: Logger }): Promise<Store>;
  world?: World;
}

const closedError = (): BelayError => new BelayError("closed", "The agent is closed. Create a new one to go on.");

function createServices(
  { plugins = [], logger = stderrLogger() }: AgentOptions,
  parts: Parts,
): Omit<Services, "credentials" | "callbackPath"> {
  const workspacePlugin = plugins.find((plugin) => plugin.workspace);
  return {
    world: parts.world ?? realWorld(),
    logger,
    resolveModels: parts.resolveModels,
    ...createCorrectionLog(logger),
    workspace(caller) {
      if (workspacePlugin) return workspacePlugin.workspace!(caller);
      throw new BelayError(
        "invalid_config",
        "This agent has no workspace. Add workspace() from belay-harness/plugins to its plugins, or create it with createHarnessAgent.",
      );
    },
  };
}

/** Opens the store, and starts the plugins and the worker. `options` must be valid. If starting fails, all is closed again. */
export async function bootAgent(options: AgentOptions, parts: Parts): Promise<BelayAgent> {
  const { name = "agent", store: location = "memory", leaseMs = 10_000, concurrency = 256, worker = true } = options;
  const services: Services = {
    ...createServices(options, parts),
    credentials: (request) => openCredentials(runtime, request),
    callbackPath: (address) => callbackPath(runtime, address),
  };
  const { logger, world } = services;
  const store = typeof location === "string" ? await parts.openStore(location, { logger }) : location;
  const closing = new AbortController();
  const closed = new AbortController();
  setMaxListeners(0, closing.signal, closed.signal);

  const runtime: Runtime = {
    name,
    store,
    services,
    vault: options.credentials && createVault(name, store, options.credentials),
    definition: definitionOf(options),
    leaseMs,
    concurrency,
    concurrencyPerUser: options.concurrencyPerUser ?? Math.ceil((concurrency * 7) / 8),
    worker,
    quota: options.quota,
    notify: options.notify ?? [],
    ledger: createLedger(name, store, services, closed.signal),
    search: createSearchState(store, { services, closing: closing.signal, embedder: () => runtime.embedder }),
    bus: createEventBus(store, logger, world.now),
    claims: createClaims(() => scheduler.checkDrained()),
    leases: createLeaseRenewer(store, leaseMs, logger, world.now),
    fences: createFences(store, leaseMs),
    closing: closing.signal,
    closed: closed.signal,
    onJobScheduled() {
      jobs.pollSoon();
      outbox.pollSoon();
    },
  };
  if (options.embedding) runtime.embedder = createEmbedder(runtime, parts.resolveEmbedding(options.embedding));
  const scheduler = createScheduler(runtime);
  const jobs = createJobs(runtime);
  const outbox = createQueueRunner(runtime, outboxAgent(name));
  const scope: AgentScope = { runtime, scheduler, definition: runtime.definition, pendingWrites: createKeyedQueue() };
  const started: Plugin[] = [];
  const unwatch = store.watch((signal) => {
    runtime.bus.onSignal(signal);
    scheduler.onSignal(signal);
  });

  let endDrain = () => {};
  const drainTimers: NodeJS.Timeout[] = [];

  /** Refuses new work, waits for running work until the deadline, then aborts what is left. */
  async function shutDown(): Promise<void> {
    closing.abort(closedError());
    const drainDeadline = new Promise<void>((resolve) => {
      endDrain = resolve;
    });
    await Promise.race([scheduler.drain().then(outbox.drain), drainDeadline]);
    for (const timer of drainTimers) clearTimeout(timer);
    closed.abort(closedError());
    await Promise.all([scheduler.stop(), jobs.stop(), outbox.stop(), scope.pendingWrites.settled()]);
    for (const claim of runtime.claims.all()) runtime.claims.end(claim, { error: closedError() });
    await stopPlugins(started, logger);
    await runtime.search.embedding.settled();
    await runtime.ledger.settled();
    unwatch();
    // A store that the caller passed in is the caller's to close.
    if (store !== location) await store.close();
  }

  let shuttingDown: Promise<void> | undefined;
  function close(drainMs: number): Promise<void> {
    shuttingDown ??= shutDown();
    // A second call may shorten the drain.
    if (!closed.signal.aborted) drainTimers.push(setTimeout(endDrain, drainMs));
    return shuttingDown;
  }

  async function maintain(): Promise<void> {
    for (const plugin of started) await plugin.maintain?.();
    await maintainCredentials(runtime);
    await jobs.maintain();
    await maintainIndexes(runtime);
    await pruneRecords(runtime);
  }

  try {
    if (options.quota) usageStoreOf(store, "The option quota");
    await startPlugins(runtime.definition.plugins, pluginHost(scope), started);
    await Promise.all([scheduler.start(), jobs.start()]);
  } catch (error) {
    await close(0);
    throw error;
  }
  if (worker) {
    for (const target of runtime.notify) {
      outbox.add(webhookDestination(target), sendQueue(runtime, webhookSender(target)));
    }
    startPruning(runtime);
  }
  return createAgent(scope, options, { close, maintain, outbox, checkModel: parts.checkModel });
}
