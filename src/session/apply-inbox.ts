import type { Usage } from "../core/usage.ts";
import type { Change } from "./change.ts";
import { activeTurn, type Control, pendingRequests } from "./control.ts";
import type { Fact } from "./facts.ts";
import { answerItem, type Item, type ItemOf, interruptsTurn } from "./inbox.ts";

const before = (items: readonly Item[], item: Item) => items.slice(0, items.indexOf(item));

/** What follows from consuming an item that needs no turn and keeps no place in the queue; `undefined` leaves it in the inbox. */
export function applyInboxItem(control: Control, item: Item, items: readonly Item[]): Change | undefined {
  switch (item.type) {
    case "values":
      return { facts: [{ type: "values", values: item.values }] };
    case "usage":
      return { facts: [{ type: "usage", usage: item.usage }] };
    case "answer":
      return absorbAnswer(control, item);
    case "report":
      return absorbReport(control, item);
    case "interrupt": {
      const { turnId } = item;
      const comes = (other: Item) => other.id === turnId || (other.type === "resume" && other.turnId === turnId);
      return activeTurn(control)?.id === turnId || before(items, item).some(comes) ? undefined : {};
    }
    case "resume": {
      const { turn } = control;
      if (turn?.id !== item.turnId || turn.status === "completed") return {};
      return turn.status !== "running" || interruptsTurn(before(items, item), turn.id) ? undefined : {};
    }
    default:
      return undefined;
  }
}

function absorbAnswer(control: Control, { requestId, answer }: ItemOf<"answer">): Change {
  const request = pendingRequests(control).find(({ id }) => id === requestId);
  if (!request) return {};
  const asker = control.tasks.find((task) => task.pending.some(({ id }) => id === requestId));
  return {
    facts: [{ type: "answered", request, answer }],
    send: asker && [{ sessionId: asker.sessionId, item: answerItem(requestId, answer) }],
  };
}

/** A report can cross an answer on its way. The child then goes on, and what was answered must not be asked again. */
function withoutAnswered(item: ItemOf<"report">, answered: string[] = []): ItemOf<"report"> {
  const pending = item.pending.filter(({ id }) => !answered.includes(id));
  return pending.length === item.pending.length
    ? item
    : { ...item, pending, task: { ...item.task, status: "running" } };
}

function absorbReport(control: Control, reported: ItemOf<"report">): Change {
  const known = control.tasks.find(({ id }) => id === reported.task.id);
  const item = withoutAnswered(reported, known?.answered);
  const { task, text, usage, pending, relayed } = item;
  const facts: Fact[] = [{ type: "report", task, text, usage, pending, relayed }];
  if (!relayed) {
    const turn = activeTurn(control);
    const ofTurn = turn && (known?.turnId ?? turn.id) === turn.id;
    facts.push({ type: "usage", usage: spentSince(known?.usage, usage), ...(ofTurn && { ofTurn: true }) });
  }

  // An awaited child's requests travel up in this session's own report; a background child's must be passed on.
  const parent = control.heritage?.lineage.sessionId;
  const awaited = control.turn?.calls.some((call) => call.awaits?.taskId === task.id);
  if (!parent || awaited || !(pending.length || known?.pending.length)) return { facts };
  return { facts, send: [{ sessionId: parent, item: { ...item, text: "", relayed: true } }] };
}

function spentSince(before: Usage | undefined, now: Usage): Usage {
  if (!before) return now;
  return {
    inputTokens: now.inputTokens - before.inputTokens,
    outputTokens: now.outputTokens - before.outputTokens,
    cachedTokens: now.cachedTokens - before.cachedTokens,
    reasoningTokens: now.reasoningTokens - before.reasoningTokens,
    ...(now.costUsd !== undefined && { costUsd: now.costUsd - (before.costUsd ?? 0) }),
  };
}
