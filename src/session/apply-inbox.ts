import type { Usage } from "../core/usage.ts";
import type { Change } from "./change.ts";
import { activeTurn, type Control, pendingRequests } from "./control.ts";
import type { Fact } from "./facts.ts";
import { changeHandoff } from "./handoff.ts";
import { answerItem, type Item, type ItemOf, interruptsTurn, isQueuedInput } from "./inbox.ts";
import { fileFacts } from "./shared-files.ts";
import { applySignal } from "./signals.ts";

const itemsBefore = (items: readonly Item[], item: Item) => items.slice(0, items.indexOf(item));

/**
 * The change to commit for an item that can be applied at once, with no turn. `{}` consumes the item and changes
 * nothing. `undefined` leaves it in the inbox, for `nextAction`.
 */
export function applyInboxItem(control: Control, item: Item, items: readonly Item[], now: number): Change | undefined {
  switch (item.type) {
    case "values":
      return { facts: [{ type: "values", values: item.values }] };
    case "title":
      return { facts: [{ type: "title", title: item.title }] };
    case "feedback":
      return { facts: [{ type: "feedback", turnId: item.turnId, feedback: item.feedback }] };
    case "withdraw": {
      const isUnread = items.some((other) => other.id === item.itemId && isQueuedInput(other));
      return isUnread ? { facts: [{ type: "withdrawn", orderId: item.id }], consume: [item.itemId] } : {};
    }
    case "usage":
      return { facts: [{ type: "usage", usage: item.usage }] };
    case "answer": {
      const change = applyAnswer(control, item);
      return item.relayed ? change : { ...change, audit: change.facts };
    }
    case "handoff":
      return changeHandoff(control, item);
    case "report":
      return applyReport(control, item);
    case "signal":
      return applySignal(control, item, items, now);
    case "unlisten":
      return { consume: [item.listenId] };
    case "interrupt": {
      const { turnId } = item;
      if (items.some(({ id, type }) => type === "timer" && id === turnId)) return { consume: [turnId] };
      const startsTurn = (other: Item) => other.id === turnId || (other.type === "resume" && other.turnId === turnId);
      const hasTurnToInterrupt = activeTurn(control)?.id === turnId || itemsBefore(items, item).some(startsTurn);
      return hasTurnToInterrupt ? undefined : {};
    }
    case "resume": {
      const { turn } = control;
      if (turn?.id !== item.turnId || turn.status === "completed") return {};
      const hasTurnToResume = turn.status !== "running" || interruptsTurn(itemsBefore(items, item), turn.id);
      return hasTurnToResume ? undefined : {};
    }
    default:
      return undefined;
  }
}

export function applyAnswer(
  control: Control,
  { requestId, answer, by }: Omit<ItemOf<"answer">, "id" | "type">,
): Change {
  const request = pendingRequests(control).find(({ id }) => id === requestId);
  if (!request) return {};
  const askingTask = control.tasks.find((task) => task.pending.some(({ id }) => id === requestId));
  return {
    facts: [{ type: "answered", request, answer, by }],
    send: askingTask && [
      { sessionId: askingTask.sessionId, item: { ...answerItem(requestId, answer, by), relayed: true } },
    ],
  };
}

/**
 * A child may send its report just before it gets an answer. It then goes on, so the answered request must not be shown
 * again.
 */
function withoutAnswered(item: ItemOf<"report">, answered: string[] = []): ItemOf<"report"> {
  const pending = item.pending.filter(({ id }) => !answered.includes(id));
  if (pending.length === item.pending.length) return item;
  return { ...item, pending, task: { ...item.task, status: "running" } };
}

function applyReport(control: Control, reported: ItemOf<"report">): Change {
  const known = control.tasks.find(({ id }) => id === reported.task.id);
  const item = withoutAnswered(reported, known?.answered);
  const { task, text, output, usage, pending, files, relayed, learned } = item;
  const facts: Fact[] = [{ type: "report", task, text, output, usage, pending, files, relayed, learned }];
  if (!relayed) {
    const turn = activeTurn(control);
    const ofTurn = turn && (known?.turnId ?? turn.id) === turn.id;
    facts.push({ type: "usage", usage: usageSince(known?.usage, usage), ...(ofTurn && { ofTurn: true }) });
    facts.push(...fileFacts(files ?? [], known?.files));
  }

  // An awaited child's requests reach the parent in this session's own report. A background child's must be relayed.
  const parent = control.heritage?.lineage.sessionId;
  const awaited = !known?.isTool && control.turn?.calls.some((call) => call.awaits?.taskId === task.id);
  if (!parent || awaited || !(pending.length || known?.pending.length)) return { facts };
  return { facts, send: [{ sessionId: parent, item: { ...item, text: "", relayed: true } }] };
}

function usageSince(before: Usage | undefined, now: Usage): Usage {
  if (!before) return now;
  return {
    inputTokens: now.inputTokens - before.inputTokens,
    outputTokens: now.outputTokens - before.outputTokens,
    cachedTokens: now.cachedTokens - before.cachedTokens,
    reasoningTokens: now.reasoningTokens - before.reasoningTokens,
    ...(now.cacheWriteTokens && { cacheWriteTokens: now.cacheWriteTokens - (before.cacheWriteTokens ?? 0) }),
    ...(now.costUsd !== undefined && { costUsd: now.costUsd - (before.costUsd ?? 0) }),
  };
}
