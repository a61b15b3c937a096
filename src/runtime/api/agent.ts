import { ADMIN, type Admin } from "../../core/admin.ts";
import type { AgentOptions, BelayAgent, VariantOptions } from "../../core/agent.ts";
import { CHANNEL_PORT, type ChannelPort } from "../../core/channel-port.ts";
import { METER, type Meter } from "../../core/meter.ts";
import { billOf } from "../../engine/context/between-turns.ts";
import type { Definition } from "../../engine/run.ts";
import { type Check, expecting, fields, id, MAX_DELAY_MS, positive, refuse, whole } from "../../lib/check.ts";
import { acceptInputWithFiles, toMessages } from "../../session/input.ts";
import type { QueueRunner } from "../outbox/queue-runner.ts";
import { listUndelivered } from "../outbox/undelivered.ts";
import { queryUsage } from "../spend/usage-query.ts";
import { createAdmin } from "./admin.ts";
import { listApprovals } from "./approvals.ts";
import { readAttachments } from "./attachments.ts";
import { callDirectly, streamDirectly } from "./call.ts";
import { deliver } from "./enqueue.ts";
import { eraseUser } from "./erase-user.ts";
import { createMeter } from "./meter.ts";
import { definitionOf, mergeOptions, variantChecks } from "./options.ts";
import { type AgentScope, inSessionOrder, keyOf } from "./scope.ts";
import { scratchHost } from "./scratch-host.ts";
import { openSession } from "./session.ts";
import { createSessionsApi } from "./sessions.ts";
import { receiveCallback } from "./signals.ts";
import { assertValid, identityOf } from "./validate.ts";

const DEFAULT_DRAIN_MS = 25_000;
const checkClose = fields({
  drainMs: expecting("a number of at least 0", (value) => typeof value === "number" && value >= 0),
});
const checkUndelivered = fields({ tenant: id, before: positive, limit: whole(1, 1000) });

/** What `bootAgent` supplies to an agent and all its variants. */
export interface Lifecycle {
  close(drainMs: number): Promise<void>;
  maintain(): Promise<void>;
  outbox: QueueRunner;
  checkModel: Check;
}

/** The settings of a variant that are stored with its turns, so that another process can continue them. */
function storedVariantSettings(
  before: AgentScope["variant"],
  changes: VariantOptions,
  definition: Definition,
): NonNullable<AgentScope["variant"]> {
  const changed = (["instructions", "permissions", "maxIters", "budget"] as const).filter(
    (name) => changes[name] !== undefined,
  );
  return { ...before, ...Object.fromEntries(changed.map((name) => [name, definition[name]])) };
}

/** The `Agent` object that users call. */
export function createAgent(scope: AgentScope, options: AgentOptions, lifecycle: Lifecycle): BelayAgent {
  const { runtime, scheduler } = scope;
  const { store, services } = runtime;
  let channelPort: Promise<ChannelPort> | undefined;

  const agent: BelayAgent & { [ADMIN]?: Admin; [METER]: Meter; [CHANNEL_PORT](): Promise<ChannelPort> } = {
    ...createSessionsApi(scope),
    [METER]: createMeter(scope),
    [ADMIN]: createAdmin(runtime),
    [CHANNEL_PORT]() {
      channelPort ??= import("./channel-port.ts").then((port) =>
        port.createChannelPort(agent, scope, lifecycle.outbox),
      );
      return channelPort;
    },
    plugins: runtime.definition.plugins.map(({ name }) => name),
    keepsCredentials: runtime.vault !== undefined,
    call: (input, callOptions) => callDirectly(scope, input, callOptions) as never,
    streamEvents: (input, callOptions) => streamDirectly(scope, input, callOptions),

    async observe(given, ids = {}) {
      runtime.closing.throwIfAborted();
      const key = keyOf(scope, ids);
      const accepted = acceptInputWithFiles(given);
      const isStored = await inSessionOrder(scope, key, async () => {
        const { input, saveFiles } = await readAttachments(scope, key, accepted);
        const messages = toMessages(input, () => `call_${services.world.unique()}`);
        const item = { id: `observe:${services.world.unique()}`, type: "observe", messages } as const;
        return (
          messages.length > 0 && deliver(scope, key, [item], { untrusted: ids.untrusted, auth: ids.auth, saveFiles })
        );
      });
      if (isStored) await scheduler.applyInbox(key);
    },

    with(changes) {
      refuse("invalid_config", "The variant cannot be made", fields(variantChecks(lifecycle.checkModel))(changes, []));
      const merged = mergeOptions(options, changes);
      const definition = definitionOf(merged);
      const variant = storedVariantSettings(scope.variant, changes, definition);
      return createAgent({ ...scope, definition, variant }, merged, lifecycle);
    },

    async import(lines, ids = {}) {
      runtime.closing.throwIfAborted();
      const { createCopy, openExport } = await import("../log/export-import.ts");
      const { header, entries } = await openExport(lines);
      // The export's own user is used only if the caller gives neither id.
      const hasIds = ids.userId !== undefined || ids.sessionId !== undefined;
      const target = {
        userId: hasIds ? ids.userId : header.userId || undefined,
        sessionId: ids.sessionId ?? header.sessionId,
      };
      await createCopy(runtime, keyOf(scope, target), entries);
      return openSession(scope, target);
    },

    async inspect(caller = {}) {
      runtime.closed.throwIfAborted();
      return billOf(await scratchHost(scope, keyOf(scope, caller), identityOf(caller)));
    },

    callback: (token, value) => receiveCallback(scope, token, value),

    credentials({ userId } = {}) {
      runtime.closed.throwIfAborted();
      if (userId !== undefined) assertValid(id, userId, "userId");
      return services.credentials({ userId });
    },

    async finishSignIn(query) {
      const { finishSignIn } = await import("./finish-sign-in.ts");
      return finishSignIn(scope, query);
    },

    async approvals(holder, session) {
      runtime.closed.throwIfAborted();
      return listApprovals(runtime, holder, session && keyOf(scope, session));
    },

    async maintain() {
      runtime.closing.throwIfAborted();
      await lifecycle.maintain();
    },

    async eraseUser(userId) {
      runtime.closing.throwIfAborted();
      assertValid(id, userId, "userId");
      await eraseUser(scope, userId);
    },

    async usage(query = {}) {
      runtime.closed.throwIfAborted();
      return queryUsage(runtime, query);
    },

    async undelivered(query = {}) {
      runtime.closed.throwIfAborted();
      assertValid(checkUndelivered, query, "query");
      return listUndelivered(store, runtime.name, query);
    },

    async ready() {
      if (runtime.closing.aborted) return false;
      try {
        await store.get({ agent: runtime.name, userId: "", sessionId: "" });
        return !(await store.isFull?.());
      } catch {
        return false;
      }
    },

    corrections: services.correctionCounts,

    async close(closeOptions = {}) {
      assertValid(checkClose, closeOptions);
      await lifecycle.close(Math.min(MAX_DELAY_MS, closeOptions.drainMs ?? DEFAULT_DRAIN_MS));
    },
    [Symbol.asyncDispose]: () => agent.close(),
  };
  return agent;
}
