import type { Change } from "./change.ts";
import type { Control } from "./control.ts";
import type { ItemOf } from "./inbox.ts";

/** Gives the conversation to a person, or back. A child has no conversation, so it passes the order to its root. */
export function changeHandoff(control: Control, item: ItemOf<"handoff">): Change {
  const root = control.heritage?.lineage.rootSessionId;
  if (root !== undefined) return { send: [{ sessionId: root, item }] };
  const { on, reason } = item;
  if (on === (control.handedOff ?? false)) return {};
  return { facts: [{ type: "handoff", on, ...(reason && { reason }) }] };
}

/** Whether the current turn only stores its input. A turn in which the model has replied already runs to its end. */
export function isLeftToPerson({ handedOff, turn }: Control): boolean {
  return handedOff === true && turn?.iters === 0 && !turn.settings.run;
}
