import {
  type Children,
  type Delegation,
  isTaskLive,
  type Lineage,
  type Task,
  type TaskOrder,
} from "../../core/context.ts";
import { BelayError } from "../../core/errors.ts";
import { type Json, toJson } from "../../core/json.ts";
import { textOf } from "../../core/message.ts";
import { valueKey } from "../../core/names.ts";
import type { ToolResult } from "../../core/tool.ts";
import { noUsage } from "../../core/usage.ts";
import { expecting, refuse } from "../../lib/check.ts";
import { clip } from "../../lib/text.ts";
import type { Change } from "../../session/change.ts";
import { deadlineOf, type OpenCall, taskOf, turnIdentity, UNTRUSTED } from "../../session/control.ts";
import type { Inheritance, Target } from "../../session/facts.ts";
import { type Item, type ItemOf, interruptItem } from "../../session/inbox.ts";
import { acceptInput } from "../../session/input.ts";
import { taskResult } from "../../session/stop.ts";
import { budgetLeft, divideBudget } from "../budget.ts";
import { hasHook } from "../middleware.ts";
import type { Definition, Run } from "../run.ts";
import { errorResult } from "./results.ts";

const checkRange = expecting(
  "two whole numbers, as [start, end]",
  (value) => Array.isArray(value) && value.length === 2 && value.every(Number.isInteger),
);

/** How much of a child's task its requests show. */
const TASK_CHARS_SHOWN = 500;

/** The names of the session values that children take from their parent. */
export function inheritedNames({ plugins }: Pick<Definition, "plugins">): string[] {
  return [UNTRUSTED, ...plugins.flatMap((plugin) => plugin.inherits ?? []).map(valueKey)];
}

/** Tasks that the calls of one step have started but that are not in the log yet. Limits must count them too. */
export type UncommittedTasks = Set<Task>;

export interface CallChildren {
  children: Children;
  /** Like `children.start`, for a child whose one turn makes this call and asks no model. */
  startTool(target: Target, label: string, waitMs: number): Delegation;
  /**
   * Appends what the tool started, awaited, cancelled or steered. Returns whether `returned` makes the call wait for a
   * child.
   */
  commit(returned: unknown): boolean;
  discard(): void;
}

function childTurnItem(
  run: Run,
  call: OpenCall,
  task: Task,
  { input, child, output }: TaskOrder,
  siblingCount: number,
): ItemOf<"turn"> {
  const { control } = run.journal;
  const turn = control.turn!;
  const inherited = control.heritage;
  const lineage: Lineage = {
    sessionId: run.sessionId,
    rootSessionId: inherited?.lineage.rootSessionId ?? run.sessionId,
    depth: (inherited?.lineage.depth ?? 0) + (task.isTool ? 0 : 1),
    label: task.label,
    role: "role" in child ? toJson(child.role) : null,
  };
  const heritage: Inheritance = {
    lineage,
    ancestors: [
      { sessionId: run.sessionId, turnId: turn.id, label: task.label, toolCallId: call.step?.callId ?? call.id },
      ...(inherited?.ancestors ?? []),
    ],
    remembered: [...control.remembered, ...(inherited?.remembered ?? [])],
    ...(control.doubts.length > 0 && { doubts: [...control.doubts] }),
    permissions: turn.settings.variant?.permissions ?? inherited?.permissions,
    extra: turn.settings.extra ?? inherited?.extra,
    tenant: control.tenant,
    task: clip(textOf(input), TASK_CHARS_SHOWN),
  };
  const settings = {
    ...turnIdentity(control),
    output,
    variant: { budget: divideBudget(budgetLeft(run), siblingCount) },
  };
  return { id: task.id, type: "turn", input: acceptInput(input), settings, heritage };
}

function inheritedValuesItem(run: Run, task: Task): Item {
  const values: Record<string, Json> = {};
  // A background tool reads the values that it would read in this session.
  const copied = task.isTool ? Object.keys(run.journal.control.values) : [];
  for (const name of [...copied, ...inheritedNames(run.definition)]) {
    const value = run.ctx.values.get(name);
    if (value !== undefined) values[name] = value;
  }
  return { id: `values:${task.id}`, type: "values", values };
}

/** The `ctx.children` of one tool call. What the tool does with it takes effect only at `commit`. */
export function createCallChildren(
  run: Run,
  call: OpenCall,
  uncommitted: UncommittedTasks,
  siblingCount: () => number,
): CallChildren {
  const { journal, services } = run;
  const ownTasks = () => journal.control.tasks.filter(({ relayed, rewound }) => !relayed && !rewound);
  const toTask = ({ id, sessionId, label, status, isTool }: Task): Task => ({
    id,
    sessionId,
    label,
    status,
    ...(isTool && { isTool }),
  });
  const orders = new Map<Delegation, { item?: Item; waitMs?: number }>();
  const cancelled: Task[] = [];
  const steering: NonNullable<Change["send"]> = [];

  function findTask(wanted: (task: Task) => boolean, id: string): Task {
    const task = ownTasks().findLast(wanted);
    if (!task) throw new BelayError("not_found", `This session has no child "${id}".`);
    return toTask(task);
  }

  function discard(): void {
    for (const { delegated } of orders.keys()) uncommitted.delete(delegated);
    orders.clear();
    cancelled.length = 0;
    steering.length = 0;
  }

  function newChildSession(label: string): { sessionId: string; label: string } {
    const prefix = label.replace(/[^\w-]/g, "").slice(0, 32) || "child";
    return { sessionId: `${prefix}-${services.world.unique()}`, label };
  }

  const children: Children = {
    list: () => [...ownTasks().map(toTask), ...uncommitted],
    start(order) {
      const { child } = order;
      const { sessionId, label } =
        "sessionId" in child
          ? findTask((task) => task.sessionId === child.sessionId, child.sessionId)
          : newChildSession(child.label);
      const task: Task = { id: `turn_${services.world.unique()}`, sessionId, label, status: "running" };
      const delegation = { delegated: task };
      orders.set(delegation, { item: childTurnItem(run, call, task, order, siblingCount()), waitMs: order.waitMs });
      uncommitted.add(task);
      return delegation;
    },
    await(taskId, waitMs) {
      const delegation = { delegated: findTask(({ id }) => id === taskId, taskId) };
      orders.set(delegation, { waitMs });
      return delegation;
    },
    cancel(taskId) {
      cancelled.push(findTask(({ id }) => id === taskId, taskId));
    },
    steer(sessionId, input, { from = run.ctx.parent?.label, displayRange } = {}) {
      // Once stored, a bad range would fail every reading of that session's events.
      if (displayRange) refuse("invalid_input", "The mail cannot be sent", checkRange(displayRange, ["displayRange"]));
      const origin = { kind: "mail", ...(from && { from }) } as const;
      const item: Item = {
        id: `turn_${services.world.unique()}`,
        type: "steer",
        input: acceptInput(input),
        origin,
        ...(displayRange && { displayRanges: [displayRange] }),
      };
      steering.push({ sessionId, item: run.ctx.untrusted ? { ...item, untrusted: true } : item });
    },
    relay(label, event) {
      // Another agent's words have not been through this one's `onOutput`.
      const isShown = !hasHook(run.definition.middleware, "onOutput");
      if (isShown) journal.live({ type: "subagent", label, toolCallId: call.id, event });
      if (event.type !== "agent_result" || !event.reply.usage) return;
      journal.append({ type: "usage", usage: { ...noUsage, ...event.reply.usage }, ofTurn: true });
    },
  };

  function startTool(target: Target, label: string, waitMs: number): Delegation {
    const task: Task = {
      id: `turn_${services.world.unique()}`,
      ...newChildSession(label),
      status: "running",
      isTool: true,
    };
    // The child is given this session's role, so that it has the same tools.
    const child = { label, role: run.ctx.parent?.role ?? null };
    const item = childTurnItem(run, call, task, { input: [], child }, siblingCount());
    const delegation = { delegated: task };
    orders.set(delegation, { item: { ...item, settings: { ...item.settings, run: target } }, waitMs });
    return delegation;
  }

  function commit(returned: unknown): boolean {
    // Looking up a text would hash all of it.
    const waits = typeof returned === "object" && orders.has(returned as Delegation);
    for (const [delegation, { item, waitMs }] of orders) {
      const task = delegation.delegated;
      const wait = delegation === returned ? { callId: call.id, waitMs } : undefined;
      if (item || wait) journal.append({ type: "task", task, ...wait, ...(item && { fresh: true }) });
      if (item)
        journal.apply({
          send: [item, inheritedValuesItem(run, task)].map((each) => ({ sessionId: task.sessionId, item: each })),
        });
    }
    for (const task of cancelled) {
      journal.apply({
        facts: [{ type: "told", taskIds: [task.id] }],
        send: isTaskLive(task)
          ? [{ sessionId: task.sessionId, item: interruptItem(task.id, `${call.id}:${task.id}`) }]
          : [],
      });
    }
    journal.apply({ send: steering });
    discard();
    return waits;
  }

  return { children, startTool, commit, discard };
}

/** The result of a call that awaits a child, or `undefined` while it should go on waiting. */
export function awaitedChildResult({ journal }: Run, call: OpenCall): ToolResult | undefined {
  const task = taskOf(journal.control, call);
  if (!task) return errorResult("The child that this call waited for belongs to another session.");
  if (task.isTool && task.status === "completed") return { content: task.text };
  if (!isTaskLive(task)) return taskResult(task);
  if (deadlineOf(journal.control, call) > journal.now()) return undefined;
  return {
    content: `${task.label} (id ${task.sessionId}) is working in the background. Its result will be sent to you; do not poll.`,
  };
}
