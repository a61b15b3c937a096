import { BelayError, messageOf } from "../../core/errors.ts";
import type { Logger } from "../../core/logger.ts";
import type { Plugin, PluginHost } from "../../core/plugin.ts";
import { createRun, modelsOf } from "../../engine/create-run.ts";
import { generateText } from "../../engine/model/model-call.ts";
import { jobDelivery } from "../worker/jobs.ts";
import { type Door, deliver, keyOf } from "./enqueue.ts";
import { scratchHost } from "./scratch-host.ts";
import { directoryOf } from "./sessions.ts";

export function pluginHost(door: Door): PluginHost {
  const { node, scheduler } = door;
  const { store, services } = node;
  return {
    ...directoryOf(door),
    logger: services.logger,
    store,
    worker: node.worker === true,
    resolveModel: services.resolveModels,
    async schedule({ userId = "", ...order }) {
      await store.deliver(jobDelivery(node.name, userId, order));
      node.onJobOrdered();
    },
    async eraseSession(caller) {
      for (const plugin of node.definition.plugins) await plugin.eraseSession?.(caller);
    },
    async generate({ userId, sessionId, signal = node.closed, ...request }) {
      const key = keyOf(door, { userId, sessionId });
      const { model = node.definition.model } = request;
      const routed = async () => {
        const { run, loadLocals } = createRun(await scratchHost(door, key), () => {});
        await loadLocals();
        return modelsOf(run);
      };
      const models = typeof model === "function" ? await routed() : services.resolveModels(model);
      const { text, usage } = await generateText(models, request, {
        ...services,
        retry: node.definition.retry,
        signal,
      });
      const item = { id: `usage:${services.world.unique()}`, type: "usage", usage } as const;
      if (sessionId !== undefined && (await deliver(door, key, [item], { ifExists: true }))) await scheduler.tidy(key);
      return text;
    },
  };
}

/** In reverse. One that fails to stop is logged, and the rest still stop. */
export async function stopPlugins(started: Plugin[], logger: Logger): Promise<void> {
  for (const plugin of started.toReversed()) {
    try {
      await plugin.stop?.();
    } catch (error) {
      logger.error({ plugin: plugin.name }, `The plugin ${plugin.name} failed to stop: ${messageOf(error)}`);
    }
  }
}

/** In order, adding each to `started` once it has. */
export async function startPlugins(plugins: Plugin[], host: PluginHost, started: Plugin[]): Promise<void> {
  for (const plugin of plugins) {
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
