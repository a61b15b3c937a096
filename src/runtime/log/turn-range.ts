import type { TurnRange } from "../../core/file-history.ts";
import type { SessionKey, Store } from "../../core/store.ts";
import { readLog } from "./read.ts";

/** The turns from the entry `from` on. Rewound ones count too, since what they did outside the log may still stand. */
export async function readTurnRange(store: Store, key: SessionKey, from: number): Promise<TurnRange> {
  const turnIds = new Set<string>();
  const ranTools = new Set<string>();

  async function addTurns(sessionId: string, after: number): Promise<void> {
    const children = new Set<string>();
    await readLog(store, { ...key, sessionId }, { after }, ({ turnId = "", facts }) => {
      for (const fact of facts) {
        if (fact.type === "turn" && sessionId === key.sessionId) turnIds.add(turnId);
        // A child's session may also hold the tasks of earlier turns.
        if (!turnIds.has(turnId)) continue;
        if (fact.type === "started") ranTools.add(turnId);
        if (fact.type !== "task" || !fact.fresh || turnIds.has(fact.task.id)) continue;
        turnIds.add(fact.task.id);
        children.add(fact.task.sessionId);
      }
    });
    for (const child of children) await addTurns(child, 0);
  }

  await addTurns(key.sessionId, from - 1);
  return { from, turnIds: [...turnIds], ranTools: [...ranTools] };
}
