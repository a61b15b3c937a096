import type { Caller } from "../../core/context.ts";
import { BelayError, messageOf } from "../../core/errors.ts";
import type { Logger } from "../../core/logger.ts";
import type { Plugin, PluginHost } from "../../core/plugin.ts";
import type { SessionKey } from "../../core/store.ts";
import { addUsage, noUsage, type Usage } from "../../core/usage.ts";
import type { Workspace } from "../../core/workspace.ts";
import { createRun, modelsOf } from "../../engine/create-run.ts";
import { generateText } from "../../engine/model/model-call.ts";
import type { Runtime } from "../runtime.ts";
import { createIndexes } from "../search/indexes.ts";
import { countBackgroundCalls } from "../spend/background-calls.ts";
import { currentFence } from "../worker/fence.ts";
import { fencedStore, fencedWorkspace } from "../worker/fenced-writes.ts";
import { checkJobOrder, jobDelivery } from "../worker/jobs.ts";
import { eraseSessionData } from "./delete-session.ts";
import { deliver } from "./enqueue.ts";
import { strayGuardrailWarnings } from "./options.ts";
import { type AgentScope, keyOf } from "./scope.ts";
import { scratchHost } from "./scratch-host.ts";
import { createSessionsApi } from "./sessions.ts";
import { scheduleTurn } from "./timers.ts";

/** The runtime, with a store and workspaces that refuse the writes of a job that has been deleted. */
function fencedRuntime(runtime: Runtime): Runtime {
  function workspace(caller: Caller): Workspace {
    const opened = runtime.services.workspace(caller);
    const fence = currentFence(caller.userId ?? "");
    return fence ? fencedWorkspace(opened, fence) : opened;
  }
  return { ...runtime, store: fencedStore(runtime.store), services: { ...runtime.services, workspace } };
}

async function recordUsage(scope: AgentScope, key: SessionKey, usage: Usage): Promise<void> {
  const item = { id: `usage:${scope.runtime.services.world.unique()}`, type: "usage", usage } as const;
  const stored = await deliver(scope, key, [item], { ifExists: true });
  if (stored) await scope.scheduler.applyInbox(key);
}

/** The object that each plugin gets in `start`. */
export function pluginHost(agentScope: AgentScope): PluginHost {
  const scope = { ...agentScope, runtime: fencedRuntime(agentScope.runtime) };
  const { runtime } = scope;
  const { store, services } = runtime;
  return {
    ...createSessionsApi(scope),
    logger: services.logger,
    store,
    indexes: createIndexes(agentScope.runtime),
    worker: runtime.worker === true,
    resolveModel: services.resolveModels,
    reportCorrection({ kind, message, model: given }) {
      const model = given ?? runtime.definition.model;
      // A function gives a model only for a caller, and there is none here.
      const id = typeof model === "function" ? "unknown" : services.resolveModels(model)[0]!.id;
      services.reportCorrection({ model: id, kind, message });
    },
    async schedule({ userId = "", ...job }) {
      checkJobOrder(runtime, job);
      await store.deliver(jobDelivery(runtime.name, userId, job));
      runtime.onJobScheduled();
    },
    scheduleTurn: (ctx, order) => scheduleTurn(scope, ctx, order),
    eraseSession: ({ userId = "", sessionId }) => eraseSessionData(runtime, { agent: runtime.name, userId, sessionId }),
    async generate({ userId, sessionId, signal = runtime.closed, ...request }) {
      const key = keyOf(scope, { userId, sessionId });
      const { model = runtime.definition.model } = request;
      const resolveForCaller = async () => {
        const { run, loadLocals } = createRun(await scratchHost(scope, key), () => {});
        await loadLocals();
        return modelsOf(run);
      };
      const models = typeof model === "function" ? await resolveForCaller() : services.resolveModels(model);
      const { countCall, stored } = await countBackgroundCalls(runtime, { userId, sessionId });
      let spent: Usage | undefined;
      const countUsage = (usage: Usage) => {
        spent = addUsage(spent ?? noUsage, usage);
      };
      try {
        const settings = { ...services, retry: runtime.definition.retry, signal, countCall, onDiscard: countUsage };
        const { text, usage } = await generateText(models, request, settings);
        countUsage(usage);
        return text;
      } finally {
        await stored();
        if (spent && sessionId !== undefined) await recordUsage(scope, key, spent);
      }
    },
  };
}

/** Stops plugins in reverse order. A failure is logged, and the other plugins still stop. */
export async function stopPlugins(started: Plugin[], logger: Logger): Promise<void> {
  for (const plugin of started.toReversed()) {
    try {
      await plugin.stop?.();
    } catch (error) {
      logger.error({ plugin: plugin.name }, `The plugin ${plugin.name} failed to stop: ${messageOf(error)}`);
    }
  }
}

/** Starts plugins in order. Each is added to `started`, so that the caller can stop them if a later one fails. */
export async function startPlugins(plugins: Plugin[], host: PluginHost, started: Plugin[]): Promise<void> {
  for (const plugin of plugins) {
    for (const warning of strayGuardrailWarnings(plugin)) host.logger.warn({ plugin: plugin.name }, warning);
    try {
      await plugin.start?.(host);
    } catch (cause) {
      if (cause instanceof BelayError) throw cause;
      throw new BelayError("invalid_config", `The plugin ${plugin.name} failed to start: ${messageOf(cause)}`, {
        cause,
      });
    }
    started.push(plugin);
  }
}
