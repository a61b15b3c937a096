import type { Meter } from "../../core/meter.ts";
import { activeTurn } from "../../session/control.ts";
import { imageBytes } from "../log/images.ts";
import { loadView, statusOf } from "../log/views.ts";
import { sessionUsage } from "../spend/usage-query.ts";
import { loadLinkKey } from "./link-key.ts";
import { type AgentScope, keyOf } from "./scope.ts";
import { noteTenant, tenantsOf } from "./user-tenants.ts";

export function createMeter(scope: AgentScope): Meter {
  const { store, name } = scope.runtime;
  let linkKey: Uint8Array | undefined;
  return {
    linkKey: async () => (linkKey ??= await loadLinkKey(store, name)),
    userBytes: store.userBytes?.bind(store, name),
    onCall: scope.runtime.ledger.onCall,
    sessionUsage: store.usage && ((ids) => sessionUsage(store, keyOf(scope, ids))),
    tenantsOf: (userId) => tenantsOf(scope.runtime, userId),
    noteTenant: (userId, tenant, replace) => noteTenant(scope.runtime, userId, tenant, replace),
    async sessionBytes(ids) {
      const key = keyOf(scope, ids);
      return ((await store.sessionBytes?.(key)) ?? 0) + (await imageBytes(store, key));
    },
    async backlog(ids) {
      const view = await loadView(store, keyOf(scope, ids));
      const { state, queued } = statusOf(view);
      // With no active turn, steering starts one, and is among the queued.
      const joins = (type: string) => type === "observe" || (type === "steer" && activeTurn(view.control));
      return (state === "running" ? 1 : 0) + queued + view.items.filter(({ type }) => joins(type)).length;
    },
  };
}
