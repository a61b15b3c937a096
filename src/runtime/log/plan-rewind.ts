import type { RewindResult } from "../../core/agent.ts";
import type { Task } from "../../core/context.ts";
import type { Json } from "../../core/json.ts";
import { withoutBelayPrefix } from "../../core/names.ts";
import type { SessionKey, Store } from "../../core/store.ts";
import { type Control, UNTRUSTED } from "../../session/control.ts";
import type { RewoundFact } from "../../session/facts.ts";
import { createWriteFinder, type WriteFinder } from "../../session/write-finder.ts";
import type { Runtime } from "../runtime.ts";
import { noSuchTurnError } from "./find-stop.ts";
import { keptEntriesBackward, readKept, readLog } from "./read.ts";

/** The `seq` of the entry that began the turn. Throws `not_found` if the turn is unknown or rewound. */
export async function findTurnStart(store: Store, key: SessionKey, control: Control, turnId: string): Promise<number> {
  for await (const entry of keptEntriesBackward(store, key, control)) {
    if (entry.turnId === turnId && entry.facts.some(({ type }) => type === "turn")) return entry.seq;
  }
  throw noSuchTurnError(turnId);
}

async function writesOfTask(runtime: Runtime, parentKey: SessionKey, task: Task): Promise<RewindResult["writes"]> {
  const key = { ...parentKey, sessionId: task.sessionId };
  const finder = createWriteFinder(runtime.definition.tools);
  await readLog(runtime.store, key, {}, ({ turnId, facts }) => {
    if (turnId === task.id) for (const fact of facts) finder.add(fact);
  });
  return withWritesOfChildren(runtime, key, finder);
}

async function withWritesOfChildren(
  runtime: Runtime,
  key: SessionKey,
  finder: WriteFinder,
): Promise<RewindResult["writes"]> {
  let writes = finder.writes();
  for (const task of finder.tasks) writes = writes.concat(await writesOfTask(runtime, key, task));
  return writes;
}

/** What the `changed` values and `contextFrom` were before the entry `from`. It reads back only as far as it must. */
async function stateBefore(store: Store, key: SessionKey, control: Control, from: number, changed: string[]) {
  const values = new Map<string, Json>();
  const sought = new Set(changed.filter((name) => !((control.valuesSince?.[name] ?? 0) >= from)));
  let contextFrom = control.contextFrom < from ? control.contextFrom : undefined;
  const isDone = () => !sought.size && contextFrom !== undefined;
  const earlier = isDone() ? [] : keptEntriesBackward(store, key, { seq: from - 1, rewinds: control.rewinds });
  for await (const { seq, facts } of earlier) {
    for (const fact of facts.toReversed()) {
      if (fact.type === "context") contextFrom ??= seq;
      if (fact.type !== "values") continue;
      for (const [name, value] of Object.entries(fact.values)) if (sought.delete(name)) values.set(name, value);
    }
    if (isDone()) break;
  }
  const unset = changed.filter((name) => !values.has(name));
  return { contextFrom: contextFrom ?? 1, values: Object.fromEntries(values), unset };
}

/** The fact that rewinds the session to before the turn `beforeTurn`, which began in the entry `from`. */
export async function planRewind(
  runtime: Runtime,
  key: SessionKey,
  control: Control,
  { beforeTurn, from }: Pick<RewoundFact, "beforeTurn" | "from">,
): Promise<RewoundFact> {
  const { store } = runtime;
  const finder = createWriteFinder(runtime.definition.tools);
  const changed = new Set<string>();
  let userMessages = 0;
  await readKept(store, key, { after: from - 1, to: control.seq, rewinds: control.rewinds }, ({ facts }) => {
    for (const fact of facts) {
      finder.add(fact);
      if (fact.type === "values") for (const name of Object.keys(fact.values)) changed.add(name);
      if (fact.type === "messages") userMessages += fact.messages.filter(({ role }) => role === "user").length;
    }
  });
  // A session that a remote user has reached stays untrusted. Format 1 stored that value with no prefix.
  changed.delete(UNTRUSTED);
  changed.delete(withoutBelayPrefix(UNTRUSTED));
  return {
    type: "rewound",
    beforeTurn,
    from,
    ...(await stateBefore(store, key, control, from, [...changed])),
    userMessages,
    taskIds: finder.tasks.map(({ id }) => id),
    writes: await withWritesOfChildren(runtime, key, finder),
  };
}
