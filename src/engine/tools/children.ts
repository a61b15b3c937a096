import { type Children, type Delegation, isLive, type Lineage, type Task, type TaskOrder } from "../../core/context.ts";
import { BelayError } from "../../core/errors.ts";
import { type Json, toJson } from "../../core/json.ts";
import type { ToolResult } from "../../core/tool.ts";
import { noUsage } from "../../core/usage.ts";
import type { Change } from "../../session/change.ts";
import { deadlineOf, type OpenCall, taskOf, UNTRUSTED } from "../../session/control.ts";
import type { Inheritance } from "../../session/facts.ts";
import { type Item, interruptItem } from "../../session/inbox.ts";
import { acceptInput } from "../../session/input.ts";
import { taskResult } from "../../session/stop.ts";
import { budgetLeft, shareOf } from "../budget.ts";
import type { Definition, Run } from "../run.ts";
import { failed } from "./results.ts";

export function inheritedNames({ plugins }: Pick<Definition, "plugins">): string[] {
  return [UNTRUSTED, ...plugins.flatMap((plugin) => plugin.inherits ?? [])];
}

/** Tasks that calls of one step have ordered and that are not in the log yet, so that a limit counts them too. */
export type Ordered = Set<Task>;

export interface CallChildren {
  children: Children;
  /** Appends what the tool ordered. Returns whether `returned` makes the call wait. */
  commit(returned: unknown): boolean;
  discard(): void;
}

function orderItem(run: Run, call: OpenCall, task: Task, { input, child }: TaskOrder, siblings: number): Item {
  const { control } = run.journal;
  const turn = control.turn!;
  const own = control.heritage;
  const lineage: Lineage = {
    sessionId: run.sessionId,
    rootSessionId: own?.lineage.rootSessionId ?? run.sessionId,
    depth: (own?.lineage.depth ?? 0) + 1,
    label: task.label,
    role: "role" in child ? toJson(child.role) : null,
  };
  const heritage: Inheritance = {
    lineage,
    ancestors: [
      { sessionId: run.sessionId, turnId: turn.id, label: task.label, toolCallId: call.id },
      ...(own?.ancestors ?? []),
    ],
    remembered: [...control.remembered, ...(own?.remembered ?? [])],
    permissions: turn.settings.variant?.permissions ?? own?.permissions,
    extra: turn.settings.extra ?? own?.extra,
  };
  const settings = { variant: { budget: shareOf(budgetLeft(run), siblings) } };
  return { id: task.id, type: "turn", input: acceptInput(input), settings, heritage };
}

function inheritedValues(run: Run, task: Task): Item {
  const values: Record<string, Json> = {};
  for (const name of inheritedNames(run.definition)) {
    const value = run.ctx.values.get(name);
    if (value !== undefined) values[name] = value;
  }
  return { id: `values:${task.id}`, type: "values", values };
}

export function childrenOf(run: Run, call: OpenCall, ordered: Ordered, siblings: () => number): CallChildren {
  const { journal, services } = run;
  const tasks = () => journal.control.tasks.filter(({ relayed }) => !relayed);
  const plain = ({ id, sessionId, label, status }: Task): Task => ({ id, sessionId, label, status });
  const orders = new Map<Delegation, { item?: Item; waitMs?: number }>();
  const cancelled: Task[] = [];
  const mail: NonNullable<Change["send"]> = [];

  function find(wanted: (task: Task) => boolean, id: string): Task {
    const task = tasks().findLast(wanted);
    if (!task) throw new BelayError("not_found", `This session has no child "${id}".`);
    return plain(task);
  }

  function discard(): void {
    for (const { delegated } of orders.keys()) ordered.delete(delegated);
    orders.clear();
    cancelled.length = 0;
    mail.length = 0;
  }

  const children: Children = {
    list: () => [...tasks().map(plain), ...ordered],
    start(order) {
      const { child } = order;
      const { sessionId, label } =
        "sessionId" in child
          ? find((task) => task.sessionId === child.sessionId, child.sessionId)
          : {
              label: child.label,
              sessionId: `${child.label.replace(/[^\w-]/g, "").slice(0, 32) || "child"}-${services.world.unique()}`,
            };
      const task: Task = { id: `turn_${services.world.unique()}`, sessionId, label, status: "running" };
      const delegation = { delegated: task };
      orders.set(delegation, { item: orderItem(run, call, task, order, siblings()), waitMs: order.waitMs });
      ordered.add(task);
      return delegation;
    },
    await(taskId, waitMs) {
      const delegation = { delegated: find(({ id }) => id === taskId, taskId) };
      orders.set(delegation, { waitMs });
      return delegation;
    },
    cancel: (taskId) => void cancelled.push(find(({ id }) => id === taskId, taskId)),
    steer(sessionId, input) {
      const item: Item = { id: `turn_${services.world.unique()}`, type: "steer", input: acceptInput(input) };
      mail.push({ sessionId, item: run.ctx.untrusted ? { ...item, untrusted: true } : item });
    },
    relay(label, event) {
      journal.live({ type: "subagent", label, toolCallId: call.id, event });
      if (event.type !== "agent_result" || !event.reply.usage) return;
      journal.append({ type: "usage", usage: { ...noUsage, ...event.reply.usage }, ofTurn: true });
    },
  };

  function commit(returned: unknown): boolean {
    const waits = orders.has(returned as Delegation);
    for (const [delegation, { item, waitMs }] of orders) {
      const task = delegation.delegated;
      const wait = delegation === returned ? { callId: call.id, waitMs } : undefined;
      if (item || wait) journal.append({ type: "task", task, ...wait, ...(item && { fresh: true }) });
      if (item)
        journal.apply({
          send: [item, inheritedValues(run, task)].map((each) => ({ sessionId: task.sessionId, item: each })),
        });
    }
    for (const task of cancelled) {
      journal.apply({
        facts: [{ type: "told", taskIds: [task.id] }],
        send: isLive(task)
          ? [{ sessionId: task.sessionId, item: interruptItem(task.id, `${call.id}:${task.id}`) }]
          : [],
      });
    }
    journal.apply({ send: mail });
    discard();
    return waits;
  }

  return { children, commit, discard };
}

/** The result of a call that awaits a child, or `undefined` while it should go on waiting. */
export function childOutcome({ journal }: Run, call: OpenCall): ToolResult | undefined {
  const task = taskOf(journal.control, call);
  if (!task) return failed("The child that this call waited for belongs to another session.");
  if (!isLive(task)) return taskResult(task);
  if (deadlineOf(journal.control, call) > journal.now()) return undefined;
  return {
    content: `${task.label} (id ${task.sessionId}) is working in the background. Its result will be sent to you; do not poll.`,
  };
}
