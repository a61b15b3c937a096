import type { SessionKey } from "../../core/store.ts";
import type { Journal, TurnHost } from "../../engine/run.ts";
import { activeTurn, turnIdentity } from "../../session/control.ts";
import type { Fact, TurnIdentity } from "../../session/facts.ts";
import { foldFact } from "../../session/fold.ts";
import { foldContext } from "../../session/model-context.ts";
import { loadState } from "../log/read.ts";
import { payerOf } from "../spend/ledger.ts";
import { baseTurnHost } from "../worker/run-turn.ts";
import type { AgentScope } from "./scope.ts";

/** A turn host over a copy of the session in memory. It can prepare the next request, and commits nothing. */
export async function scratchHost(
  { runtime, definition, variant }: AgentScope,
  key: SessionKey,
  identity?: TurnIdentity,
): Promise<TurnHost> {
  const { control, context } = await loadState(runtime.store, key);
  const { now } = runtime.services.world;
  const noop = () => {};
  const append = (fact: Fact) => {
    foldFact(control, fact, { seq: control.seq + 1, at: now(), turnId: "" });
    foldContext(context, fact);
  };
  if (!activeTurn(control))
    append({
      type: "turn",
      settings: { ...turnIdentity(control), ...identity, extra: control.turn?.settings.extra, variant },
    });
  const journal: Journal = {
    control,
    context,
    outcomes: new Map(),
    now,
    append,
    apply: noop,
    schedule: noop,
    countCall(model, usage) {
      const call = runtime.ledger.newRecord(payerOf(key, control), model, usage);
      void runtime.ledger.add([call]);
    },
    live: noop,
    flush: async () => {},
  };
  return baseTurnHost(runtime, key, journal, definition, runtime.closed);
}
