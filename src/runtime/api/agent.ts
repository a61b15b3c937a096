import type { AgentOptions, BelayAgent, VariantOptions } from "../../core/agent.ts";
import { billOf } from "../../engine/context/between-turns.ts";
import type { Definition } from "../../engine/run.ts";
import { type Check, expecting, fields, id, MAX_DELAY_MS, refuse } from "../../lib/check.ts";
import { acceptInput, toMessages } from "../../session/input.ts";
import { createCopy, readExport } from "../log/export-import.ts";
import { jobsAgent } from "../worker/jobs.ts";
import { callDirectly, streamDirectly } from "./call.ts";
import { type Door, deliver, inLine, keyOf } from "./enqueue.ts";
import { definitionOf, mergeOptions, variantChecks } from "./options.ts";
import { scratchHost } from "./scratch-host.ts";
import { openSession } from "./session.ts";
import { directoryOf } from "./sessions.ts";
import { accept } from "./validate.ts";

const DEFAULT_DRAIN_MS = 25_000;
const checkClose = fields({
  drainMs: expecting("a number of at least 0", (value) => typeof value === "number" && value >= 0),
});

export interface Lifecycle {
  close(drainMs: number): Promise<void>;
  maintain(): Promise<void>;
  checkModel: Check;
}

function storedPart(
  before: Door["variant"],
  changes: VariantOptions,
  definition: Definition,
): NonNullable<Door["variant"]> {
  const changed = (["instructions", "permissions", "maxIters", "budget"] as const).filter(
    (name) => changes[name] !== undefined,
  );
  return { ...before, ...Object.fromEntries(changed.map((name) => [name, definition[name]])) };
}

export function agentOf(door: Door, options: AgentOptions, lifecycle: Lifecycle): BelayAgent {
  const { node, scheduler } = door;
  const { store, services } = node;

  const agent: BelayAgent = {
    ...directoryOf(door),
    plugins: node.definition.plugins.map(({ name }) => name),
    call: (input, callOptions) => callDirectly(door, input, callOptions) as never,
    streamEvents: (input, callOptions) => streamDirectly(door, input, callOptions),

    async observe(input, ids = {}) {
      node.closing.throwIfAborted();
      const key = keyOf(door, ids);
      const messages = toMessages(acceptInput(input), () => `call_${services.world.unique()}`);
      if (!messages.length) return;
      const item = { id: `observe:${services.world.unique()}`, type: "observe", messages } as const;
      await inLine(door, key, () => deliver(door, key, [item], { untrusted: ids.untrusted }));
      await scheduler.tidy(key);
    },

    with(changes) {
      refuse("invalid_config", "The variant cannot be made", fields(variantChecks(lifecycle.checkModel))(changes, []));
      const merged = mergeOptions(options, changes);
      const definition = definitionOf(merged);
      return agentOf(
        { ...door, definition, variant: storedPart(door.variant, changes, definition) },
        merged,
        lifecycle,
      );
    },

    async import(lines, ids = {}) {
      node.closing.throwIfAborted();
      const { header, entries } = await readExport(lines);
      const named = ids.userId !== undefined || ids.sessionId !== undefined;
      const target = {
        userId: named ? ids.userId : header.userId || undefined,
        sessionId: ids.sessionId ?? header.sessionId,
      };
      await createCopy(node, keyOf(door, target), entries);
      return openSession(door, target);
    },

    async inspect(caller = {}) {
      node.closed.throwIfAborted();
      return billOf(await scratchHost(door, keyOf(door, caller)));
    },

    async maintain() {
      node.closing.throwIfAborted();
      await lifecycle.maintain();
    },

    async eraseUser(userId) {
      node.closing.throwIfAborted();
      accept(id, userId, "userId");
      await store.erase(node.name, userId);
      await store.erase(jobsAgent(node.name), userId);
      scheduler.forget({ userId });
      for (const plugin of node.definition.plugins) await plugin.eraseUser?.(userId);
    },

    async ready() {
      if (node.closing.aborted) return false;
      const probe = store.get({ agent: node.name, userId: "", sessionId: "" });
      return probe.then(
        () => true,
        () => false,
      );
    },

    async close(closeOptions = {}) {
      accept(checkClose, closeOptions);
      await lifecycle.close(Math.min(MAX_DELAY_MS, closeOptions.drainMs ?? DEFAULT_DRAIN_MS));
    },
    [Symbol.asyncDispose]: () => agent.close(),
  };
  return agent;
}
